"""Whether some linear comparisons can all hold, by Fourier-Motzkin elimination.

Each monomial counts as an unknown real number of its own. So a no is right, and a yes may not be.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from symcausal.kernel.forms import Polynomial, added, as_number, scaled

MAX_ROWS = 200


class Comparison(NamedTuple):
    """That a form is `=`, `!=`, `>` or `>=` 0."""

    form: Polynomial
    sign: str


def compared(difference: Polynomial, sign: str) -> Comparison:
    return Comparison(scaled(difference, -1 if "<" in sign else 1), sign.replace("<", ">"))


def are_compatible(comparisons: Sequence[Comparison]) -> bool:
    rows = {(form, sign == ">") for form, sign in comparisons if sign != "!="}
    rows |= {(scaled(form, -1), False) for form, sign in comparisons if sign == "="}
    # A convex set lies within a union of hyperplanes only if it lies within one of them.
    return _solvable(rows) and all(
        _solvable(rows | {(form, True)}) or _solvable(rows | {(scaled(form, -1), True)})
        for form, sign in comparisons
        if sign == "!="
    )


def _solvable(rows: set[tuple[Polynomial, bool]]) -> bool:
    """A row says that its form is at least 0; or above 0, if it is strict."""
    for unknown in sorted({monomial for row, _ in rows for monomial, _ in row if monomial}):
        if len(rows) > MAX_ROWS:
            return True
        slopes = [(Fraction(dict(row).get(unknown, 0)), row, strict) for row, strict in rows]
        rows = {(row, strict) for slope, row, strict in slopes if not slope}
        rows |= {
            (added((scaled(low, 1 / up), scaled(high, -1 / down))), strict or also)
            for up, low, strict in slopes
            if up > 0
            for down, high, also in slopes
            if down < 0
        }
    numbers = [(as_number(row) or 0, strict) for row, strict in rows]
    return all(number > 0 or (number == 0 and not strict) for number, strict in numbers)
