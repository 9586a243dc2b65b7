"""Values that are worked out: a shifted dose, or a propensity score (Rosenbaum and Rubin, 1983).

The condition `e(X) = k` becomes the indicator that `e(x) - k` is zero. Beside that indicator,
`e(x)` may be written as `k`; and a sum over the real `k` is undone by putting `e(x)` back.
"""

from collections.abc import Sequence
from fractions import Fraction

from symcausal.rules.forms.algebra import Algebra, Law
from symcausal.rules.forms.factors import (
    REAL,
    Argument,
    Factor,
    Polynomial,
    added,
    arguments_in,
    leading,
    lone,
    minus,
    scaled,
)


def score_law(algebra: Algebra) -> Law:
    def law(indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        for place, factor in enumerate(factors):
            if factor.kind == "zero":
                rest = factors[:place] + factors[place + 1 :]
                for rule in (_summed_out, _written_as_level):
                    if (found := rule(algebra, indices, factor, rest)) is not None:
                        return found
        return None

    return law


def _written_as_level(
    algebra: Algebra, indices: list[Argument], zero: Factor, rest: list[Factor]
) -> Polynomial | None:
    """Solve for the heaviest probability, if it stands alone and every other is lighter."""
    numerator, _ = algebra.cleared(zero.parts[0])
    chances = tuple((m, c) for m, c in numerator if [f.kind for f in m.factors] == ["joint"])
    if not chances or any(monomial.indices for monomial, _ in numerator):
        return None
    lead, c, _ = leading(chances)
    (chance,), value = lead.factors, scaled(minus(((lead, c),), numerator), 1 / Fraction(c))
    others = [f for m, _ in value for f in m.factors if f.kind != "value"]
    if chance not in rest or any(f.parts or len(f.entries) >= len(chance.entries) for f in others):
        return None
    return algebra.total(indices, [lone(zero), *(value if f == chance else lone(f) for f in rest)])


def _summed_out(
    algebra: Algebra, indices: list[Argument], zero: Factor, rest: list[Factor]
) -> Polynomial | None:
    """Only once no inner sum holds the level, since such a sum may yet cancel."""
    for level in (index for index in indices if index.of == REAL):
        if (score := _score(zero, level)) is None:
            continue
        kept = [index for index in indices if index != level]
        levels = ((a, f) for f in rest if f.kind == "zero" for a in arguments_in(f) if a.of == REAL)
        if twin := next((a for a, f in levels if a != level and _score(f, a) == score), None):
            return algebra.total(kept, [algebra.rebuilt(factor, {level: twin}) for factor in rest])
        if all(_holds_as_number(factor, level) for factor in rest):
            return algebra.total(kept, _with_score(algebra, rest, level, score))
    return None


def _score(zero: Factor, level: Argument) -> Polynomial | None:
    """What the indicator says that the level is."""
    number = lone(Factor("value", (), (level,)))
    if not (slope := dict(zero.parts[0]).get(number[0][0])):
        return None
    score = minus(number, scaled(zero.parts[0], 1 / Fraction(slope)))
    is_solved = all(level not in arguments_in(f) for monomial, _ in score for f in monomial.factors)
    return score if is_solved else None


def _holds_as_number(factor: Factor, level: Argument) -> bool:
    if factor.kind == "value" or level not in arguments_in(factor):
        return True
    return factor.kind == "inverse" and all(
        not monomial.indices and all(_holds_as_number(f, level) for f in monomial.factors)
        for monomial, _ in factor.parts[0]
    )


def _with_score(
    algebra: Algebra, factors: Sequence[Factor], level: Argument, score: Polynomial
) -> list[Polynomial]:
    def changed(factor: Factor) -> Polynomial:
        if level not in arguments_in(factor):
            return lone(factor)
        if factor.kind == "value":
            return score
        terms = (scaled(algebra.times(*map(changed, m.factors)), c) for m, c in factor.parts[0])
        return algebra.inverse(added(terms))

    return [changed(factor) for factor in factors]
