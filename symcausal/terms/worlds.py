"""Which worlds a term speaks of, and whether it depends on the unit."""

from symcausal.errors import InputError
from symcausal.terms.nodes import (
    Average,
    Intervention,
    Probability,
    Term,
    Variable,
)
from symcausal.terms.walks import children, map_children, rewrite, subterms


def under(term: Term, do: Intervention) -> Term:
    """A random term or an event, read in the submodel that forces `do`.

    A variable's own subscript wins over `do`. An average within the term is a quantity of its own,
    and is left alone.
    """
    if not do:
        return term
    if isinstance(term, Average):
        if own_values(term):
            raise InputError(
                "a probability or expectation that depends on the unit's own values cannot stand "
                "under do(); write the outer average as a sum"
            )
        return term
    inner = map_children(term, lambda child: under(child, do))
    if not isinstance(inner, Variable):
        return inner
    own = {name for name, _ in inner.do}
    return inner.replace(do=(*(pair for pair in do if pair[0] not in own), *inner.do))


def counterfactual_form(term: Term) -> Term:
    """Move each `do` into subscripts: `P(y | do(x), z)` is `P(Y_x = y | Z_x = z)`."""
    return rewrite(term, _without_do)


def _without_do(term: Term) -> Term:
    if not isinstance(term, Average) or not term.do:
        return term
    return map_children(term.replace(do=()), lambda part: under(part, term.do))


def own_values(average: Average) -> list[Variable]:
    """The bare variables in an average, each of which stands for the outer unit's own value."""
    entries = (
        (*average.events, *average.given) if isinstance(average, Probability) else average.given
    )
    return [entry for entry in entries if isinstance(entry, Variable)]


def random_variables(term: Term) -> tuple[Variable, ...]:
    """The variables through which a term depends on the unit, in reading order."""
    if isinstance(term, Variable):
        return (term,)
    if isinstance(term, Average):
        return tuple(dict.fromkeys(own_values(term)))
    return tuple(dict.fromkeys(v for child in children(term) for v in random_variables(child)))


def intervened(term: Term) -> tuple[str, ...]:
    """The variables that are forced anywhere in a term, in reading order."""
    parts = (part for part in subterms(term) if isinstance(part, Variable | Average))
    return tuple({variable: None for part in parts for variable, _ in part.do})
