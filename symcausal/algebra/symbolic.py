"""Powers and functions of SymPy values, within limits; and the size of an expression.

SymPy works out `exp(10**9)` or `9**9**9` as far as it can, and cannot be stopped once it has begun.
So each operation that can blow up is looked at first. SymPy is loaded only when it is called for.

>>> import sympy
>>> a, b = sympy.symbols("a b")
>>> measure([raised(a + b, sympy.Integer(3))]).terms
4
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import comb, prod
from typing import Any, NamedTuple

from symcausal.algebra.folding import MAX_DIGITS, TOO_LONG, bounded
from symcausal.errors import SymcausalError, TooLarge, Undecided
from symcausal.terms.events import well_typed
from symcausal.terms.nodes import Term


def expression(term: Term, values: Mapping[Any, Any] | None = None) -> Any:
    """The term as a number in SymPy. Logic becomes `Piecewise`, and every name a plain symbol."""
    from symcausal.printing.export.symbolic import to_sympy

    try:
        return to_sympy(well_typed(term)).xreplace(values or {})
    except SymcausalError:
        raise
    except (NotImplementedError, TypeError, ValueError, ZeroDivisionError):
        raise Undecided("SymPy has no form for a condition that is undefined in places") from None


def applied(function: str, arguments: Sequence[Any]) -> Any:
    """A function of the language, at SymPy expressions; `nan` where it is not defined."""
    import sympy

    from symcausal.printing.export.symbolic import sympy_function

    if function in ("exp", "sinh", "cosh"):
        _limit_growth(arguments[0])
    try:
        return sympy_function(function)(*arguments)
    except (TypeError, ValueError, ZeroDivisionError):
        return sympy.nan
    except ArithmeticError:
        raise Undecided(f"`{function}` needs more digits here than can be worked out") from None


def raised(base: Any, exponent: Any) -> Any:
    if exponent.is_Rational:
        within_digits(base, abs(int(exponent)))
    elif base.is_number and base != 0:
        _limit_growth(exponent * applied("log", [abs(base)]))
    return base**exponent


def within_digits(value: Any, exponent: int = 1) -> Any:
    """The value, unless that power of its coefficient passes the limit on digits."""
    if (number := value.as_coeff_Mul()[0]).is_Rational:
        bounded(Fraction(number.p, number.q), exponent)
    return value


def _limit_growth(logarithm: Any) -> None:
    """SymPy would work without end to compare a number that has such a logarithm."""
    if logarithm.is_number and logarithm.is_real and abs(logarithm) > MAX_DIGITS * 2.3:
        raise TooLarge(TOO_LONG)


class Measure(NamedTuple):
    nodes: int = 1
    depth: int = 1
    terms: int = 1
    """At most this many, once it is multiplied out."""


def measure(expressions: Iterable[Any]) -> Measure:
    """Of the sum of some SymPy expressions, in time that follows their distinct parts."""
    known: dict[Any, Measure] = {}

    def together(parts: Iterable[Any], count: Callable[[list[int]], int]) -> Measure:
        nodes, depths, terms = zip(*map(of, parts), strict=True)
        return Measure(1 + sum(nodes), 1 + max(depths), min(count(list(terms)), 10**6))

    def of(part: Any) -> Measure:
        if not part.args:
            return Measure()
        if part not in known:
            if part.is_Pow and part.exp.is_Rational:
                times = min(abs(int(part.exp)), 1_000) or 1
                known[part] = together([part.base], lambda n: comb(n[0] + times - 1, times))
            else:
                known[part] = together(part.args, prod if part.is_Mul else sum)
        return known[part]

    listed = list(expressions)
    return together(listed, sum) if listed else Measure()
