"""An adjustment formula as an iterated expectation, or by inverse-probability weighting."""

from collections.abc import Collection

from symcausal.errors import InputError
from symcausal.graphs.admg import Admg
from symcausal.graphs.separation import separated
from symcausal.identify.events import as_event
from symcausal.identify.folding import symbols_in
from symcausal.identify.simplify import factors_of, gathered
from symcausal.terms.arithmetic import ONE, divide, multiply, sum_over
from symcausal.terms.nodes import (
    Average,
    Expectation,
    Indicator,
    Mul,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import map_children, rewrite, subterms
from symcausal.terms.worlds import random_variables


def in_form(formula: Term, form: str, graph: Admg) -> Term:
    if form == "weighting":
        found = rewrite(formula, lambda term: _weighted(term, graph) or term)
        failed = _sums(found) > 0
    else:
        found = rewrite(gathered(formula), _iterated)
        failed = _sums(found) > 0 and found == gathered(formula)
    if failed:
        raise InputError(f"this formula is not an adjustment, so it has no {form} form")
    return found


def _sums(term: Term) -> int:
    return sum(isinstance(part, Sum) for part in subterms(term))


def _iterated(term: Term) -> Term:
    """The sum over z of f(z) P(z | w) is E[f(Z) | w], for the innermost weight first."""
    if not isinstance(term, Sum):
        return term
    factors = factors_of(term.body)
    for place, weight in enumerate(factors):
        own = _own(weight, term.indices)
        if not own or not isinstance(weight, Probability) or len(own) < len(weight.events):
            continue
        others = *factors[:place], *factors[place + 1 :]
        inside = [factor for factor in others if not symbols_in(factor).isdisjoint(own)]
        body = _as_random(multiply(inside), own)
        if inside and symbols_in(body).isdisjoint(own):
            outside = [factor for factor in others if factor not in inside]
            rest = [index for index in term.indices if index not in own]
            return _iterated(sum_over(rest, multiply((Expectation(body, weight.given), *outside))))
    return term


def _own(weight: Term, indices: Collection[Symbol]) -> dict[Symbol, Variable]:
    """The indices that an observational probability gives as values to their own variables."""
    if not isinstance(weight, Probability) or weight.do:
        return {}
    return {
        event.value: event.variable
        for relation in weight.events
        if (event := as_event(relation)) and isinstance(event.value, Symbol)
        if event.value in indices and event.value.of == event.name
    }


def _as_random(term: Term, own: dict[Symbol, Variable]) -> Term:
    """The term with the unit's own values for indices. One that is out of reach stays as it is."""

    def entries(parts: Terms) -> Terms:
        return tuple(own[p.right] if is_own(p) else p for p in parts)  # type: ignore[attr-defined]

    def is_own(part: Term) -> bool:
        match part:
            case Relation(left, "=", Symbol() as index):
                return own.get(index) == left
        return False

    match term:
        case Symbol():
            return own.get(term, term)
        case Probability(events, given, ()):
            return Probability(entries(events), entries(given))
        case Expectation(body, given, ()):
            # An inner unit shares with the outer one just the values that it is conditional on.
            shared = {index: v for index, v in own.items() if v in entries(given)}
            return Expectation(_as_random(body, shared), entries(given))
    return term if isinstance(term, Average) else map_children(term, lambda c: _as_random(c, own))


def _weighted(term: Term, graph: Admg) -> Term | None:
    """A g-formula as the mean of the outcome among the treated, over their propensities."""
    if not isinstance(term, Sum) or not isinstance(term.body, Mul):
        return None
    head, *weights = term.body.factors
    chain = [weight for weight in reversed(weights) if isinstance(weight, Probability)]
    own = {index: v for weight in chain for index, v in _own(weight, term.indices).items()}
    if not isinstance(head, Probability | Expectation) or head.do or len(chain) < len(weights):
        return None
    if not len(own) == len(term.indices) == sum(len(weight.events) for weight in chain):
        return None
    context = tuple(event for event in chain[0].given if event in head.given)
    untreated = tuple(event for event in chain[0].given if event not in head.given)
    if len(chain) > 1 or not untreated:
        context, untreated = _context(chain[0], head, len(chain)), ()
    history, treatments, propensities = list(context), [], []
    for factor in (*chain, head):
        taken = tuple(e for e in factor.given if e not in history and e not in untreated)
        if not symbols_in(Indicator(taken)).isdisjoint(own):
            return None
        if taken:
            propensities.append(Probability(taken, tuple(history)))
        treatments += taken
        history += taken
        if not _is_screened(factor, history, graph):
            return None
        history += factor.events if factor is not head else ()  # type: ignore[union-attr]
    outcome = head.body if isinstance(head, Expectation) else Indicator(head.events)
    odds = Probability(untreated, (*context, *chain[0].events)) if untreated else ONE
    chosen = Indicator(tuple(treatments)) if treatments else ONE
    above = multiply((chosen, outcome, _as_random(odds, own)))
    mean = Expectation(divide(above, _as_random(multiply(propensities), own)), context)
    if not symbols_in(mean).isdisjoint(own):
        return None
    return Ratio(mean, Probability(untreated, context)) if untreated else mean


def _context(first: Probability, head: Average, times: int) -> Terms:
    """What every term is conditional on. In a sequence, that is the first treatment."""
    return tuple(event for event in first.given if event in head.given) if times == 1 else ()


def _is_screened(factor: Average, history: Terms | list[Term], graph: Admg) -> bool:
    """Is the factor unchanged by conditioning on the whole history?"""

    def nodes(parts: Terms) -> int:
        return graph.mask(v.name for part in parts for v in random_variables(part))

    asked = nodes(factor.events if isinstance(factor, Probability) else (factor.body,))  # type: ignore[union-attr]
    given, more = nodes(factor.given), nodes(tuple(e for e in history if e not in factor.given))
    return not more & (given | asked) and (not more or separated(graph, asked, more, given))
