"""Sums that are marginals, expectations or the probabilities of events, written as such.

`sum_z P(y, z)` is `P(y)`; `sum_y y P(y | x)` is `E[Y | x]`; and `sum_y 1(y > 0) P(y)` is
`P(Y > 0)`. In each, one probability holds the index, and any other factor is a *weight*.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from symcausal.terms.arithmetic import ONE, add, multiply, sum_over
from symcausal.terms.binding import substitute, symbols_in
from symcausal.terms.nodes import (
    Add,
    Average,
    Indicator,
    Mul,
    Named,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import map_children, subterms


def with_expectations(term: Term) -> Term:
    """The term with each weighted sum over one probability as an expectation or an event."""
    if isinstance(term, Average | Named):
        return term
    term = map_children(term, with_expectations)
    if isinstance(term, Mul):
        return multiply(term.factors)
    if isinstance(term, Sum) and isinstance(term.body, Mul):
        folded = fold(term.indices, term.body.factors, bare=False)
        return with_expectations(folded) if folded else term
    return term


def fold(indices: Sequence[Symbol], factors: Terms, bare: bool) -> Term | None:
    """The sum of a product without some indices that one probability and its weights hold.

    `bare` allows a sum with no weight, which is a marginal.
    """
    held = [symbols_in(factor).intersection(indices) for factor in factors]
    weights = [place for place, factor in enumerate(factors) if held[place] and _is_weight(factor)]
    for group in _groups(indices, factors, held, weights, bare):
        users = [place for place, symbols in enumerate(held) if symbols & group]
        carriers = [place for place in users if place not in weights]
        if len(carriers) != 1 or any(not held[place] <= group for place in {*users} & {*weights}):
            continue
        weighing = [factors[place] for place in users if place in weights]
        if folded := _folded(factors[carriers[0]], group, weighing):
            kept = [
                folded if place == carriers[0] else factor
                for place, factor in enumerate(factors)
                if place == carriers[0] or place not in users
            ]
            return sum_over([index for index in indices if index not in group], multiply(kept))
    return None


def _groups(
    indices: Sequence[Symbol],
    factors: Terms,
    held: Sequence[set[Symbol]],
    weights: Sequence[int],
    bare: bool,
) -> Iterator[set[Symbol]]:
    """The sets of indices to try: events first, since an expectation is conditional on them."""
    yield from (held[place] for place in weights if isinstance(factors[place], Indicator))
    if weights:
        yield set().union(*(held[place] for place in weights))
    yield from (held[place] for place in weights)
    if bare:
        uses = Counter(index for symbols in held for index in symbols)
        for factor in factors:
            if isinstance(factor, Probability):
                values = (event.right for event in factor.events if isinstance(event, Relation))
                if alone := {v for v in values if isinstance(v, Symbol) and uses[v] == 1}:
                    yield alone
        inner = (held[place] for place, f in enumerate(factors) if not isinstance(f, Average))
        nested = {index for symbols in inner for index in symbols}
        yield from ({index} for index in indices if uses[index] == 1 and index in nested)


def _is_weight(factor: Term) -> bool:
    return not any(isinstance(part, Average | Named | Sum) for part in subterms(factor))


def _folded(term: Term, group: Collection[Symbol], weights: Sequence[Term]) -> Term | None:
    """The weighted sum of a term over `group`, moved in to the one probability that holds it."""
    match term:
        case Probability():
            return _average(term, group, weights)
        case Sum(indices, body):
            return (inner := _folded(body, group, weights)) and Sum(indices, inner)
        case Ratio(numerator, denominator) if symbols_in(denominator).isdisjoint(group):
            return (inner := _folded(numerator, group, weights)) and Ratio(inner, denominator)
        case Add(terms):
            parts = [inner for part in terms if (inner := _folded(part, group, weights))]
            return add(parts) if len(parts) == len(terms) else None
        case Mul(factors):
            users = [factor for factor in factors if not symbols_in(factor).isdisjoint(group)]
            if len(users) == 1 and (inner := _folded(users[0], group, weights)):
                return multiply(inner if factor is users[0] else factor for factor in factors)
    return None


def _average(term: Probability, group: Collection[Symbol], weights: Sequence[Term]) -> Term | None:
    variables: dict[Symbol, Term] = {}
    rest = []
    for event in term.events:
        match event:
            case Relation(Variable() as variable, "=", Symbol() as index) if (
                index in group and index.of == variable.name and index not in variables
            ):
                variables[index] = variable
            case _:
                rest.append(event)
    remainder = term.law.probability((*rest, *variables.values()))
    if len(variables) < len(group) or not symbols_in(remainder).isdisjoint(group):
        return None
    body = []
    for weight in weights:
        random = substitute(weight, variables)
        if isinstance(random, Indicator):
            rest.extend(random.events)
        else:
            body.append(random)
    chance = term.law.probability(tuple(rest)) if rest else ONE
    if not body:
        return chance
    return multiply(
        (term.law._replace(given=(*rest, *term.given)).expectation(multiply(body)), chance)
    )
