"""All that one attempt at a proof may use: assumptions as facts, and divisors that are not 0."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import product
from math import prod

from symcausal.kernel.arithmetic import excess
from symcausal.kernel.forms import (
    INDICATORS,
    LABEL,
    ONE,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    Value,
    as_number,
    is_plain,
    lone,
    minus,
)
from symcausal.kernel.hypotheses import plain_value
from symcausal.kernel.inequalities import Comparison, compared
from symcausal.kernel.proofs import Proof
from symcausal.prove.assumed import Assumed, Equation, equations_of
from symcausal.prove.empty_strata import weightless
from symcausal.prove.facts import Fact, Facts, Multiple, is_not_zero, negated, without
from symcausal.prove.patterns import factors_in, pairs_in, symbols_in, within
from symcausal.prove.rewriting import Rewriter, denominators
from symcausal.prove.scores import equal_symbols, scores
from symcausal.prove.units import OnUnits
from symcausal.terms import nodes as n
from symcausal.terms.binding import free_symbols
from symcausal.terms.worlds import is_unit_level, mentioned

AboveZero = Callable[["Setting", Polynomial], Proof | None]
"""Finds a proof that a form is not 0 by positivity."""


class Setting:
    """`assumed` are proofs of the assumptions, or of what follows from them."""

    def __init__(self, facts: Facts, assumed: Sequence[Proof], above_zero: AboveZero) -> None:
        self.facts, self.algebra, self._above_zero = facts, facts.algebra, above_zero
        self.assumed = [(facts.statement(proof), proof) for proof in assumed]
        self._positive: dict[Factor, Fact | None] = {}
        self._stages: dict[object, Rewriter] = {}
        self._rules: dict[object, Assumed] = {}

    @cached_property
    def divisors(self) -> list[Fact]:
        """For each proviso, and each assumption that something is not 0: its indicator is 1."""
        facts = self.facts
        found = [facts.fact(Proof("proviso", each)) for each in facts.checker.provisos]
        for statement, proof in self.assumed:
            match statement:
                case n.Relation(term, "!=" | ">", n.Constant(0)) | n.Relation(
                    n.Constant(0), "<", term
                ) if not is_unit_level(statement):
                    if statement.comparison != "!=":
                        proof = Proof("positivity", is_not_zero(term), premises=[proof])
                    fact = facts.fact(proof)
                    names = {symbol: facts.symbol(symbol.of) for symbol in symbols_in(fact.form)}
                    found.append(facts.sum_of(Multiple(fact, names=names)))
        return found

    @cached_property
    def _held(self) -> set[Value | None]:
        return {*map(plain_value, free_symbols(self.facts.checker.statement))}

    def equalities(self) -> list[Fact]:
        """The indicators that two symbols are equal, less 1, where a proviso needs them to be."""
        found = ((f, p) for f in self.divisors for p in _indicators(f) if p[0].kind == "equal")
        return [self._own(fact, one, exponent) for fact, (one, exponent) in found if exponent]

    def where(self, truth: Fact, names: dict[Value, Value]) -> "Setting":
        """The setting of a case in which a symbol is known to have some value."""
        other = copy(self)
        other._stages = {}
        other.divisors = [
            self.facts.zero(
                case,
                [Multiple(each, minus(truth.form, negated(ONE))), Multiple(truth, negated(case))],
            )
            if (case := self.algebra.put(each.form, names)) != each.form
            else each
            for each in self.divisors
        ]
        return other

    # Assumptions, by their use

    @cached_property
    def on_units(self) -> OnUnits | None:
        proofs = [proof for statement, proof in self.assumed if is_unit_level(statement)]
        return OnUnits(self.facts, proofs) if proofs and self.algebra.graph else None

    @cached_property
    def equations(self) -> list[Equation]:
        facts, found = self.facts, list[Equation]()
        for statement, proof in self.assumed:
            if isinstance(statement, n.Independent):
                found += equations_of(facts, proof, statement)
            elif not is_unit_level(statement):
                conclusion = statement.parts[-1] if isinstance(statement, n.Logic) else statement
                if isinstance(conclusion, n.Relation) and conclusion.comparison == "=":
                    found.append(Equation(facts.fact(proof)))
            elif isinstance(statement, n.Relation) and statement.comparison == "=":
                found.append(Equation(self.certainty(proof)))
        return found

    @cached_property
    def certainties(self) -> list[Fact]:
        return [
            self.certainty(proof) for statement, proof in self.assumed if is_unit_level(statement)
        ]

    @cached_property
    def on_symbols(self) -> list[tuple[Comparison, Proof]]:
        """The assumed comparisons of parameters."""
        form = self.facts.form
        return [
            (
                compared(minus(form(statement.left), form(statement.right)), statement.comparison),
                proof,
            )
            for statement, proof in self.assumed
            if isinstance(statement, n.Relation) and not mentioned([statement])
        ]

    def alike(self, entry: Entry) -> list[Entry]:
        """The entry; and if its value is a declared one, the same at each of the others."""
        values = self.algebra.ranges.declared.get(entry.variable, [])
        others = [v for v in values if v != entry.value] if entry.value in values else []
        return [entry, *(entry._replace(value=value) for value in others)]

    def certainty(self, proof: Proof) -> Fact:
        """That a statement on units has probability 1."""
        return self.facts.fact(Proof("mean", premises=[self.facts.truth(proof).proof]))

    @cached_property
    def inequalities(self) -> list[Fact]:
        """Each assumed inequality between averages or symbols; and each equation, both ways."""
        facts, found = self.facts, list[Fact]()
        for fact, _ in self.equations:
            found += [
                facts.sum_of(Multiple(fact, sign), is_zero=False) for sign in (ONE, negated(ONE))
            ]
        for statement, proof in self.assumed:
            if isinstance(statement, n.Independent) or is_unit_level(statement):
                continue
            if isinstance(statement, n.Relation) and statement.comparison in ("<", ">"):
                found.append(facts.fact(Proof("weakening", premises=[proof])))
            elif excess(statement)[1] == ">=":
                found.append(facts.fact(proof))
        return found

    def listings(self, *forms: Polynomial) -> list[list[str]]:
        """The declared variables whose values are named; then all the declared ones that occur."""
        forms = (*forms, *(each.fact.form for each in self.equations))
        pairs, declared = pairs_in(*forms), self.algebra.ranges.declared.keys()
        named = {name for name, value in pairs if value.kind <= LABEL}
        named.update(v.of for one in factors_in(*forms) if one.kind != "sum" for v in one.values)
        few, every = (sorted(each & declared) for each in (named, named | dict(pairs).keys()))
        return [few] * bool(few) + [every] * (every != few)

    # Stages of rewriting

    def rewriter(
        self, listed: Collection[str] = (), complements: bool = False, assumes: bool = False
    ) -> Rewriter:
        """One that writes out the sums over `listed`, and may rewrite by the assumptions."""
        assumes = assumes and bool(self.assumed)
        if (key := (tuple(listed), complements, assumes)) not in self._stages:
            if assumes and key not in self._rules:
                self._rules[key] = self._oriented(listed, complements)
            self._stages[key] = self._staged(
                listed, complements, self._rules.get(key), self.divisors
            )
        return self._stages[key]

    def plain(self, listed: Collection[str]) -> Rewriter:
        """One that rests on no proviso and no assumption."""
        if (key := tuple(listed)) not in self._stages:
            self._stages[key] = self._staged(listed, False, None, ())
        return self._stages[key]

    def _staged(
        self,
        listed: Collection[str],
        complements: bool,
        rules: Assumed | None,
        divisors: Sequence[Fact],
    ) -> Rewriter:
        known: dict[Factor, Fact] = {}
        rewriter = Rewriter(self.facts, partial(self._not_zero, known), listed, complements)
        rewriter.first += [partial(law, self.facts) for law in (equal_symbols, weightless)]
        rewriter.first.insert(1, partial(self._defined, known))
        rewriter.last.append(partial(scores, self.facts))
        if rules:
            rewriter.last += [*([self.on_units.law] if self.on_units else []), rules.law]
        for fact in reversed(divisors):
            self._learn(known, fact)
        for fact in reversed(divisors) if known else ():
            if any(map(self._learn, [known], self._rewritten_divisor(rewriter, fact))):
                rewriter.forget()
        return rewriter

    def _rewritten_divisor(self, rewriter: Rewriter, fact: Fact) -> Iterator[Fact]:
        """The fact about a divisor, with the divisor rewritten but not dropped for being known."""
        for one, exponent in _indicators(fact):
            if exponent in (0, None) and (inner := rewriter.inside(one, 0 if exponent == 0 else 1)):
                own = self._own(fact, one, exponent)
                yield self.facts.sum_of(
                    Multiple(own), Multiple(inner, negated(ONE) if exponent == 0 else ONE)
                )

    def _own(self, fact: Fact, one: Factor, exponent: int | None) -> Fact:
        """That one of the indicators whose product is 1 is itself 1."""
        holds = minus(ONE, lone(one)) if exponent is None else lone(one, exponent)
        return self.facts.sum_of(Multiple(fact, minus(ONE, holds)))

    def _learn(self, known: dict[Factor, Fact], fact: Fact) -> bool:
        if as_number(fact.form):
            raise Undefined(fact)
        before = len(known)
        for one, exponent in _indicators(fact):
            if one not in known:
                known[one] = self._own(fact, one, exponent)
        return len(known) > before

    def _oriented(self, listed: Collection[str], complements: bool) -> Assumed:
        """The assumed equations as rules, each one rewritten by those before it."""
        facts, rules, declared = self.facts, Assumed(self.facts), self.algebra.ranges.declared
        rewriter = self._staged(listed, complements, rules, ())
        for fact, outcomes in self.equations:
            free = symbols_in(fact.form)
            choices = [declared[s.of] if s.of in listed else [facts.symbol(s.of)] for s in free]
            self.algebra.spend(prod(map(len, choices)))
            for values in product(*choices):
                names = dict(zip(free, values, strict=True))
                # An independence at a first value follows from those of fewer variables.
                if complements and any(
                    names.get(s) in declared.get(s.of, ())[:1] for s in outcomes
                ):
                    continue
                case = facts.sum_of(Multiple(fact, names=names))
                rules.add(self.numerator(rewriter.fact(self.numerator(case, rewriter)), rewriter))
                rewriter.forget()
        return rules

    def numerator(self, fact: Fact, rewriter: Rewriter, is_zero: bool = True) -> Fact:
        """A fact times its denominators, as far as that keeps it true."""
        for _ in range(20):
            found = [one for one in denominators(fact.form) if is_zero or is_plain(lone(one))]
            if not found:
                break
            base = found[0].parts[0] if found[0].kind == "bracket" else lone(found[0])
            scaled_up = self.facts.sum_of(Multiple(fact, base), is_zero=is_zero)
            if found[0].kind == "bracket":
                if not (unit := rewriter.over_itself(found[0])):
                    break
                divided = tuple((m, c) for m, c in fact.form if dict(m).get(found[0], 0) < 0)
                lowered = minus(
                    (), tuple(sorted((without(m, found[0], -1)[0][0], c) for m, c in divided))
                )
                scaled_up = self.facts.sum_of(
                    Multiple(scaled_up), Multiple(unit, lowered), is_zero=is_zero
                )
            fact = scaled_up
        return fact

    # Divisors

    def _known(self, known: dict[Factor, Fact], one: Factor) -> Fact | None:
        """What a proviso says of a factor. One that holds an index speaks of all its values."""
        if one in known:
            return known[one]

        def fits(unknown: Value, found: Value) -> bool:
            is_general = unknown.kind > LABEL and bool(unknown.of) and unknown not in self._held
            return is_general and self.algebra.ranges.holds(unknown.of, found)

        for pattern, fact in known.items():
            if pattern.kind == one.kind and len(pattern.entries) == len(one.entries):
                for match in within(pattern, one, fits, {}):
                    return self.facts.sum_of(Multiple(fact, names=match))
        return None

    def _not_zero(self, known: dict[Factor, Fact], one: Factor) -> Fact | None:
        base = one.parts[0] if one.kind == "bracket" else lone(one)
        holds = self.algebra.power(base, 0)
        if holds == ONE:
            return self.facts.zero((), [])
        if found := self._known(known, next(f for monomial, _ in holds for f, _ in monomial)):
            return found
        if one not in self._positive:
            self._positive[one] = None
            if proof := self._above_zero(self, base):
                self._positive[one] = Fact(minus(holds, ONE), proof)
        return self._positive[one]

    def _defined(
        self, known: dict[Factor, Fact], indices: list[Value], monomial: Monomial
    ) -> list[Multiple]:
        """The law that gives an indicator the value that a proviso, or positivity, gives it."""
        for one, exponent in monomial:
            if exponent and one.kind not in INDICATORS:
                continue
            fact = self._known(known, one)
            if not fact and one.kind == "zero":
                fact = self._not_zero(known, self.algebra.factored(one.parts[0])[1][-1][0])
            if fact and (c := dict(fact.form).get(((one, exponent),))):
                return [Multiple(fact, ((without(monomial, one)[0][0], c),), indices)]
        return []


class Undefined(Exception):
    """A proviso is false, so nothing is claimed. It holds the fact that a number is 0."""

    def __init__(self, fact: Fact) -> None:
        self.fact = fact


def _indicators(fact: Fact) -> list[tuple[Factor, int | None]]:
    """The factors of the indicator that a divisor is not 0. Those that must be 0 come with None."""
    terms = [dict(monomial) for monomial, _ in minus(fact.form, negated(ONE))]
    found = sorted({power for term in terms for power in term.items()})
    return [(one, e if all(one in term for term in terms) else None) for one, e in found]
