"""Write a ratio of polynomials in probabilities as a person would.

Multiplied out, `p + q - p*q` hides that it is `1 - (1 - p)*(1 - q)`. Each factor is tried as it
is, as the complement of a product, and split on one probability; the shortest form wins.
"""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from symcausal.models.polynomials.quotients import Field, Unwieldy
from symcausal.models.structure.distributions import exact
from symcausal.terms.arithmetic import ONE, add, divide, multiply, negate, subtract
from symcausal.terms.nodes import Constant, Power, Symbol, Term

MAX_PHRASED_TERMS = 1_100
"""A formula that multiplies out to more terms than this keeps its named parts."""

_FEW = 4  # with no more symbols than this, each is tried as the one to split on
_MANY = 12  # with more, none is
_MINUS = 0.6  # what a minus sign costs, where a symbol costs 1


class _Form(NamedTuple):
    cost: float
    term: Term


def phrased(term: Term, masses: Collection[Term]) -> Term:
    """The term in lowest terms. `masses` are the probabilities of noise that it is made of."""
    if isinstance(term, Constant | Symbol):
        return term
    try:
        field = Field(term, opening=True)
    except Unwieldy:
        return term
    if sum(map(len, field.value)) > MAX_PHRASED_TERMS:
        return term
    phraser = _Phraser(field, masses)
    above, top = phraser.factors(field.value.numerator)
    below, bottom = phraser.factors(field.value.denominator)
    scale = above / below
    if not bottom.cost:
        return multiply([Constant(exact(scale)), top.term]) if scale else Constant(0)
    numerator = multiply([Constant(abs(scale.numerator)), top.term])
    ratio = divide(numerator, multiply([Constant(scale.denominator), bottom.term]))
    return ratio if scale > 0 else negate(ratio)


def agree(left: Term, right: Term) -> bool:
    """Does polynomial algebra show that two terms are equal?"""
    try:
        return bool(Field(subtract(left, right), opening=True).value.numerator.is_zero())
    except Unwieldy:
        return False


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


class _Phraser:
    def __init__(self, field: Field, masses: Collection[Term]) -> None:
        self.atoms, self.ring = field.atoms, field.ring
        ranks = {mass: i for i, mass in enumerate(masses)}
        self.chances = {i for i, atom in enumerate(self.atoms) if atom in ranks}

        def rank(i: int) -> tuple[bool, int, str]:
            name = getattr(self.atoms[i], "name", "~")
            return bool(getattr(self.atoms[i], "of", None)), len(name.rstrip("0123456789")), name

        self.order = sorted(range(len(self.atoms)), key=rank)
        self.splits = sorted(self.order, key=lambda i: ranks.get(self.atoms[i], -1))
        self.known: dict[str, _Form] = {}

    def factors(self, polynomial: fmpq_mpoly) -> tuple[Fraction, _Form]:
        """A number, times a product whose factors are positive where the symbols are small."""
        if polynomial.is_constant():
            return _fraction(polynomial.coeffs()[0]) if polynomial else Fraction(0), _Form(0, ONE)
        content, found = polynomial.factor()
        scale, forms = _fraction(content), []
        for factor, exponent in sorted(found, key=lambda pair: self._rank(pair[0])):
            if self._terms(factor)[0][1] < 0:
                factor, scale = -factor, scale * (-1) ** int(exponent)
            cost, term = self._irreducible(factor)
            forms.append(
                _Form(cost, term if exponent == 1 else Power(term, Constant(int(exponent))))
            )
        return scale, _Form(sum(f.cost for f in forms), multiply(f.term for f in forms))

    def _rank(self, factor: fmpq_mpoly) -> tuple[int, list[int]]:
        degrees = factor.degrees()
        return len(factor), [-int(degrees[i]) for i in self.order]

    def _terms(self, polynomial: fmpq_mpoly) -> list[tuple[list[tuple[int, int]], Fraction]]:
        """Lowest degree first, as in `1 - p`. A monomial is its symbols, with their exponents."""
        terms = []
        for exponents, coefficient in polynomial.terms():
            powers = [(k, int(exponents[i])) for k, i in enumerate(self.order) if exponents[i]]
            terms.append((powers, _fraction(coefficient)))
        return sorted(terms, key=lambda term: (sum(e for _, e in term[0]), term[0]))

    def _times(self, factor: Term, polynomial: fmpq_mpoly) -> _Form:
        scale, (cost, term) = self.factors(polynomial)
        if not scale:
            return _Form(0, Constant(0))
        cost += (factor != ONE) + _MINUS * (scale < 0) + 0.1 * (abs(scale) != 1)
        return _Form(cost, multiply([Constant(exact(scale)), factor, term]))

    def _irreducible(self, polynomial: fmpq_mpoly) -> _Form:
        key = str(polynomial)
        if key not in self.known:
            self.known[key] = min(self._forms(polynomial), key=lambda form: form.cost)
        return self.known[key]

    def _forms(self, polynomial: fmpq_mpoly) -> list[_Form]:
        forms = [self._expanded(polynomial)]
        degrees = polynomial.degrees()
        present = [i for i in self.splits if degrees[i] > 0]
        if len(polynomial) <= 2:
            return forms
        if sum(int(exponent) for _, exponent in (1 - polynomial).factor()[1]) > 1:
            cost, term = self._times(ONE, polynomial - 1)
            forms.append(_Form(cost, add([ONE, term])))
        usable = [i for i in present if degrees[i] == 1 or i not in self.chances]
        if 1 < len(present) <= _MANY:
            forms += [
                self._split(polynomial, i) for i in usable[: _FEW if len(present) <= _FEW else 1]
            ]
        return forms

    def _split(self, polynomial: fmpq_mpoly, index: int) -> _Form:
        """`p*f(1) + (1 - p)*f(0)` for a probability; for any other symbol, power by power."""
        atom, coefficients = self.atoms[index], []
        while polynomial:
            polynomial, rest = divmod(polynomial, self.ring.gen(index))
            coefficients.append(rest)
        if index in self.chances:
            rest, slope = coefficients
            parts = [self._times(atom, rest + slope), self._times(subtract(ONE, atom), rest)]
        else:
            powers = [ONE, atom, *(Power(atom, Constant(k)) for k in range(2, len(coefficients)))]
            parts = list(map(self._times, powers, coefficients))
        return _Form(sum(part.cost for part in parts), add(part.term for part in parts))

    def _expanded(self, polynomial: fmpq_mpoly) -> _Form:
        terms, cost = [], 0.0
        for powers, coefficient in self._terms(polynomial):
            atoms = [(self.atoms[self.order[k]], exponent) for k, exponent in powers]
            factors = [atom if e == 1 else Power(atom, Constant(e)) for atom, e in atoms]
            terms.append(multiply([Constant(exact(coefficient)), *factors]))
            cost += len(factors) + _MINUS * (coefficient < 0) + 0.1 * (abs(coefficient) != 1)
        is_complement = len(terms) == 2 and terms[0] == ONE
        return _Form(cost - _MINUS * (is_complement and coefficient < 0), add(terms))
