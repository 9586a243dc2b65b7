"""Write a quotient of polynomials as a person would.

A formula is a sum over its values and special functions, the *outer* atoms. Each has a coefficient
in the parameters, factored where that is shorter: `(b + a*c)*x + c*s_H^2*h/(s_H^2 + a^2*s_X^2)`.
Where there are several ways, the one with the fewest symbols is taken.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce

from flint import fmpq, fmpq_mpoly

from symcausal.models.polynomials.quotients import Field, Quotient, is_arithmetic, lowest_terms
from symcausal.terms.arithmetic import ZERO, add, divide, multiply, negate
from symcausal.terms.nodes import (
    Add,
    Call,
    Constant,
    Covariance,
    Mul,
    Named,
    Power,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.vocabulary import as_value
from symcausal.terms.walks import subterms

MAX_FACTORED_TERMS = 60

Factors = list[tuple[fmpq_mpoly, int]]


def collected(field: Field) -> Term:
    return ZERO if field.value.numerator.is_zero() else _Writer(field).shortest(field.value)


def _rank(atom: Term) -> tuple[int, str]:
    """Where an atom stands in a product. From rank 3 on, it is outer."""
    match atom:
        case Symbol(name, None):
            return 0, name
        case Covariance(left, right):
            return 1 if left == right else 2, ""
        case Named():
            return 2, ""
        case Symbol(name):
            return 3, name
        case Variable(name):
            return 4, name
        case Power(Constant() | Call(_, ())) | Call(_, ()):
            return 5, repr(atom)
    return 6 if isinstance(atom, Power) else 7, repr(atom)


def _constant(number: fmpq) -> Constant:
    return Constant(as_value(Fraction(int(number.p), int(number.q))))


def _size(term: Term) -> int:
    return sum(not is_arithmetic(part) and part != Constant(-1) for part in subterms(term))


def _raised(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else Power(base, Constant(exponent))


def _weight(coefficient: Quotient, factor: Quotient) -> tuple[int, bool, int]:
    """Plain terms stand first in a sum."""
    return len(coefficient.denominator), not factor.denominator.is_one(), len(factor.numerator)


def _is_negative(term: Term) -> bool:
    first = term.factors[0] if isinstance(term, Mul) else term
    return isinstance(first, Constant) and not isinstance(first.value, str) and first.value < 0


class _Writer:
    def __init__(self, field: Field) -> None:
        self.field, self.ring = field, field.ring
        ranks = [_rank(atom) for atom in field.atoms]
        self.order = sorted(range(len(ranks)), key=ranks.__getitem__)
        self.outer = [i for i in self.order if ranks[i][0] >= 3]

    def shortest(self, value: Quotient) -> Term:
        parts = list(self._parts(value))
        total = add(sorted(parts, key=_is_negative))
        if len(parts) == 1 or len(value.numerator) > MAX_FACTORED_TERMS:
            return total
        ways = [total, self._fraction(value)]
        shared = self._outer_monomial(value.denominator)
        if not shared.is_one():
            above = self.shortest(Quotient(value.numerator, value.denominator / shared))
            ways.append(divide(above, multiply(self._powers(shared.monoms()[0]))))
        return min(ways, key=_size)

    def _outer_monomial(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        exponents = polynomial.term_content().monoms()[0]
        return self.ring.term(1, tuple(e * (i in self.outer) for i, e in enumerate(exponents)))

    def _parts(self, value: Quotient) -> Iterator[Term]:
        """One term for each coefficient, such as `(b + a*c)*(x - x')`."""
        below = self._outer_monomial(value.denominator)
        denominator = value.denominator / below
        degrees = denominator.degrees()
        groups: list[tuple[fmpq_mpoly, fmpq_mpoly]] = []
        for part, monomial in self._grouped(
            value.numerator, [i for i in self.outer if not degrees[i]]
        ):
            scale = part.leading_coefficient()
            is_long = len(lowest_terms(part, denominator).numerator) + len(denominator) > 2
            same = (i for i, (other, _) in enumerate(groups) if other == part / scale)
            if is_long and part / scale != denominator and (i := next(same, None)) is not None:
                groups[i] = part / scale, groups[i][1] + monomial * scale
            else:
                groups.append((part / scale, monomial * scale))
        pairs = [(lowest_terms(c, denominator), lowest_terms(f, below)) for c, f in groups]
        for coefficient, factor in sorted(pairs, key=lambda pair: _weight(*pair)):
            if factor.numerator.is_constant() and factor.denominator.is_one():
                yield self._mixed(coefficient._replace(numerator=coefficient[0] * factor[0]))
            else:
                yield self._fraction(coefficient, factor)

    def _grouped(
        self, polynomial: fmpq_mpoly, outer: list[int]
    ) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        """The coefficient of each monomial in some atoms."""
        groups = [(polynomial, self.field.one)]
        for generator in map(self.ring.gen, reversed(outer)):
            split = []
            for rest, monomial in groups:
                while not rest.is_zero():
                    rest, part = divmod(rest, generator)
                    split += [] if part.is_zero() else [(part, monomial)]
                    monomial = monomial * generator
            groups = split
        return groups

    def _mixed(self, value: Quotient) -> Term:
        """A fraction, or a polynomial plus a fraction where that is shorter."""
        plain = self._fraction(value)
        if len(value.denominator) == 1 or len(value.numerator) > MAX_FACTORED_TERMS:
            return plain
        whole, rest = divmod(value.numerator, value.denominator)
        if whole.is_zero():
            return plain
        mixed = add([self._polynomial(whole), self._fraction(Quotient(rest, value.denominator))])
        return min(plain, mixed, key=_size)

    def _fraction(self, *values: Quotient) -> Term:
        """The product of some quotients."""
        number, top, bottom = fmpq(1), Factors(), Factors()
        for numerator, denominator in self._with_whole_roots(values):
            number *= self._factored(numerator, top) / self._factored(denominator, bottom)
        if number < 0 and (self._turned(bottom) or self._turned(top)):
            number = -number
        above, below = self._product(top), self._product(bottom)
        if not below and abs(number) == 1 and len(above) == 1 and isinstance(above[0], Add):
            return self._sum(top[0][0] * number)
        if not below:
            return multiply([_constant(number), *above])
        fraction = divide(
            multiply([Constant(abs(int(number.p))), *above]),
            multiply([Constant(int(number.q)), *below]),
        )
        return negate(fraction) if number < 0 else fraction

    def _with_whole_roots(self, values: Sequence[Quotient]) -> list[Quotient]:
        """`v/sqrt(v)` is `sqrt(v)`, and `sqrt(v)/v` is `1/sqrt(v)`."""
        sides = [list(value) for value in values]
        for root, base in self.field.roots:
            for side in (0, 1) if base.denominator.is_one() and not base[0].is_constant() else ():
                has_root = [pair for pair in sides if (pair[side] % root).is_zero()]
                has_base = [pair for pair in sides if (pair[1 - side] % base.numerator).is_zero()]
                if has_root and has_base:
                    has_root[0][side] /= root
                    has_base[0][1 - side] *= root
                    has_base[0][1 - side] /= base.numerator
        return [Quotient(*pair) for pair in sides]

    def _turned(self, factors: Factors) -> bool:
        """Turn a difference round, such as `a - b` but not `1 - p`, to take up a minus sign."""
        for i, (factor, exponent) in enumerate(factors):
            if exponent % 2 and not sum(factor.coeffs()) and any(factor.monomial(len(factor) - 1)):
                factors[i] = -factor, exponent
                return True
        return False

    def _factored(self, polynomial: fmpq_mpoly, factors: Factors) -> fmpq:
        """Add factors with whole coefficients to a list, and give the number that is left."""
        monomial = polynomial.term_content()
        rest = polynomial / monomial
        found = [] if rest.is_constant() else [(rest, 1)]
        if 1 < len(rest) <= MAX_FACTORED_TERMS:
            irreducible = rest.factor()[1]
            if sum(len(factor) for factor, _ in irreducible) <= len(rest) + 1:
                found = sorted(irreducible, key=lambda pair: (len(pair[0]), str(pair[0])))
        number = polynomial.leading_coefficient()
        for factor, exponent in [(monomial, 1), *found]:
            if not factor.is_constant():
                factors.append((self._primitive(factor), int(exponent)))
                number /= factors[-1][0].leading_coefficient() ** int(exponent)
        return number

    def _product(self, factors: Factors) -> list[Term]:
        """Parameters, then brackets, then the outer atoms."""
        monomial, brackets = self.field.one, []
        for factor, exponent in factors:
            if len(factor) == 1:
                monomial = monomial * factor
            else:
                brackets.append(_raised(self._sum(factor), exponent))
        last = self._outer_monomial(monomial)
        first = monomial / last
        return [*self._powers(first.monoms()[0]), *brackets, *self._powers(last.monoms()[0])]

    def _sum(self, polynomial: fmpq_mpoly) -> Term:
        if len(polynomial) > MAX_FACTORED_TERMS or len(self._grouped(polynomial, self.outer)) in (
            1,
            len(polynomial),
        ):
            return self._polynomial(polynomial)
        return add(sorted(self._parts(Quotient(polynomial, self.field.one)), key=_is_negative))

    def _primitive(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """With whole coefficients, of which the first to be written is positive."""
        coefficients = polynomial.coeffs()
        content = reduce(fmpq.gcd, coefficients, fmpq(0))
        is_long = len(coefficients) > MAX_FACTORED_TERMS
        first = coefficients[-1] if is_long else self._terms(polynomial)[0][1]
        return polynomial / (content if first > 0 else -content)

    def _terms(self, polynomial: fmpq_mpoly) -> list[tuple[tuple[int, ...], fmpq]]:
        """Lowest degree first, as in `b + a*c` and `1 - p`."""
        terms = list(polynomial.terms())
        if len(terms) > MAX_FACTORED_TERMS:
            return terms[::-1]
        return sorted(terms, key=lambda t: (sum(t[0]), [-t[0][i] for i in self.order]))

    def _polynomial(self, polynomial: fmpq_mpoly) -> Term:
        terms = [multiply([_constant(c), *self._powers(e)]) for e, c in self._terms(polynomial)]
        if _is_negative(terms[0]):
            terms.sort(key=_is_negative)
        return add(terms)

    def _powers(self, exponents: Sequence[int]) -> list[Term]:
        atoms = self.field.atoms
        return [_raised(atoms[i], int(exponents[i])) for i in self.order if exponents[i]]
