"""The symbols of one calculation: terms in SymPy and back, and names for long parts.

Written out, a total effect has one term for each path, and there may be exponentially many. So a
part that grows long gets a name, and the calculation goes on with that. What is small enough is
written out again at the end, by `reduction.reduced`.
"""

import random
from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import islice

import sympy
from sympy import Expr, S

from symcausal.algebra.quotients import Unwieldy
from symcausal.algebra.reduction import Reducer, has_names, reduced, vanishes
from symcausal.algebra.signs import COMPARISONS, SIGNS, Sign
from symcausal.algebra.symbolic import applied, raised, within_digits
from symcausal.budget import Budget, share
from symcausal.errors import InputError, TooLarge
from symcausal.models.integrals.special import (
    Holds,
    If,
    Label,
    Phi,
    Phi2,
    expit,
    holds,
    phi,
    with_powers_joined,
    without_expit,
)
from symcausal.models.scm import SCM
from symcausal.models.structure.distributions import Distribution
from symcausal.models.text.names import symbols_in
from symcausal.printing.export.symbolic import from_sympy
from symcausal.terms import arithmetic
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import (
    Add,
    Call,
    Cases,
    Constant,
    Definition,
    Indicator,
    Logic,
    Mul,
    Named,
    Power,
    Ratio,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.vocabulary import as_value

MAX_UNNAMED_NODES = 14
MAX_PLAIN_TERMS = 40
"""A named part is looked into, to find its sign or its root, if it has at most this many terms."""

_PRIME = 2**61 - 1
_SPECIAL = {"Phi": Phi, "phi": phi, "Phi2": Phi2, "expit": expit}


class Ledger:
    def __init__(self, model: SCM) -> None:
        self.model = model
        self.budget = Budget(share(1 / 10))
        coins = (law for law in model.noise.values() if law and law.finite and len(law.labels) < 3)
        self.chances = dict.fromkeys(mass for law in coins for mass in law.arguments)
        self.noise: dict[Expr, str] = {}
        self.unknown: dict[Expr, str] = {}
        """Quantities that the model leaves open, each with the reason. They may yet cancel."""
        self.takes_every_case = False
        """Whether a quantity that may be zero gives two cases, and not a proviso."""
        self.provisos: dict[Relation | None, None] = {}
        """What was taken not to be zero. None stands for those too long to write."""
        self._positive = {s for s in map(_scale, model.noise.values()) if s is not None}
        self._symbols: dict[Hashable, Expr] = {}
        self._terms: dict[Expr, Term] = {}
        self._bodies: dict[Expr, Expr] = {}
        self._events: set[Expr] = {S.Zero, S.One}
        self._reduced = Reducer(MAX_PLAIN_TERMS)
        self._plain: dict[Expr, Expr] = {}
        self._factors: dict[Expr, tuple[Expr, ...]] = {}
        self._residues: dict[Expr, int] = {}
        self._random = random.Random(0)

    @cached_property
    def free_covariances(self) -> list[Expr]:
        """The covariances, if each is a parameter that stands in no equation or distribution."""
        model = self.model
        others = set(symbols_in(model.parts._replace(covariances={})))
        found = [*model.dependent.values()]
        is_free = all(isinstance(w, Symbol) and w.name not in others for w in found)
        return [self.symbol(w) for w in found] if is_free else []

    def without_covariances(self, value: Expr) -> Expr:
        """A value with 0 for each of the free covariances, in its named parts too."""
        changes = dict.fromkeys(self.free_covariances, S.Zero)
        for name, body in list(self._bodies.items()):
            if not body.free_symbols.isdisjoint(changes):
                changes[name] = self.name(body.xreplace(changes), "sigma")
        return value.xreplace(changes)

    def symbol(self, term: Term) -> Expr:
        """The SymPy symbol of a parameter, a value, a label, a noise term or a named part."""
        if term not in self._symbols:
            spelling = f"~{len(self._symbols)}" if isinstance(term, Named) else repr(term.fields())
            facts = {"positive": True} if term in self._positive else {"real": True}
            kind = Label if isinstance(term, Constant) else sympy.Symbol
            symbol = self._symbols[term] = kind(spelling, **facts)
            self._terms[symbol] = term
            if isinstance(term, Variable):
                self.noise[symbol] = term.name
                law = self.model.noise.get(term.name)
                if law and law.family == "Bernoulli":
                    self._events.add(symbol)
        return self._symbols[term]

    def expression(self, term: Term, slots: Mapping[Term, Expr] | None = None) -> Expr:
        """A term with no average in it. Each variable in it is a slot, or else a noise term."""
        slots = slots or {}
        match term:
            case Constant(int() | Fraction() as value):
                return sympy.Rational(value.numerator, value.denominator)
            case Variable() if term in slots:
                return slots[term]
            case Add(terms):
                return sympy.Add(*(self.expression(part, slots) for part in terms))
            case Mul(factors):
                return within_digits(sympy.Mul(*(self.expression(part, slots) for part in factors)))
            case Ratio(numerator, denominator):
                return self.expression(numerator, slots) / self.expression(denominator, slots)
            case Power(base, exponent):
                return raised(self.expression(base, slots), self.expression(exponent, slots))
            case Relation() | Logic() | Indicator() | Call("xor"):
                return self.event(term, slots)
            case Cases(branches, otherwise):
                found = S.NaN if otherwise is None else self.expression(otherwise, slots)
                for then, event in reversed(branches):
                    found = If(self.event(event, slots), self.expression(then, slots), found)
                return found
            case Call(function, arguments):
                return _call(function, [self.expression(part, slots) for part in arguments])
        return self.symbol(term)

    def event(self, term: Term, slots: Mapping[Term, Expr]) -> Expr:
        """1 where a term is true, or is not 0."""
        match term:
            case Relation(left, comparison, right):
                difference = self.expression(left, slots) - self.expression(right, slots)
                found = holds(difference, SIGNS[comparison])
            case Indicator(parts) | Logic("and", parts):
                found = sympy.Mul(*(self.event(part, slots) for part in parts))
            case Logic("or" | "not" as connective, parts):
                neither = sympy.Mul(*(1 - self.event(part, slots) for part in parts))
                found = neither if connective == "not" else 1 - neither
            case Logic("implies", (premise, conclusion)):
                found = 1 - self.event(premise, slots) * (1 - self.event(conclusion, slots))
            case Call("xor", parts):
                found = (1 - sympy.Mul(*(1 - 2 * self.event(part, slots) for part in parts))) / 2
            case _:
                found = self.expression(term, slots)
                if found not in self._events:
                    found = holds(found, Sign.NOT_ZERO)
        self._events.add(found)
        return found

    def is_event(self, value: Expr) -> bool:
        return value in self._events

    def term(self, value: Expr) -> Term:
        if value.is_Symbol:
            return self._term_of_symbol(value)
        if value.is_Rational:
            return Constant(as_value(value))
        if value.is_Add:
            return arithmetic.add(map(self.term, value.args))
        if value.is_Mul and value.args[0].is_Rational and value.args[0].is_negative:
            return arithmetic.negate(self.term(sympy.Mul(-value.args[0], *value.args[1:])))
        if value.is_Mul or _is_below(value):
            factors = sympy.Mul.make_args(value)
            above = (self.term(factor) for factor in factors if not _is_below(factor))
            below = (self.term(factor.base**-factor.exp) for factor in factors if _is_below(factor))
            return arithmetic.divide(arithmetic.multiply(above), arithmetic.multiply(below))
        if value.is_Pow:
            return Power(self.term(value.base), self.term(value.exp))
        return self._term_of_call(value)

    def _term_of_symbol(self, symbol: Expr) -> Term:
        pending = [symbol]
        while pending:  # names may use names, as deep as the model
            name = pending.pop()
            if name not in self._terms:
                body = self._bodies[name]
                if waiting := [s for s in body.free_symbols if s not in self._terms]:
                    pending += [name, *waiting]
                else:
                    label = Symbol(name.name.lstrip("~"))
                    self._terms[name] = Named(Definition(label, (), self.term(body)))
                    self._symbols[self._terms[name]] = name
        return self._terms[symbol]

    def _term_of_call(self, value: Expr) -> Term:
        if isinstance(value, Holds):
            return Indicator((self.relation(value.args[0], value.signs),))
        if isinstance(value, If):
            event, then, otherwise = value.args
            last = None if otherwise is S.NaN else self.term(otherwise)
            branch = self.term(then), self._term_of_event(event)
            if isinstance(last, Cases):
                return Cases((branch, *last.branches), last.otherwise)
            return Cases((branch,), last)
        if type(value) in _SPECIAL.values():
            return Call(type(value).__name__, tuple(map(self.term, value.args)))
        if value in (S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise InputError("the query is undefined: it divides by zero or leaves the real line")
        holes = {Symbol(f"t{i}"): self.term(part) for i, part in enumerate(value.args)}
        shape = value.func(*(sympy.Symbol(hole.name) for hole in holes)) if holes else value
        return substitute(from_sympy(shape), holes)

    def _term_of_event(self, event: Expr) -> Term:
        if isinstance(event, Holds):
            return self.relation(event.args[0], event.signs)
        return Relation(reduced(self.term(event)), "=", arithmetic.ONE)

    def relation(self, quantity: Expr, signs: Sign) -> Relation:
        """That a quantity has one of some signs, with what it subtracts on the right."""
        parts = sympy.Add.make_args(quantity)
        if all(part.could_extract_minus_sign() for part in parts if not part.is_number):
            parts, signs = sympy.Add.make_args(-quantity), signs.mirrored()
        right = [p for p in parts if p.is_number or p.could_extract_minus_sign()]
        left = [p for p in parts if p not in right]
        sides = self.term(sympy.Add(*left)), self.term(-sympy.Add(*right))
        if isinstance(sympy.Add(*left), Label):
            sides, signs = sides[::-1], signs.mirrored()
        return Relation(reduced(sides[0]), COMPARISONS[signs], reduced(sides[1]))

    def noise_in(self, *values: Expr) -> list[Expr]:
        found = {symbol for value in values for symbol in value.free_symbols}
        return sorted(found & self.noise.keys(), key=self.noise.__getitem__)

    def name(self, value: Expr, letter: str) -> Expr:
        """A short stand-in for a value that does not depend on the noise."""
        if value.is_Atom or not self._is_long(value):
            return value
        if self.unknown and not self.unknown.keys().isdisjoint(value.atoms()):
            return value
        if value.could_extract_minus_sign():
            return -self.name(-value, letter)
        if value not in self._symbols:
            symbol = sympy.Symbol(f"~{letter}_{len(self._symbols)}", real=True)
            self._symbols[value], self._bodies[symbol] = symbol, value
            self._residues[symbol] = self._residue(value)
        return self._symbols[value]

    def _is_long(self, value: Expr) -> bool:
        """Once a formula needs names, it is shorter with more of them."""
        parts = list(islice(sympy.preorder_traversal(value), MAX_UNNAMED_NODES + 1))
        if len(parts) > MAX_UNNAMED_NODES:
            return True
        return len(parts) > 4 and any(part in self._bodies for part in parts)

    def charge(self, work: int) -> None:
        """Count work that can grow faster than the model, in products of two terms."""
        if not self.budget.affords(work):
            raise TooLarge(
                "the integral over the noise passes the limit on work: the equations that it needs "
                "have too many products and comparisons of noise terms"
            )

    def left_open(self, key: Hashable, reason: str) -> Expr:
        """A quantity that the model does not fix. Equal keys mean the same quantity."""
        if ("open", key) not in self._symbols:
            symbol = self._symbols["open", key] = self.symbol(Symbol(f"?{len(self.unknown)}"))
            self.unknown[symbol] = reason
        return self._symbols["open", key]

    def plain(self, value: Expr) -> Expr:
        """A value in lowest terms and without names, if that is short; else the value itself."""
        if value.is_Rational:
            return value
        if value not in self._plain:
            term = self._reduced(self.term(value))
            self._plain[value] = value if has_names(term) else self.expression(term)
        return self._plain[value]

    def factors(self, value: Expr) -> tuple[Expr, ...]:
        """Those that show once a value is one fraction."""
        if value not in self._factors:
            fraction = with_powers_joined(sympy.together(self.plain(without_expit(value))))
            self._factors[value] = sympy.Mul.make_args(sympy.factor_terms(fraction))
        return self._factors[value]

    def root(self, value: Expr) -> Expr:
        return sympy.sqrt(sympy.factor_terms(sympy.together(self.plain(value))))

    def vanishes(self, value: Expr) -> bool:
        """Whether a value is proved to be zero, whatever its symbols are."""
        if value.is_Rational or not self.seems_zero(value):
            return bool(value == 0)
        try:
            return vanishes(self.term(without_expit(value)))
        except Unwieldy:
            return False

    def seems_zero(self, value: Expr) -> bool:
        return not value.is_Rational and not self._residue(value)

    def _residue(self, value: Expr) -> int:
        """The value at one point modulo a prime. Unless that is 0, the quotient is not zero."""
        if value.is_Rational:
            return int(value.p * pow(value.q, _PRIME - 2, _PRIME) % _PRIME)
        if value.is_Add:
            return sum(map(self._residue, value.args)) % _PRIME
        if value.is_Mul:
            product = 1
            for factor in value.args:
                product = product * self._residue(factor) % _PRIME
            return product
        if value.is_Pow and value.exp.is_Integer:
            return pow(self._residue(value.base), int(value.exp) % (_PRIME - 1), _PRIME)
        if isinstance(value, expit):
            return self._residue(without_expit(value))
        if value not in self._residues:
            self._residues[value] = self._random.randrange(1, _PRIME)
        return self._residues[value]


def _is_below(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp < 0)


def _call(function: str, arguments: list[Expr]) -> Expr:
    return _SPECIAL[function](*arguments) if function in _SPECIAL else applied(function, arguments)


def _scale(distribution: Distribution | None) -> Term | None:
    """The parameter that a standard deviation or a rate shows to be positive."""
    if distribution is None or distribution.family not in ("Normal", "Exponential"):
        return None
    match distribution.arguments[-1]:
        case Symbol() as symbol:
            return symbol
        case Power(Symbol() as symbol, Constant(Fraction(denominator=2))):
            return symbol
        case Ratio(Constant(int(number)), Symbol() as symbol) if number > 0:
            return symbol
    return None
