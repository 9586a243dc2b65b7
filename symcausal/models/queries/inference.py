"""Answer a query on structural equations, by the method that the query and its noise call for."""

from functools import cache

from symcausal.models.finite import averages as finite
from symcausal.models.scm import SCM
from symcausal.rules.step import Answer, Step
from symcausal.terms.nodes import Average, Sum, Term
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import counterfactual_form, own_values


def answer(query: Term, model: SCM) -> Answer:
    """The closed form of a query. Raises `Undecided`, with the reason, where we find none."""
    subscripted = counterfactual_form(query)
    found = _answer(subscripted, model)
    if subscripted == query:
        return found
    reason = ("an intervention replaces equations, for the evidence too",)
    first = Step(query, "=", subscripted, "definition of do", reason)
    return found._replace(steps=lambda: [first, *found.steps()])


def _is_simple_average(term: Term) -> bool:
    """Whether a term is one number, with no other average or sum within it."""
    inner = (part for part in subterms(term) if part is not term)
    return (
        isinstance(term, Average)
        and not own_values(term)
        and not any(isinstance(part, Average | Sum) for part in inner)
    )


def _answer(query: Term, model: SCM) -> Answer:
    if _is_simple_average(query) and finite.applies(query, model):
        return finite.answer(query, model)  # type: ignore[arg-type]

    # These need SymPy, which takes longer to import than a finite model takes to answer.
    from symcausal.models.polynomials.reduction import numbered
    from symcausal.models.queries.calculation import Calculation
    from symcausal.models.queries.explanation import explained

    calculation = Calculation(model)
    term, conditions = calculation.closed_form(query)
    result = numbered(term, model.vocabulary.has)
    steps = cache(lambda: explained(query, result, calculation))
    return Answer(lambda: result, steps, lambda: conditions)
