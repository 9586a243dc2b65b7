"""The few SymPy classes that our formulas need and SymPy lacks."""

from itertools import product
from typing import Any

import mpmath
import sympy
from sympy.core.symbol import Str

from symcausal.errors import TooLarge

MAX_EXPANDED_TERMS = 100_000


class Label(sympy.AtomicExpr):  # type: ignore[misc]
    """A value that is a word, such as "F". It equals only itself."""

    __slots__ = ("text",)
    is_commutative = True
    text: str

    def __new__(cls, text: str) -> "Label":
        label: Label = super().__new__(cls)
        label.text = text
        return label

    def __getnewargs__(self) -> tuple[str]:
        return (self.text,)

    def _hashable_content(self) -> tuple[str]:
        return (self.text,)

    def _eval_Eq(self, other: Any) -> Any:
        return self == other if isinstance(other, Label) or other.is_number else None

    def _sympystr(self, printer: Any) -> str:
        return repr(self.text)

    _pythoncode = _numpycode = _mpmathcode = _lambdacode = _sympystr


class DomainSum(sympy.Expr):  # type: ignore[misc]
    """A sum over the values of variables. Each limit is `(index, variable, its values)`.

    SymPy's own `Sum` steps through integers, so it would give a wrong closed form for a domain
    that has gaps or is not declared. Here `doit` writes out the declared domains and no others.
    """

    is_commutative = True

    def __new__(cls, body: Any, *limits: Any) -> Any:
        if not limits or body == 0:
            return body
        indices = {limit[0] for limit in limits}
        if isinstance(body, DomainSum) and indices.isdisjoint(body.bound_symbols):
            body, limits = body.function, (*limits, *body.limits)
        return super().__new__(cls, body, *sorted(limits, key=lambda limit: limit[0].name))

    @staticmethod
    def limit(index: Any, variable: str, values: list[Any]) -> Any:
        return sympy.Tuple(index, Str(variable), sympy.Tuple(*values))

    @property
    def function(self) -> Any:
        return self.args[0]

    @property
    def limits(self) -> tuple[Any, ...]:
        return tuple(self.args[1:])

    @property
    def bound_symbols(self) -> list[Any]:
        return [limit[0] for limit in self.limits]

    @property
    def free_symbols(self) -> set[Any]:
        return set(self.function.free_symbols).difference(self.bound_symbols)

    @property
    def is_number(self) -> bool:
        return False

    def _eval_subs(self, old: Any, new: Any) -> Any:
        if not old.free_symbols.isdisjoint(self.bound_symbols):
            return self
        taken = self.function.free_symbols | new.free_symbols | set(self.bound_symbols)
        renamed = {}
        for index in self.bound_symbols:
            if index in new.free_symbols:
                fresh = index
                while fresh in taken:
                    fresh = sympy.Symbol(fresh.name + "'")
                renamed[index] = fresh
                taken.add(fresh)
        before = self.function.subs(renamed)
        after = before._subs(old, new)
        if after == before:
            return self
        return DomainSum(after, *(limit.xreplace(renamed) for limit in self.limits))

    def _eval_derivative(self, symbol: Any) -> Any:
        if symbol.is_Symbol:
            inner = 0 if symbol in self.bound_symbols else self.function.diff(symbol)
            return DomainSum(sympy.S.Zero + inner, *self.limits)
        return None

    def doit(self, **hints: Any) -> Any:
        body = self.function.doit(**hints) if hints.get("deep", True) else self.function
        declared = [limit for limit in self.limits if len(limit[2])]
        if sympy.prod(len(limit[2]) for limit in declared) > MAX_EXPANDED_TERMS:
            raise TooLarge(f"written out, the sum has more than {MAX_EXPANDED_TERMS:,} terms")
        indices = [limit[0] for limit in declared]
        total = sympy.Add(
            *(
                body.subs(list(zip(indices, values, strict=True)))
                for values in product(*(limit[2] for limit in declared))
            )
        )
        return DomainSum(total, *(limit for limit in self.limits if not len(limit[2])))


class Phi2(sympy.Function):  # type: ignore[misc]
    """The distribution function of two standard normals with correlation `rho`."""

    nargs = 3

    @classmethod
    def eval(cls, h: Any, k: Any, rho: Any) -> Any:
        if rho.is_zero:
            return normal_cdf(h) * normal_cdf(k)
        if rho == 1:
            return normal_cdf(sympy.Min(h, k))
        return sympy.Max(0, normal_cdf(h) - normal_cdf(-k)) if rho == -1 else None

    def _eval_is_real(self) -> bool | None:
        h, k, rho = self.args
        return True if h.is_real and k.is_real and (1 - rho**2).is_nonnegative else None

    def _eval_rewrite_as_Integral(self, h: Any, k: Any, rho: Any, **hints: Any) -> Any:
        # Its derivative in the correlation is the density (Plackett's identity). In the angle
        # whose sine that is, the integrand has no pole at a correlation of 1.
        t = sympy.Dummy("t")
        slope = sympy.exp(-(h**2 - 2 * h * k * sympy.sin(t) + k**2) / (2 * sympy.cos(t) ** 2))
        excess = sympy.Integral(slope, (t, 0, sympy.asin(rho))) / (2 * sympy.pi)
        return normal_cdf(h) * normal_cdf(k) + excess

    def _eval_mpmath(self) -> Any:
        return bivariate_normal, self.args


def bivariate_normal(h: Any, k: Any, rho: Any) -> Any:
    """`Phi2` in mpmath, right to the working precision even far out in a tail."""

    def slope(angle: Any) -> Any:
        spread = h * h + k * k - 2 * h * k * mpmath.sin(angle)
        return mpmath.exp(-spread / (2 * mpmath.cos(angle) ** 2))

    # The two terms may cancel, and quadrature has an absolute error, so small results need digits.
    for extra in 30, 120, 480:
        with mpmath.extraprec(extra):
            excess = mpmath.quad(slope, [0, mpmath.asin(rho)]) / (2 * mpmath.pi)
            found = mpmath.ncdf(h) * mpmath.ncdf(k) + excess
        if found > mpmath.ldexp(1, 10 - extra):
            break
    return +found


def normal_cdf(z: Any) -> Any:
    return (1 + sympy.erf(z / sympy.sqrt(2))) / 2


def normal_density(z: Any) -> Any:
    return sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * sympy.pi)
