"""Can some comparisons with zero all hold? Decided by Fourier-Motzkin elimination.

Each monomial counts as an unknown real number of its own, so a no is right and a yes may not be.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from symcausal.rules.forms.factors import (
    UNIT,
    Factor,
    Polynomial,
    added,
    as_number,
    factors_in,
    scaled,
)

MAX_FACTS = 200


class Fact(NamedTuple):
    polynomial: Polynomial
    comparison: str
    """One of `=`, `!=`, `>` and `>=`."""


FALSE = Fact((), ">")


def facts_of(comparison: str, excess: Polynomial) -> list[Fact]:
    """What a comparison says of its left side less its right. It says nothing of labels."""
    if Factor("undefined") in factors_in(excess):
        return []
    signed = scaled(excess, -1) if "<" in comparison else excess
    return [Fact(signed, comparison.replace("<", ">"))]


def are_compatible(facts: Sequence[Fact]) -> bool:
    if not facts:
        return True
    rows = {(p, sign == ">") for p, sign in facts if sign != "!="}
    rows |= {(scaled(p, -1), False) for p, sign in facts if sign == "="}
    # A convex set lies within a union of hyperplanes only if it lies within one of them.
    return _solvable(rows) and all(
        _solvable(rows | {(p, True)}) or _solvable(rows | {(scaled(p, -1), True)})
        for p, sign in facts
        if sign == "!="
    )


def _solvable(rows: set[tuple[Polynomial, bool]]) -> bool:
    """A row says that its polynomial is at least 0; or above 0, if it is strict."""
    for unknown in sorted({monomial for row, _ in rows for monomial, _ in row} - {UNIT}):
        slopes = [(Fraction(dict(row).get(unknown, 0)), row, strict) for row, strict in rows]
        rows = {(row, strict) for slope, row, strict in slopes if not slope}
        rows |= {
            (added((scaled(low, 1 / up), scaled(high, -1 / down))), strict or also)
            for up, low, strict in slopes
            if up > 0
            for down, high, also in slopes
            if down < 0
        }
        if len(rows) > MAX_FACTS:
            return True
    numbers = [(as_number(row) or 0, strict) for row, strict in rows]
    return all(number > 0 or (number == 0 and not strict) for number, strict in numbers)
