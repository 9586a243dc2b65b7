"""A step that fails only because a letter was defined in prose is not the author's mistake."""

from symcausal.results.verdicts import Verdict
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Probability, Relation, Variable
from symcausal.terms.walks import subterms


def doubted(verdict: Verdict) -> Verdict:
    """Withdraw a refutation that rests on reading an undefined letter as any number.

    A letter does mean any number where it stands on both sides, in an event or in a subscript.
    """
    step = verdict.statement
    if verdict.verdict != "refuted" or not isinstance(step, Relation):
        return verdict
    sides = step.left, step.right
    events = [
        part
        for side in sides
        for part in subterms(side)
        if isinstance(part, Probability | Relation | Variable)
    ]
    meant = {s.name for term in (*events, *verdict.assumptions) for s in free_symbols(term)}
    meant.update(verdict.model.vocabulary.parameters)
    left, right = ({s.name for s in free_symbols(side) if s.of is None} for side in sides)
    if not (undefined := sorted((left ^ right) - meant)):
        return verdict
    why = (
        f"`{undefined[0]}` is not defined, and the step does not hold for every number; "
        "define it with `let` or `where`"
    )
    return verdict._replace(verdict="unproved", why=(why,), counterexample=None, repairs=())
