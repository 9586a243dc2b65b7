"""Cases on the parameters and free values of a calculation.

Whether the event `a*U = 1` can happen depends on `a`. A calculation asks its `Branch`; where the
answer is open, it is run once for each answer, and its results are joined as `Cases`.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import sympy
from sympy import Expr

from symcausal.errors import InputError, Undecided
from symcausal.models.ledger import Ledger
from symcausal.models.reduction import has_names
from symcausal.models.special import Sign
from symcausal.terms.nodes import Logic, Phrase, Term

MAX_CASES = 200

Result = TypeVar("Result")
Fact = tuple[Expr, Expr, Sign]
"""A quantity, less a rational threshold, has one of these signs."""


class Impossible(InputError):
    """No unit fits the evidence."""


class Branch:
    """What is taken to hold of the parameters, in one run of a calculation."""

    def __init__(self, ledger: Ledger, facts: Sequence[Fact] = (), choices: Sequence[bool] = ()):
        self.ledger = ledger
        self.facts = list(facts)
        self.chosen: list[Fact] = []
        self.conditions: dict[Phrase, None] = {}
        self.choices = list(choices)
        self.met_null_event = False
        """Whether a continuous quantity was asked to take one value."""

    def holds(self, quantity: Expr, signs: Sign) -> bool:
        """Whether a quantity that is free of noise has one of the signs, in this branch."""
        key, threshold, wanted = self._fact(quantity, signs)
        possible = self._possible(key, threshold)
        if not possible & wanted or not possible & ~wanted:
            return bool(possible & wanted)
        if not key.free_symbols.isdisjoint(self.ledger.unknown):
            raise Undecided(next(r for s, r in self.ledger.unknown.items() if key.has(s)))
        if len(self.chosen) == len(self.choices):
            self.choices.append(True)
        choice = self.choices[len(self.chosen)]
        self.chosen.append((key, threshold, wanted if choice else ~wanted))
        self.facts.append(self.chosen[-1])
        return choice

    def signs(self, quantity: Expr) -> Sign:
        """The signs that a quantity may have, for all that is known."""
        key, threshold, positive = self._fact(quantity, Sign.POSITIVE)
        possible = self._possible(key, threshold)
        return possible if positive == Sign.POSITIVE else possible.mirrored()

    def assume(self, quantity: Expr, signs: Sign) -> None:
        self.facts.append(self._fact(quantity, signs))

    def nonzero(self, quantity: Expr, why: str) -> bool:
        """False if a quantity is zero. Else it is taken not to be, and that is a condition."""
        if self.ledger.vanishes(quantity):
            return False
        if quantity.is_nonzero:
            return True
        possible = self.signs(quantity)
        if possible == Sign.ZERO:
            return False
        if possible & Sign.ZERO:
            key, threshold, _ = fact = self._fact(quantity, Sign.NOT_ZERO)
            self.facts.append(fact)
            relation = self.ledger.relation(key - threshold, Sign.NOT_ZERO)
            self.conditions[(why,) if has_names(relation) else (relation, f", so that {why}")] = (
                None
            )
        return True

    def settled(self, value: Expr) -> Expr:
        """A value, with each symbol that this branch has fixed put in."""
        points = {k: t for k, t, signs in self.facts if signs == Sign.ZERO and k.is_Symbol}
        value = self.ledger.plain(value)
        return self.ledger.plain(value.xreplace(points)) if points else value

    def _fact(self, quantity: Expr, signs: Sign) -> Fact:
        factors = []
        for factor in sympy.Mul.make_args(sympy.factor_terms(self._one_fraction(quantity))):
            base, exponent = factor.as_base_exp()
            if factor.is_negative:
                signs = signs.mirrored()
            elif not (factor.is_positive or (exponent.is_negative and factor.is_nonnegative)):
                only_zero = signs in (Sign.ZERO, Sign.NOT_ZERO) and exponent.is_Rational
                if not (only_zero and exponent < 0):
                    factors.append(base if only_zero or exponent.is_odd else factor)
        constant, rest = sympy.Mul(*factors).as_coeff_Add(rational=True)
        scale, key = rest.primitive() if rest != 0 else (1, rest)
        if key.could_extract_minus_sign():
            return -key, constant / scale, signs.mirrored()
        return key, -constant / scale, signs

    def _one_fraction(self, quantity: Expr) -> Expr:
        return quantity if quantity.is_Rational else sympy.together(self.settled(quantity))

    def _possible(self, key: Expr, threshold: Expr) -> Sign:
        """The signs of `key - threshold`, found at a point of each stretch between thresholds."""
        if key.is_number:
            return _sign_of_number(key - threshold)
        if key.free_symbols <= self.ledger.labels:
            return Sign.NOT_ZERO
        bounds = [(t, signs) for k, t, signs in self.facts if k == key]
        bounds.append((sympy.S.Zero, _assumed(key)))
        marks = sorted({threshold, *(t for t, _ in bounds)})
        points = [marks[0] - 1, *marks, marks[-1] + 1, *((a + b) / 2 for a, b in pairwise(marks))]
        found = Sign(0)
        for point in points:
            if all(Sign.of(point - t) & signs for t, signs in bounds):
                found |= Sign.of(point - threshold)
        return found & _assumed(key - threshold)

    def case(self) -> list[Term]:
        """The choices made, without those that the others imply."""
        kept = list(self.chosen)
        for fact in self.chosen:
            key, threshold, signs = fact
            others = Branch(self.ledger, [other for other in kept if other != fact])
            if not others._possible(key, threshold) & ~signs:
                kept.remove(fact)
        return [self.ledger.relation(key - threshold, signs) for key, threshold, signs in kept]


def _assumed(quantity: Expr) -> Sign:
    tests = quantity.is_negative, quantity.is_zero, quantity.is_positive
    return Sign(sum(1 << i for i, test in enumerate(tests) if test is not False))


def _sign_of_number(number: Expr) -> Sign:
    if number.is_Rational:
        return Sign.of(number)
    try:
        return Sign.of(number.evalf(20, strict=True))
    except ArithmeticError:
        if sympy.simplify(number) == 0:
            return Sign.ZERO
    except TypeError:
        raise Impossible("an equation or the query leaves the real line") from None
    raise Undecided("two numbers in the query are too close to tell whether they are equal")


def by_cases(
    start: Branch, compute: Callable[[Branch], Result]
) -> list[tuple[Branch, Result | None]]:
    """Each branch with its result, which is None where the evidence is impossible."""
    found: list[tuple[Branch, Result | None]] = []
    pending: list[list[bool]] = [[]]
    failure = None
    while pending:
        if len(found) == MAX_CASES:
            raise Undecided(
                f"the answer falls into more than {MAX_CASES} cases of the parameters and free "
                "values; give some of them numbers"
            )
        given = pending.pop()
        branch = Branch(start.ledger, start.facts, given)
        try:
            found.append((branch, compute(branch)))
        except Impossible as error:
            found.append((branch, None))
            failure = error
        pending += [[*branch.choices[:i], False] for i in range(len(given), len(branch.choices))]
    if failure and all(result is None for _, result in found):
        raise failure
    return found


def any_of(branches: Sequence[Branch]) -> Term:
    """The event that one of the branches is the case."""
    cases = [branch.case() for branch in branches]
    each = [case[0] if len(case) == 1 else Logic("and", tuple(case)) for case in cases]
    return each[0] if len(each) == 1 else Logic("or", tuple(each))


def admissible(ledger: Ledger) -> Branch:
    """The branch that knows only what the distributions of the noise ask of their parameters."""
    start = Branch(ledger)
    for law in filter(None, ledger.model.noise.values()):
        arguments = [ledger.expression(argument) for argument in law.arguments]
        if law.finite:
            demands = [(q, Sign.NOT_NEGATIVE) for p in arguments for q in (p, 1 - p)]
        elif law.family == "Uniform":
            demands = [(arguments[1] - arguments[0], Sign.POSITIVE)]
        else:
            demands = [(arguments[-1], Sign.POSITIVE)]
        for quantity, signs in demands:
            if not quantity.is_number and not quantity.is_positive:
                start.assume(quantity, signs)
    return start
