"""Weights with which known inequalities may be taken away from a form, by a linear program."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from symcausal.kernel.forms import Polynomial

MULTIPLICATIONS_PER_OPERATION = 100


def weights_for(
    rows: Sequence[Sequence[Polynomial]], spend: Callable[[int], None]
) -> dict[int, Fraction]:
    """Weights with which the later columns add up to no more than the first, in each row.

    They may fall short of it by a number, but must match it in everything else.
    """
    from symcausal.algebra.simplex import Optimum, Row, minimize

    equal: dict[Row, None] = {}
    at_least: dict[Row, None] = {}
    for row in rows:
        for monomial in sorted({monomial for entry in row for monomial, _ in entry}):
            first, *others = (-dict(entry).get(monomial, 0) for entry in row)
            (equal if monomial else at_least)[tuple(others), first] = None
    if not equal and not at_least:
        return {}
    spend((len(equal) + len(at_least)) * len(rows[0]))
    costs = [0] * (len(rows[0]) - 1)
    found = minimize(
        costs, [*equal], [*at_least], lambda work: spend(work // MULTIPLICATIONS_PER_OPERATION)
    )
    return (
        {place: w for place, w in found.primal.items() if w > 0}
        if isinstance(found, Optimum)
        else {}
    )
