"""Hand the models that a search has found to the kernel.

The kernel holds a model to strict positivity. A search gives that up only for variables that
nothing mentions, or where an assumption leaves it no choice. The theorem then lists them as scarce.
"""

from collections.abc import Iterable, Mapping, Sequence

from symcausal.budget import Budget
from symcausal.errors import TooLarge
from symcausal.kernel.models import FiniteModel
from symcausal.kernel.proofs import Checker, Proof
from symcausal.kernel.theorem import Claim, Theorem
from symcausal.prove.certifying import certified, hypotheses_of
from symcausal.refute.evidence import TOO_LARGE
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import Probability, Symbol, Term, Value
from symcausal.terms.semantics import Irrational
from symcausal.terms.worlds import mentioned
from symcausal.theory.theory import Theory

IRRATIONAL = "SymPy's arithmetic on irrational numbers"
CLOSED_FORMS = "closed forms"
COMPLETENESS = "the completeness of the search for a formula"


def refutation(checker: Checker, model: FiniteModel, values: Mapping[Symbol, Value]) -> Theorem:
    return _by_models(checker, "fails", "counterexample", [model], values)


def witnessed(
    checker: Checker, models: Sequence[FiniteModel], values: Mapping[Symbol, Value]
) -> Theorem:
    return _by_models(checker, "is not identifiable", "witness", models, values)


def on_trust(checker: Checker, claim: Claim, oracle: str) -> Theorem:
    assumed = [Proof("assumption", statement) for statement, _ in checker.hypotheses.assumptions]
    return certified(checker, Proof("oracle", oracle, checker.statement, premises=assumed), claim)


def checker_of_query(query: Term, theory: Theory, equations: str | None = None) -> Checker:
    """A checker with the known distributions spelt out, and no positivity for hidden variables."""
    graph, hypotheses = theory.graph, hypotheses_of(theory)
    known = theory.known or (
        Probability(tuple([takes(name, Symbol(f"#{name}", name)) for name in graph.observed])),
    )
    hidden = {*graph.latent} - {*graph.values, *mentioned([query, *theory.assume])}
    scarce = hypotheses.scarce | hidden
    stated = hypotheses._replace(known=known, scarce=scarce, equations=equations)
    return Checker(stated, query, Budget())


def _by_models(
    checker: Checker,
    claim: Claim,
    rule: str,
    models: Sequence[FiniteModel],
    values: Mapping[Symbol, Value],
) -> Theorem:
    hypotheses, statement = checker.hypotheses, checker.statement
    proof = Proof(rule, *(model.data() for model in models), tuple(values.items()))
    try:
        scarce = {*_not_positive(models, hypotheses.scarce)}
        if scarce and not hypotheses.assumptions:
            scarce -= {*mentioned([statement, *hypotheses.known])}
        if scarce:
            stated = hypotheses._replace(scarce=hypotheses.scarce | scarce)
            checker = Checker(stated, statement, checker.budget)
        return certified(checker, proof, claim)
    except TooLarge as error:
        return on_trust(checker, claim, IRRATIONAL if isinstance(error, Irrational) else TOO_LARGE)


def _not_positive(models: Sequence[FiniteModel], scarce: frozenset[str]) -> Iterable[str]:
    for model in models:
        try:
            is_positive = model.is_positive(scarce, Budget().spend)
        except TooLarge:
            is_positive = False
        yield from () if is_positive else model.constrained()
