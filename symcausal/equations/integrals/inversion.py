"""Undo the functions that stand between the noise and an equation or an inequality.

A function that is one-to-one is undone. An even power has two roots, and the caller takes each in
turn, so none is ever picked from among several.

>>> import symcausal as sc
>>> model = "X = U1; Y = exp(X + U2)"
>>> print(sc.derive("E[Y_{X=1} | X = 0, Y = 5]", model).formula)
5*E
"""

from collections.abc import Callable
from typing import NamedTuple

import sympy
from sympy import Expr, S

from symcausal.algebra.signs import Sign
from symcausal.algebra.symbolic import measure
from symcausal.equations.integrals.functions import Phi, holds
from symcausal.equations.integrals.noise import Affine, Posterior

TO_INVERT = "an equation can be solved for its noise"


class Inverse(NamedTuple):
    """A function of `argument` that increases, from `low` to `high` (None for no end)."""

    argument: Expr
    undo: Callable[[Expr], Expr]
    low: Expr | None = None
    high: Expr | None = None
    reaches_low: bool = False
    power: Expr | None = None

    def slope(self, value: Expr) -> Expr:
        """The function's derivative where it has this value. That of a power may be zero."""
        if self.power is not None:
            return self.power * sympy.Abs(value) ** (1 - 1 / self.power)
        hole = sympy.Symbol("~", real=True)
        return 1 / self.undo(hole).diff(hole).subs(hole, value)


_INCREASING: dict[type, tuple[Callable[[Expr], Expr], Expr | None, Expr | None]] = {
    sympy.exp: (sympy.log, S.Zero, None),
    sympy.log: (sympy.exp, None, None),
    sympy.sinh: (sympy.asinh, None, None),
    sympy.asinh: (sympy.sinh, None, None),
    sympy.tanh: (sympy.atanh, -S.One, S.One),
    sympy.atanh: (sympy.tanh, None, None),
    sympy.atan: (sympy.tan, -sympy.pi / 2, sympy.pi / 2),
    sympy.erf: (sympy.erfinv, -S.One, S.One),
    Phi: (lambda y: sympy.sqrt(2) * sympy.erfinv(2 * y - 1), S.Zero, S.One),
}


def _inverse(piece: Expr, law: Posterior) -> Inverse | None:
    if type(piece) in _INCREASING:
        return Inverse(piece.args[0], *_INCREASING[type(piece)])
    if piece.is_Mul and all(isinstance(factor, sympy.exp) for factor in piece.args):
        return Inverse(sympy.Add(*(factor.args[0] for factor in piece.args)), sympy.log, S.Zero)
    if not piece.is_Pow:
        return None
    base, power = piece.args
    if not law.noise.table.noise_in(base) and law.branch.signs(base) == Sign.POSITIVE:
        return Inverse(power * sympy.log(base), sympy.log, S.Zero)
    if power.is_Rational and power > 0 and not power.is_Integer:
        return Inverse(base, lambda y: y ** (1 / power), S.Zero, reaches_low=True)
    if power.is_Integer and power > 0 and power.is_odd:
        return Inverse(base, lambda y: _odd_root(y, power), power=power)
    return None


def _is_even_power(piece: Expr) -> bool:
    return bool(piece.is_Pow and piece.exp.is_even and piece.exp > 0)


def _half(piece: Expr, side: int) -> Inverse:
    """An even power, where its base has the sign `side`."""
    base, power = piece.args
    return Inverse(side * base, lambda y: y ** (1 / power), S.Zero, reaches_low=True, power=power)


def _as_square(form: Affine, law: Posterior) -> Affine | None:
    """A quadratic in one noise term, with its square completed."""
    term, *others = law.noise.table.noise_in(*form.loadings)
    if others or any(measure([piece]).terms > 9 for piece in form.loadings):
        return None
    polynomial = form.value().as_poly(term)
    if polynomial is None or polynomial.degree() != 2:
        return None
    a, b, c = polynomial.all_coeffs()
    if law.branch.holds(a, Sign.ZERO):
        return law.noise.form(b * term + c)
    return Affine(c - b**2 / (4 * a), {(term + b / (2 * a)) ** 2: a})


def _odd_root(value: Expr, power: Expr) -> Expr:
    return sympy.sign(value) * sympy.Abs(value) ** (1 / power)


def _outside(inverse: Inverse, value: Expr, law: Posterior) -> Sign | None:
    """The sign of the function less a value that is out of its range."""
    below = Sign.NEGATIVE if inverse.reaches_low else Sign.NOT_POSITIVE
    if inverse.low is not None and law.branch.holds(value - inverse.low, below):
        return Sign.POSITIVE
    if inverse.high is not None and law.branch.holds(value - inverse.high, Sign.NOT_NEGATIVE):
        return Sign.NEGATIVE
    return None


def inverted(
    equation: Expr, law: Posterior, side: Callable[[], int] | None
) -> tuple[Affine, Expr] | None:
    """A simpler form that is zero just where `equation` is, or None if that is nowhere.

    With it comes the slope of the equation in that form, which divides its density. `side` gives
    the sign of the root to take of an even power, or 0 to leave the power as it is.
    """
    noise, slope = law.noise, S.One
    form = noise.form(equation)
    if side and not form.is_linear and (len(form.loadings) > 1 or next(iter(form.loadings)).is_Mul):
        form = _as_square(form, law) or form
    while len(form.loadings) == 1 and not form.is_linear:
        ((piece, loading),) = form.loadings.items()
        if not law.branch.nonzero(loading, TO_INVERT):
            return Affine(form.constant, {}), slope
        value = noise.table.simplified(form.solved_for(piece))
        top, bottom = piece.as_numer_denom()
        sign = side() if side and _is_even_power(piece) else 0
        if inverse := _half(piece, sign) if sign else _inverse(piece, law):
            if _outside(inverse, value, law):
                return None
            slope *= loading * inverse.slope(value)
            form = noise.form(inverse.argument - inverse.undo(value))
        elif len((cleared := noise.form(top - value * bottom)).loadings) == 1 and bottom != 1:
            (inner,) = cleared.loadings  # a ratio of two lines in one piece, such as the logistic
            if not law.branch.nonzero(cleared.loadings[inner], TO_INVERT):
                return None
            slope *= loading / bottom.subs(inner, cleared.solved_for(inner))
            form = cleared
        elif bottom != 1 and not cleared.loadings:
            return (cleared, slope) if noise.table.vanishes(cleared.constant) else None
        elif piece.is_nonnegative and law.branch.holds(value, Sign.NEGATIVE):
            return None
        else:
            break
    return form, slope


def simpler_event(quantity: Expr, signs: Sign, law: Posterior) -> Expr | None:
    """The event that a nonlinear quantity has one of the signs, by events nearer to the noise."""
    form = law.noise.form(quantity)
    if form.is_linear or len(form.loadings) != 1:
        return None
    ((piece, loading),) = form.loadings.items()
    if law.branch.holds(loading, Sign.ZERO):
        return holds(form.constant, signs)
    if law.branch.holds(loading, Sign.NEGATIVE):
        signs = signs.mirrored()
    value = law.noise.table.simplified(form.solved_for(piece))
    if inverse := _inverse(piece, law):
        if side := _outside(inverse, value, law):
            return S(int(bool(side & signs)))
        return holds(inverse.argument - inverse.undo(value), signs)
    if _is_even_power(piece):
        if law.branch.holds(value, Sign.NEGATIVE):
            return S(int(bool(signs & Sign.POSITIVE)))
        return holds(sympy.Abs(piece.base) - value ** (1 / piece.exp), signs)
    top, bottom = piece.as_numer_denom()
    if bottom != 1 and bottom.is_positive:
        return holds(top - value * bottom, signs)
    if bottom != 1 and law.noise.table.noise_in(bottom):
        return holds(sympy.sign(top - value * bottom) * sympy.sign(bottom), signs)
    if value == 0 and piece.is_Mul:
        return holds(sympy.Mul(*(sympy.sign(factor) for factor in piece.args)), signs)
    return None
