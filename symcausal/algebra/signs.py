"""The signs that a quantity may have, given those of others.

Each term of a sum is taken for an unknown of its own, which leaves linear inequalities for the
simplex method. So a sign that is ruled out cannot occur, and one that is not ruled out may still be
impossible. Here `a > 1` and `b >= 0` show that `a + b - 1` is positive.

>>> from sympy.abc import a, b
>>> possible_signs(a + b, 1, [(a, 1, Sign.POSITIVE), (b, 0, Sign.NOT_NEGATIVE)]).name
'POSITIVE'
"""

from collections.abc import Iterable
from enum import IntFlag
from functools import reduce
from operator import and_
from typing import Any

from symcausal.algebra.folding import in_whole_numbers
from symcausal.algebra.simplex import Infeasible, minimize
from symcausal.terms.nodes import Comparison

_MOST_QUANTITIES = 8  # facts about further ones are left out, to keep each program small


class Sign(IntFlag):
    """A set of signs."""

    NEGATIVE = 1
    ZERO = 2
    POSITIVE = 4
    NOT_POSITIVE = 3
    NOT_ZERO = 5
    NOT_NEGATIVE = 6
    ANY = 7

    @classmethod
    def of(cls, number: Any) -> "Sign":
        return cls.POSITIVE if number > 0 else cls.NEGATIVE if number < 0 else cls.ZERO

    def mirrored(self) -> "Sign":
        """The signs of the negated number."""
        return Sign(self & 2 | (self & 1) << 2 | (self & 4) >> 2)


SIGNS: dict[Comparison, Sign] = {
    "<": Sign.NEGATIVE,
    "=": Sign.ZERO,
    ">": Sign.POSITIVE,
    "<=": Sign.NOT_POSITIVE,
    "!=": Sign.NOT_ZERO,
    ">=": Sign.NOT_NEGATIVE,
}
COMPARISONS = {signs: comparison for comparison, signs in SIGNS.items()}

_SINGLE = Sign.NEGATIVE, Sign.ZERO, Sign.POSITIVE

Fact = tuple[Any, Any, Sign]
"""A SymPy expression with no constant term, less a rational level, has one of these signs."""

_Form = dict[Any, int]
"""The coefficient of each unknown, and the constant under None, all scaled to whole numbers."""
_Inequality = tuple[_Form, bool]
"""The form is positive, or where not strictly so, it may be zero."""


def as_fact(difference: Any, signs: Sign) -> Fact:
    """`2 - 2*a < 0` as `a > 1`, so that facts about one quantity are seen to be so."""
    constant, rest = difference.as_coeff_Add(rational=True)
    scale, quantity = rest.primitive() if rest != 0 else (1, rest)
    if quantity.could_extract_minus_sign():
        scale, quantity, signs = -scale, -quantity, signs.mirrored()
    return quantity, -constant / scale, signs


def evident_signs(quantity: Any) -> Sign:
    """Those that SymPy does not rule out from the form of a quantity."""
    tests = quantity.is_negative, quantity.is_zero, quantity.is_positive
    return Sign(sum(1 << i for i, test in enumerate(tests) if test is not False))


def zero_of(difference: Any, symbols: Iterable[Any]) -> tuple[Any, Any] | None:
    """The first symbol that has a number for its slope, and its value where the whole is zero."""
    for symbol in symbols:
        slope = difference.coeff(symbol)
        rest = difference - slope * symbol
        if slope.is_Rational and slope and not rest.has(symbol):
            return symbol, -rest / slope
    return None


def possible_signs(quantity: Any, level: Any, facts: Iterable[Fact]) -> Sign:
    """The signs of `quantity - level` that the facts leave open."""
    asked, bearing = _form(quantity, level), _bearing(quantity, list(facts))
    stated = reduce(and_, (s for *fact, s in bearing if fact == [quantity, level]), Sign.ANY)
    if stated in _SINGLE:
        return stated
    known = [(_form(key, at), signs) for key, at, signs in bearing]
    convex = [each for form, signs in known for each in _inequalities(form, signs)]
    holes = [form for form, signs in known if signs == Sign.NOT_ZERO]
    if not convex:  # the whole space is left, or one plane, which only the same plane covers
        return Sign.NOT_ZERO if any(_is_multiple(asked, hole) for hole in holes) else Sign.ANY

    def occurs(sign: Sign) -> bool:
        region = convex + _inequalities(asked, sign)
        # Planes cover a convex region only if one of them holds all of it.
        return _is_feasible(region) and all(
            any(_is_feasible([*region, (side, True)]) for side in (hole, _scaled(hole, -1)))
            for hole in holes
        )

    return Sign(sum(sign for sign in _SINGLE if sign & stated and occurs(sign)))


def _terms(quantity: Any) -> list[tuple[Any, Any]]:
    parts = quantity.args if quantity.is_Add else (quantity,)
    return [part.as_coeff_Mul(rational=True)[::-1] for part in parts]


def _form(quantity: Any, level: Any) -> _Form:
    unknowns, numbers = zip((None, -level), *_terms(quantity), strict=True)
    return dict(zip(unknowns, in_whole_numbers(numbers)[1], strict=True))


def _bearing(quantity: Any, facts: list[Fact]) -> list[Fact]:
    """The facts about a quantity, and about others that share unknowns with it, directly or not."""
    unknowns = {
        key: {unknown for unknown, _ in _terms(key)} for key, _, _ in [(quantity, 0, 0), *facts]
    }
    reached = unknowns.pop(quantity)
    keys = {quantity}
    for _ in range(_MOST_QUANTITIES):
        near = (key for key, own in unknowns.items() if not reached.isdisjoint(own))
        if (key := next(near, None)) is None:
            break
        keys.add(key)
        reached |= unknowns.pop(key)
    return [fact for fact in facts if fact[0] in keys]


def _is_multiple(form: _Form, other: _Form) -> bool:
    pivot = next(unknown for unknown in form if unknown is not None)
    return _scaled(form, other.get(pivot, 0)) == _scaled(other, form[pivot])


def _scaled(form: _Form, factor: int) -> _Form:
    return {unknown: factor * coefficient for unknown, coefficient in form.items()}


def _inequalities(form: _Form, signs: Sign) -> list[_Inequality]:
    sides = (form, Sign.NEGATIVE), (_scaled(form, -1), Sign.POSITIVE)
    return [(side, not signs & Sign.ZERO) for side, excluded in sides if not signs & excluded]


def _is_feasible(system: list[_Inequality]) -> bool:
    """Whether no weighted sum of the inequalities says `0 > 0` (Motzkin's theorem)."""
    forms: list[_Form] = [*(form for form, _ in system), {None: 1}]
    unknowns = dict.fromkeys(unknown for form in forms for unknown in form)
    rows = [([form.get(unknown, 0) for form in forms], 0) for unknown in unknowns]
    strict = [int(is_strict) for _, is_strict in system] + [1]
    return isinstance(minimize([0] * len(forms), [*rows, (strict, 1)]), Infeasible)
