"""An empty stratum does no harm where its weight is 0.

A conditional is a ratio, and when its denominator cancels, the indicator that it is not 0 stays
behind. That indicator may go if the product has a factor that is 0 wherever the denominator is:
the chance of an event within the stratum.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symcausal.kernel.forms import (
    ONE,
    Factor,
    Monomial,
    Polynomial,
    Value,
    factor,
    is_plain,
    lone,
    minus,
    renamed_entries,
)
from symcausal.kernel.proofs import Proof
from symcausal.kernel.translation import as_term
from symcausal.prove.facts import Fact, Facts, Multiple, negated, symbols, without
from symcausal.prove.patterns import Fits, Match, listed, within
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import ZERO, subtract
from symcausal.terms.units import valued
from symcausal.terms.walks import subterms, with_bodies
from symcausal.terms.worlds import random_variables


class WeightedMean(NamedTuple):
    """The fact that `E[Y | A] P(A) = E[Y 1(A)]`, with the two factors on its left."""

    fact: Fact
    mean: Polynomial
    chance: Polynomial


def weighted_means(facts: Facts, claim: n.Term) -> list[WeightedMean]:
    """One for each conditional of the claim whose stratum may be empty.

    These serve where the chance of the stratum is no single product, as for `Z <= t`.
    """
    parts = (part for term in with_bodies(claim) for part in subterms(term))
    found = []
    for part in dict.fromkeys(parts):
        if isinstance(part, n.Average) and part.given:
            average = valued(
                part, {v: as_term(facts.symbol(v.name)) for v in random_variables(part)}
            )
            assert isinstance(average, n.Average)
            chance = facts.form(average.law.evidence())
            if not facts.algebra.is_above_zero(chance):
                for mean in map(average.law.expectation, _bodies(average)):
                    fact = facts.fact(Proof("weighted mean", mean, average.given))
                    found.append(WeightedMean(fact, facts.form(mean), chance))
    return [each for each in found if each.fact.form]


def _bodies(average: n.Average) -> n.Terms:
    if isinstance(average, n.Probability):
        return (n.Indicator(average.events),)
    return (*average.averaged, *[n.Mul(average.averaged)] * isinstance(average, n.Covariance))


def weightless(facts: Facts, indices: list[Value], monomial: Monomial) -> list[Multiple]:
    """The law that drops such an indicator."""
    algebra = facts.algebra
    for stratum, exponent in monomial:
        if exponent or stratum.kind not in ("joint", "sum") or not is_plain(lone(stratum)):
            continue
        inner, pattern = facts.opened(((stratum, 1),))
        doubtful = [(one, e) for one, e in pattern if not algebra.is_positive(one)]
        if any(e < 1 for _, e in doubtful) or not is_plain(((pattern, 1),)):
            continue

        def fits(unknown: Value, found: Value, inner: list[Value] = inner) -> bool:
            return unknown in inner and algebra.ranges.holds(unknown.of, found)

        wanted = sorted((one for one, _ in doubtful), key=lambda one: not one.entries)
        for match, covers in _covers(wanted, listed(monomial), fits, {}):
            rest = without(monomial, stratum)
            found = _dropped(
                facts, rest, stratum, (inner, pattern), match, [*zip(wanted, covers, strict=True)]
            )
            if found and algebra.times(rest, minus(lone(stratum, 0), ONE)) == facts.amount(found):
                return [each._replace(indices=indices) for each in found]
    return []


def _covers(
    wanted: Sequence[Factor], factors: list[Factor], fits: Fits, match: Match
) -> Iterator[tuple[Match, list[Factor]]]:
    """For each factor that is wanted, one that is 0 wherever it is."""
    if not wanted:
        yield match, []
        return
    for one in factors:
        for each in within(wanted[0], one, fits, match) if one.kind == wanted[0].kind else ():
            for whole, others in _covers(wanted[1:], factors, fits, each):
                yield whole, [one, *others]


def _dropped(
    facts: Facts,
    rest: Polynomial,
    stratum: Factor,
    opened: tuple[list[Value], Monomial],
    match: Match,
    covers: Sequence[tuple[Factor, Factor]],
) -> list[Multiple]:
    """Where the stratum is empty, each of its summands is 0, and so is one of the covers."""
    algebra, (inner, pattern) = facts.algebra, opened
    multiples, weight = [], algebra.times(rest, minus(lone(stratum, 0), ONE))
    for wanted, cover in covers:
        if wanted.kind != "joint":
            continue
        entries = renamed_entries(wanted.entries, match)
        more = {e: facts.symbol(e.variable) for e in cover.entries if e not in entries}
        if not more:
            continue
        if not all(algebra.ranges.holds(entry.variable, entry.value) for entry in more):
            return []
        opened_joint = factor(
            "joint", [e._replace(value=more.get(e, e.value)) for e in cover.entries]
        )
        null = _null(facts, lone(opened_joint), {index: e.value for e, index in more.items()})
        multiples.append(Multiple(null, _over(weight, cover)))
        weight = algebra.times(weight, algebra.power(algebra.joint(entries), 0))
    if inner:
        values = {index: match.get(index, index) for index in inner}
        summand = algebra.put(((pattern, 1),), values)
        weight = algebra.times(rest, algebra.power(summand, -1))
        multiples.append(Multiple(_null(facts, ((pattern, 1),), values), negated(weight)))
    return multiples


def _over(form: Polynomial, one: Factor) -> Polynomial:
    return tuple(sorted((without(monomial, one, 1)[0][0], c) for monomial, c in form))


def _null(facts: Facts, summand: Polynomial, values: Match) -> Fact:
    """A summand that is never negative is 0 where its sum is."""
    total = n.Sum(symbols(values), facts.term(summand))
    bound = Proof("summand", total, tuple(map(as_term, values.values())))
    one = facts.statement(bound).fields()[2]
    is_empty, gap = n.Indicator((n.Relation(total, "=", ZERO),)), subtract(total, one)
    premise = facts.proof(n.Relation(gap, ">=", ZERO), [Multiple(facts.fact(bound))])
    below = facts.fact(Proof("never negative", n.Mul((is_empty, gap)), premises=[premise]))
    plain = facts.proof(n.Relation(one, ">=", ZERO))
    above = facts.fact(Proof("never negative", n.Mul((is_empty, one)), premises=[plain]))
    return facts.both_ways(above, below)
