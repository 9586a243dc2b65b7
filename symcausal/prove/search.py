"""A proof of a statement."""

from symcausal.kernel.proofs import Checker, Proof
from symcausal.rules.equality import are_equal
from symcausal.rules.order import is_ordered
from symcausal.terms.nodes import Relation, Term, Terms


def find_proof(checker: Checker, claim: Term, assume: Terms = ()) -> Proof | None:
    """A proof of the claim from the assumptions in `assume`. Raises `TooLarge` past the budget."""
    graph, domains = checker.graph, checker.hypotheses.domains
    if not isinstance(claim, Relation) or graph is None:
        return None
    holds = claim.comparison == "=" and any(
        are_equal(claim.left, claim.right, each, domains, assume) for each in (None, graph)
    )
    if holds or is_ordered(claim, graph, domains, assume):
        return Proof(
            "oracle", "normal form", claim, premises=[Proof("assumption", a) for a in assume]
        )
    return None
