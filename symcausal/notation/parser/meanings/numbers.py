"""Exact numbers, and the limits that keep arithmetic on them quick."""

import math
from fractions import Fraction

from symcausal.errors import TooLarge
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Add, Call, Constant, Mul, Named, Power, Ratio, Term
from symcausal.terms.walks import children

MAX_DIGITS = 4_000
MAX_EXPONENT = 1_000


def read_number(cursor: Cursor) -> Constant:
    token = cursor.advance()
    digits, _, exponent = token.text.lower().partition("e")
    if len(token.text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_EXPONENT:
        message = f"a number may have {MAX_DIGITS:,} digits, and an exponent up to {MAX_EXPONENT:,}"
        raise TooLarge(message, cursor.place(token))
    if cursor.accept("%"):
        return _constant(Fraction(token.text) / 100)
    return Constant(int(digits)) if token.text.isdecimal() else _constant(Fraction(token.text))


def _constant(value: Fraction) -> Constant:
    return Constant(value.numerator if value.denominator == 1 else value)


def ratio(cursor: Cursor, numerator: Term, denominator: Term, first: Token) -> Term:
    """A ratio of whole numbers is a number."""
    match numerator, denominator:
        case _, Constant(0):
            raise cursor.error("this divides by zero", first, cursor.previous())
        case Constant(int(above)), Constant(int(below)):
            return _constant(Fraction(above, below))
    return Ratio(numerator, denominator)


def raised(cursor: Cursor, base: Term, exponent: Term, first: Token) -> Power:
    power = Power(base, exponent)
    if not _degree(power) <= MAX_EXPONENT:
        message = f"the exponent is above the limit of {MAX_EXPONENT:,}"
        raise TooLarge(message, cursor.place(first, cursor.previous()))
    return power


def _degree(term: Term) -> float:
    """The highest power to which anything in a term is raised, once powers of powers multiply."""
    if isinstance(term, Power):
        try:
            return _degree(term.base) * max(1.0, _size(term.exponent))
        except ArithmeticError:
            return math.inf
    if isinstance(term, Named):
        return 1.0
    return max(map(_degree, children(term)), default=1.0)


def _size(term: Term) -> float:
    """The rough size of an exponent, with each unknown taken as 1."""
    match term:
        case Constant(value) if not isinstance(value, str):
            return abs(float(value))
        case Add(terms):
            return sum(map(_size, terms))
        case Mul(factors):
            return math.prod(map(_size, factors))
        case Ratio(numerator, denominator):
            return _size(numerator) / _size(denominator)
        case Power(base, exponent):
            size = _size(base)
            return float(max(size, 1 / size) ** _size(exponent)) if size else 0.0
        case Call("exp" | "sinh" | "cosh", (argument,)):
            return math.exp(_size(argument))
        case Call(_, arguments):
            return max(map(_size, arguments), default=1.0)
    return 1.0
