"""Terms as quotients of polynomials in lowest terms, on FLINT.

Whatever is not arithmetic (a symbol, a call, a root) is an *atom*, and becomes an indeterminate.
The only relation among atoms that is used is that a square root squares to its base. So a quotient
of zero proves that a term is zero wherever it is defined, and any other quotient proves nothing.

>>> from symcausal.terms.nodes import Symbol
>>> a = Symbol("a")
>>> field = Field(Ratio(Add((Mul((a, a)), Constant(-1))), Add((a, Constant(1)))), opening=False)
>>> field.atoms, field.value
([Symbol('a', None)], Quotient(numerator=t0 - 1, denominator=1))
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from symcausal.algebra.matrices import rational
from symcausal.budget import Budget
from symcausal.terms.arithmetic import HALF
from symcausal.terms.nodes import Add, Constant, Definition, Mul, Named, Power, Ratio, Term
from symcausal.terms.walks import children, definitions_in

MAX_TERMS = 20_000
"""The terms of any one polynomial on the way to a reduced formula."""
MAX_ATOMS = 44
MAX_TERMS_IN_MANY_ATOMS = 120
"""With more atoms than a model of ten variables has, only what is short is multiplied out."""


class Unwieldy(Exception):
    """Multiplying out would pass the limits."""


class Quotient(NamedTuple):
    numerator: fmpq_mpoly
    denominator: fmpq_mpoly


def _whole_power(term: Term) -> int | None:
    match term:
        case Power(_, Constant(int(exponent))) if abs(exponent) <= MAX_TERMS:
            return exponent
    return None


def _odd_root(term: Term) -> tuple[Power, int] | None:
    """`b^(n/2)` as the square root of `b`, and `n`."""
    match term:
        case Power(base, Constant(Fraction(numerator=n, denominator=2))) if abs(n) <= MAX_TERMS:
            return Power(base, HALF), n
    return None


def is_arithmetic(term: Term) -> bool:
    return isinstance(term, Add | Mul | Ratio) or _whole_power(term) is not None


class Field:
    """The quotients in the atoms of a term. With `opening`, named parts are looked into."""

    def __init__(self, term: Term, *, opening: bool) -> None:
        definitions = [d for d in definitions_in(term) if not d.parameters] if opening else []
        self._opened = set(definitions)
        self.atoms = self._atoms_of([term, *(d.body for d in definitions)])
        self.ring = fmpq_mpoly_ctx.get(("t", len(self.atoms)), "deglex")
        self.one = self.ring.constant(1)
        self._index = {atom: i for i, atom in enumerate(self.atoms)}
        self._budget = Budget().in_steps(15)
        """For products of two terms, each weighted by the machine words that its exponents fill."""
        is_wide = definitions and len(self.atoms) > MAX_ATOMS
        self._longest = MAX_TERMS_IN_MANY_ATOMS if is_wide else MAX_TERMS
        self._parts: dict[Definition, Quotient] = {}
        for definition in definitions:
            self._parts[definition] = self._of(definition.body)
        self.roots = [
            (self.ring.gen(i), self._of(atom.base))
            for i, atom in enumerate(self.atoms)
            if isinstance(atom, Power) and atom.exponent == HALF
        ]
        """Each square root, with its square."""
        self.value = self._without_squared_roots(self._of(term))

    def _atoms_of(self, terms: list[Term]) -> list[Term]:
        found: dict[Term, None] = {}
        pending = terms[::-1]
        while pending:
            term = pending.pop()
            if is_arithmetic(term):
                pending.extend(reversed(children(term)))
            elif root := _odd_root(term):
                found[root[0]] = None
                pending.append(root[0].base)
            elif isinstance(term, Constant) and not isinstance(term.value, str):
                continue
            elif not (isinstance(term, Named) and term.definition in self._opened):
                found[term] = None
        return list(found)

    def _of(self, term: Term) -> Quotient:
        match term:
            case Constant(int() | Fraction() as value):
                return Quotient(self.ring.constant(rational(value)), self.one)
            case Named(definition) if definition in self._opened:
                return self._parts[definition]
            case Add(terms):
                return self._sum(map(self._of, terms))
            case Mul(factors):
                return reduce(self._product, map(self._of, factors))
            case Ratio(numerator, denominator):
                return self._product(self._of(numerator), self._power(self._of(denominator), -1))
            case Power(base) if (exponent := _whole_power(term)) is not None:
                return self._power(self._of(base), exponent)
        atom, exponent = _odd_root(term) or (term, 1)
        return self._power(Quotient(self.ring.gen(self._index[atom]), self.one), exponent)

    def _times(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        work = len(left) * len(right) * (1 + len(self.atoms) // 8)
        if not self._budget.affords(work) or len(product := left * right) > self._longest:
            raise Unwieldy
        return product

    def _sum(self, parts: Iterable[Quotient]) -> Quotient:
        top, bottom = self.ring.constant(0), self.one
        for numerator, denominator in parts:
            if denominator == bottom:
                top += numerator
            else:
                mine, theirs = lowest_terms(bottom, denominator)
                top = self._times(top, theirs) + self._times(numerator, mine)
                bottom = self._times(bottom, theirs)
        return lowest_terms(top, bottom)

    def _product(self, left: Quotient, right: Quotient) -> Quotient:
        a, d = lowest_terms(left.numerator, right.denominator)
        c, b = lowest_terms(right.numerator, left.denominator)
        return Quotient(self._times(a, c), self._times(b, d))

    def _power(self, base: Quotient, exponent: int) -> Quotient:
        top, bottom = base
        if exponent < 0:
            if top.is_zero():
                raise ZeroDivisionError
            top, bottom = bottom, top
        if len(top) == len(bottom) == 1:
            return Quotient(top ** abs(exponent), bottom ** abs(exponent))
        raised = Quotient(self.one, self.one)
        for _ in range(abs(exponent)):
            raised = Quotient(self._times(raised[0], top), self._times(raised[1], bottom))
        return raised

    def _without_squared_roots(self, value: Quotient) -> Quotient:
        for root, base in self.roots:
            top, bottom = (self._substituted(part, root**2, base) for part in value)
            value = self._product(top, self._power(bottom, -1))
        return value

    def _substituted(self, polynomial: fmpq_mpoly, square: fmpq_mpoly, base: Quotient) -> Quotient:
        parts: list[Quotient] = []
        while not polynomial.is_zero():
            polynomial, rest = divmod(polynomial, square)
            parts.append(self._product(Quotient(rest, self.one), self._power(base, len(parts))))
        return self._sum(parts)


def lowest_terms(numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> Quotient:
    if denominator.is_one():
        return Quotient(numerator, denominator)
    common = numerator.gcd(denominator) * denominator.leading_coefficient()
    return Quotient(numerator / common, denominator / common)
