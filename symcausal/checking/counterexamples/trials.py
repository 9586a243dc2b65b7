"""Try a statement in one model, at the values of its free symbols."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from symcausal.checking.counterexamples.population import Population, rows
from symcausal.errors import InputError, TooLarge
from symcausal.terms.arithmetic import sum_over
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import (
    Constant,
    Independent,
    Logic,
    Mul,
    Probability,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Value,
)
from symcausal.terms.walks import rewrite, subterms
from symcausal.theory.assumptions import is_unit_level

IRRATIONAL_DIGITS = 40
"""Irrational sides count as different only if they differ within so many digits."""
IRRATIONAL_COST = 300
"""What such a comparison counts for against the budget."""


class Trial(NamedTuple):
    holds: bool | None
    """None where a side is undefined."""
    values: Mapping[Symbol, Value]
    sides: tuple[tuple[Term, Any], ...] = ()
    slack: Any = 0
    """How far an inequality is from failing."""


def trials(
    statement: Term, model: Population, parameters: Mapping[Symbol, Value], limit: int | None = None
) -> Iterator[Trial]:
    symbols = [symbol for symbol in free_symbols(statement) if symbol.of]
    for values in islice(model.assignments(symbols), limit):
        yield trial(statement, model, {**parameters, **values})


def trial(statement: Term, model: Population, values: Mapping[Symbol, Value]) -> Trial:
    try:
        if isinstance(statement, Independent):
            return _independence(statement, model, values)
        if isinstance(statement, Relation) and not is_unit_level(statement):
            return _comparison(statement, model, values)
        if isinstance(statement, Logic) and not is_unit_level(statement):
            return _compound(statement, model, values)
        failure = Probability((Logic("not", (statement,)),))
        chance = model.value(failure, values)
        return Trial(chance == 0, values, ((failure, chance),))
    except TooLarge:
        raise
    except InputError:
        return Trial(None, values)


def _compound(claim: Logic, model: Population, values: Mapping[Symbol, Value]) -> Trial:
    parts = [trial(part, model, values) for part in claim.parts]
    if any(part.holds is None for part in parts):
        return Trial(None, values)
    truths = tuple(Constant(int(bool(part.holds))) for part in parts)
    shown = next((part for part in reversed(parts) if not part.holds), parts[-1])
    return Trial(bool(model.value(Logic(claim.connective, truths), {})), values, shown.sides)


def _comparison(claim: Relation, model: Population, values: Mapping[Symbol, Value]) -> Trial:
    terms = [claim.left, claim.right]
    if any(len(domain) == 1 for domain in model.domains.values()):
        terms = [rewrite(term, partial(_without_single_values, model)) for term in terms]
    # To choose the order of a sum takes about the square of its indices.
    sums = (part for term in terms for part in subterms(term) if isinstance(part, Sum))
    model.budget.spend(sum(len(each.indices) ** 2 for each in sums) // 4)
    left, right = (model.value(term, values) for term in terms)
    sides = (claim.left, left), (claim.right, right)
    if isinstance(left, str) or isinstance(right, str):
        return Trial({"=": left == right, "!=": left != right}.get(claim.comparison), values, sides)
    excess = left - right
    if not isinstance(excess, int | Fraction):
        model.budget.spend(IRRATIONAL_COST)
        excess = Fraction(str(excess.evalf(2 * IRRATIONAL_DIGITS)))
        if abs(excess) * 10**IRRATIONAL_DIGITS < 1:
            return Trial(True if claim.comparison in ("=", "<=", ">=") else None, values, sides)
    holds = model.value(Relation(Constant(excess), claim.comparison, Constant(0)), {})
    return Trial(bool(holds), values, sides, -excess if "<" in claim.comparison else excess)


def _without_single_values(model: Population, term: Term) -> Term:
    if not isinstance(term, Sum):
        return term
    ranges = {index: model.domain(index.of or "") for index in term.indices}
    single = {index: Constant(each[0]) for index, each in ranges.items() if len(each) == 1}
    return sum_over((i for i in ranges if i not in single), substitute(term.body, single))


def _independence(claim: Independent, model: Population, values: Mapping[Symbol, Value]) -> Trial:
    def classes(terms: Terms, units: int) -> list[tuple[Terms, int]]:
        return [
            (tuple(map(_event, terms, row)), part)
            for row, part in rows([model.column(term, values, units) for term in terms], units)
        ]

    stated = tuple(part for part in claim.given if isinstance(part, Relation | Logic))
    within = model.truth(Logic("and", stated), values, model.everyone)
    for given, stratum in classes(claim.given, within):
        size = model.total({1: stratum})
        for left, one in classes(claim.left, stratum):
            for right, other in classes(claim.right, stratum):
                model.budget.spend(1)
                both = model.total({1: one & other}) / size
                apart = model.total({1: one}) * model.total({1: other}) / size**2
                if both != apart:
                    factored = Mul((Probability(left, given), Probability(right, given)))
                    sides = (Probability(left + right, given), both), (factored, apart)
                    return Trial(False, values, sides)
    return Trial(True, values)


def _event(term: Term, value: Value) -> Term:
    if isinstance(term, Relation | Logic):
        return term if value else Logic("not", (term,))
    return Relation(term, "=", Constant(value))
