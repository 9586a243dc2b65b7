"""Bring a closed form to lowest terms, and write it as a person would.

A formula is a sum over its values and special functions, each with a coefficient in the
parameters, factored where that is shorter: `(b + a*c)*x + c*s_H^2*h/(s_H^2 + a^2*s_X^2)`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from flint import fmpq, fmpq_mpoly

from symcausal.models.quotients import Field, Quotient, Unwieldy, is_arithmetic, lowest_terms
from symcausal.terms.arithmetic import add, divide, multiply, negate
from symcausal.terms.nodes import (
    Add,
    Call,
    Cases,
    Constant,
    Covariance,
    Definition,
    Indicator,
    Logic,
    Named,
    Power,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.vocabulary import as_value
from symcausal.terms.walks import definitions_in, map_children, rewrite, subterms

MAX_WRITTEN_TERMS = 4_000
"""Past this many terms, a formula keeps its named parts."""
MAX_FACTORED_TERMS = 60


def reduced(term: Term, limit: int = MAX_WRITTEN_TERMS) -> Term:
    """The term in lowest terms, if that takes at most `limit` terms; else with its named parts."""
    if isinstance(term, Symbol | Variable | Constant):
        return term
    if isinstance(term, Cases | Relation | Logic | Indicator | Call):
        return map_children(term, lambda child: reduced(child, limit))
    term = _with_reduced_atoms(term, limit)
    try:
        field = Field(term, opening=True)
    except Unwieldy:
        return term
    if sum(map(len, field.value)) > limit:
        return term
    return _Writer(field).collected(field.value)


def _with_reduced_atoms(term: Term, limit: int) -> Term:
    if is_arithmetic(term):
        return map_children(term, lambda child: _with_reduced_atoms(child, limit))
    if isinstance(term, Power | Call | Cases | Indicator):
        return map_children(term, lambda child: reduced(child, limit))
    return term


def vanishes(term: Term) -> bool:
    """Whether polynomial algebra proves a term zero. Raises `Unwieldy` if it cannot finish."""
    term = _with_reduced_atoms(term, MAX_WRITTEN_TERMS)
    return any(Field(term, opening=how).value.numerator.is_zero() for how in (False, True))


def has_names(term: Term) -> bool:
    return any(isinstance(part, Named) for part in subterms(term))


def numbered(term: Term, is_taken: Callable[[str], bool]) -> Term:
    """The term, with its named parts numbered from 1 within each letter, in order of need."""
    counts: Counter[str] = Counter()
    renamed: dict[Definition, Definition] = {}

    def updated(part: Term) -> Term:
        return Named(renamed[part.definition], part.arguments) if isinstance(part, Named) else part

    definitions = definitions_in(term)
    free = {part.name for part in subterms(term) if isinstance(part, Symbol)} if definitions else ()
    for definition in definitions:
        name = definition.name
        if isinstance(name, Symbol):
            letter = name.name.partition("_")[0]
            while True:
                counts[letter] += 1
                name = Symbol(f"{letter}_{counts[letter]}")
                # LaTeX prints `tau1` and `tau_1` alike.
                if not any(
                    is_taken(n) or n in free for n in (name.name, name.name.replace("_", ""))
                ):
                    break
        body = rewrite(definition.body, updated)
        renamed[definition] = Definition(name, definition.parameters, body)
    return rewrite(term, updated) if renamed else term


def _rank(atom: Term) -> tuple[int, str]:
    """Where an atom stands in a product. From rank 3 on, it is no part of a coefficient."""
    match atom:
        case Symbol(name, None):
            return 1, name
        case Symbol(name):
            return 3, name
        case Variable(name):
            return 4, name
        case Call(_, ()) | Power(Constant() | Call(_, ()), Constant()):
            return 0, repr(atom)
        case Power(_, Constant()) | Named() | Covariance():
            return 2, ""
    return 5, repr(atom)


def _constant(number: fmpq) -> Constant:
    return Constant(as_value(Fraction(int(number.p), int(number.q))))


def _size(term: Term) -> int:
    return sum(not is_arithmetic(part) for part in subterms(term))


def _raised(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else Power(base, Constant(exponent))


class _Writer:
    """Quotients of one field, back as terms."""

    def __init__(self, field: Field) -> None:
        self.field = field
        ranks = [_rank(atom) for atom in field.atoms]
        self.order = sorted(range(len(ranks)), key=ranks.__getitem__)
        self.outer = [i for i in self.order if ranks[i][0] >= 3]

    def collected(self, value: Quotient) -> Term:
        """A sum over products of the outer atoms, unless one fraction is much shorter."""
        if value.numerator.is_zero():
            return Constant(0)
        degrees = value.denominator.degrees()
        outer = [i for i in self.outer if not degrees[i]]
        groups = self._grouped(value.numerator, outer)
        parts = [
            self._coefficient(lowest_terms(group, value.denominator), powers)
            for group, powers in groups
        ]
        total = add(sorted(parts, key=_is_negative))
        if len(groups) == 1 or len(value.numerator) > MAX_FACTORED_TERMS:
            return total
        whole = self._fraction(value, [])
        return min(total, whole, key=_size)

    def _grouped(
        self, polynomial: fmpq_mpoly, outer: list[int]
    ) -> list[tuple[fmpq_mpoly, list[Term]]]:
        groups: list[tuple[fmpq_mpoly, list[Term]]] = [(polynomial, [])]
        for i in reversed(outer):
            generator, atom = self.field.ring.gen(i), self.field.atoms[i]
            split = []
            for rest, powers in groups:
                exponent = 0
                while not rest.is_zero():
                    rest, part = divmod(rest, generator)
                    if not part.is_zero():
                        split.append((part, [_raised(atom, exponent)] * bool(exponent) + powers))
                    exponent += 1
            groups = split
        return groups

    def _coefficient(self, value: Quotient, powers: list[Term]) -> Term:
        """A fraction, or a polynomial plus a fraction where that is shorter."""
        plain = self._fraction(value, powers)
        if powers or len(value.denominator) == 1 or len(value.numerator) > MAX_FACTORED_TERMS:
            return plain
        whole, rest = divmod(value.numerator, value.denominator)
        if whole.is_zero():
            return plain
        mixed = add([self._polynomial(whole), self._fraction(Quotient(rest, value[1]), [])])
        return min(plain, mixed, key=_size)

    def _fraction(self, value: Quotient, powers: list[Term]) -> Term:
        (upper, top), (lower, bottom) = map(self._factored, value)
        number = upper / lower
        if not bottom:
            if abs(number) == 1 and len(top) == 1 and not powers and isinstance(top[0], Add):
                return self._polynomial(value.numerator / value.denominator)
            return multiply([_constant(number), *top, *powers])
        fraction = divide(
            multiply([Constant(abs(int(number.p))), *top, *powers]),
            multiply([Constant(int(number.q)), *bottom]),
        )
        return negate(fraction) if number < 0 else fraction

    def _factored(self, polynomial: fmpq_mpoly) -> tuple[fmpq, list[Term]]:
        """A number, and factors with whole coefficients that each open with a positive term."""
        monomial = polynomial.term_content()
        rest = polynomial / monomial
        factors = [] if rest.is_constant() else [(rest, 1)]
        if 1 < len(rest) <= MAX_FACTORED_TERMS:
            found = rest.factor()[1]
            if sum(len(factor) for factor, _ in found) <= len(rest) + 1:
                factors = sorted(found, key=lambda pair: (len(pair[0]), str(pair[0])))
        number, written = rest.leading_coefficient(), self._powers(monomial.monoms()[0])
        for factor, exponent in factors:
            factor = self._primitive(factor)
            number /= factor.leading_coefficient() ** int(exponent)
            written.append(_raised(self._polynomial(factor), int(exponent)))
        return number * monomial.leading_coefficient(), written

    def _primitive(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        coefficients = polynomial.coeffs()
        content = reduce(fmpq.gcd, coefficients)
        if len(coefficients) <= MAX_FACTORED_TERMS:
            coefficients = [coefficient for _, coefficient in self._terms(polynomial)][::-1]
        return polynomial / (content if coefficients[-1] > 0 else -content)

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


def _is_negative(term: Term) -> bool:
    first = getattr(term, "factors", (term,))[0]
    return isinstance(first, Constant) and not isinstance(first.value, str) and first.value < 0
