"""Which factors are known not to be 0, so that they may be divided by.

The kernel cancels only what positivity plainly keeps from 0. Anything else leaves an indicator
behind. The indicator is 1 if a proviso of the statement or an assumption says that the factor is
not 0, or if the factor can be shown to lie above the chance of some outcome.
"""

from collections.abc import Callable, Iterator, Sequence

from symcausal.kernel.forms import (
    INDICATORS,
    LABEL,
    ONE,
    Factor,
    Monomial,
    Polynomial,
    Value,
    added,
    as_number,
    lone,
    minus,
)
from symcausal.kernel.hypotheses import plain_value
from symcausal.kernel.proofs import Proof
from symcausal.prove.facts import Fact, Facts, Multiple, base_of, is_not_zero, negated, without
from symcausal.prove.patterns import symbols_in, within
from symcausal.prove.rewriting import Rewriter
from symcausal.terms import nodes as n
from symcausal.terms.binding import free_symbols
from symcausal.terms.worlds import is_unit_level


class NeverDefined(Exception):
    """A proviso is false, so nothing is claimed. It holds the fact that a number is 0."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact


def stated_divisors(facts: Facts, assumed: Sequence[tuple[n.Term, Proof]]) -> list[Fact]:
    """For each proviso, and each assumption that something is not 0: its indicator, less 1."""
    found = [facts.fact(Proof("proviso", each)) for each in facts.checker.provisos]
    for statement, proof in assumed:
        match statement:
            case _ if is_unit_level(statement):
                continue
            case n.Relation(term, ">", n.Constant(0)) | n.Relation(n.Constant(0), "<", term):
                fact = facts.fact(Proof("positivity", is_not_zero(term), premises=[proof]))
            case n.Relation(_, "!=", n.Constant(0)):
                fact = facts.fact(proof)
            case _:
                continue
        names = {symbol: facts.symbol(symbol.of) for symbol in symbols_in(fact.form)}
        found.append(facts.sum_of(Multiple(fact, names=names)))
    return found


def indicators_in(facts: Facts, divisor: Fact) -> Iterator[tuple[Factor, int | None, Fact]]:
    """A product of indicators is 1, so each of them is; or, if it comes with None, is 0."""
    terms = [dict(monomial) for monomial, _ in added((divisor.form, ONE))]
    for one, exponent in sorted({power for term in terms for power in term.items()}):
        is_true = all(one in term for term in terms)
        weight = minus(ONE, lone(one, exponent)) if is_true else lone(one)
        yield one, exponent if is_true else None, facts.sum_of(Multiple(divisor, weight))


class Divisors:
    """`by_positivity` gives the fact that a factor is not 0, where positivity shows it."""

    def __init__(self, facts: Facts, by_positivity: Callable[[Factor], Fact | None]) -> None:
        self._facts, self._by_positivity = facts, by_positivity
        self._known: dict[Factor, Fact] = {}
        self._held = {*map(plain_value, free_symbols(facts.checker.statement))}

    def learn(self, stated: Sequence[Fact], rewriter: Rewriter) -> None:
        """Take in some divisors as they stand, and then as the rewriter would leave them."""
        found = [each for fact in reversed(stated) for each in self._learn(fact)]
        for one, exponent, fact in found:
            if exponent != 1 and (change := rewriter.inside(one, 0 if exponent == 0 else 1)):
                sign = negated(ONE) if exponent == 0 else ONE
                if self._learn(self._facts.sum_of(Multiple(fact), Multiple(change, sign))):
                    rewriter.forget()

    def _learn(self, divisor: Fact) -> list[tuple[Factor, int | None, Fact]]:
        if as_number(divisor.form):
            raise NeverDefined(divisor)
        new = [each for each in indicators_in(self._facts, divisor) if each[0] not in self._known]
        self._known |= {one: fact for one, _, fact in new}
        return new

    def _stated(self, one: Factor) -> Fact | None:
        """What a proviso says of a factor. One that holds an index speaks of all its values."""
        if one in self._known:
            return self._known[one]

        def fits(unknown: Value, found: Value) -> bool:
            is_general = unknown.kind > LABEL and bool(unknown.of) and unknown not in self._held
            return is_general and self._facts.algebra.ranges.holds(unknown.of, found)

        for pattern, fact in self._known.items():
            if pattern.kind == one.kind and len(pattern.entries) == len(one.entries):
                for match in within(pattern, one, fits, {}):
                    return self._facts.sum_of(Multiple(fact, names=match))
        return None

    def not_zero(self, one: Factor) -> Fact | None:
        """The fact that the factor's indicator of not being 0, less 1, is 0."""
        holds: Polynomial = self._facts.algebra.power(base_of(one), 0)
        if holds == ONE:
            return self._facts.zero((), [])
        indicator = next(each for monomial, _ in holds for each, _ in monomial)
        return self._stated(indicator) or self._by_positivity(one)

    def law(self, indices: list[Value], monomial: Monomial) -> list[Multiple]:
        """Give an indicator the value that it is known to have."""
        for one, exponent in monomial:
            if exponent and one.kind not in INDICATORS:
                continue
            fact = self._stated(one)
            if not fact and one.kind == "zero":
                fact = self.not_zero(self._facts.algebra.factored(one.parts[0])[1][-1][0])
            if fact and (c := dict(fact.form).get(((one, exponent),))):
                return [Multiple(fact, ((without(monomial, one)[0][0], c),), indices)]
        return []
