"""An assumed equation as a rule that rewrites the normal form.

Solved for its heaviest sum, `Y_x _||_ X | Z` says that one counterfactual factor is a product of
smaller ones. Wherever that factor occurs, for any values, the product takes its place.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction

from symcausal.rules.forms.algebra import UNDEFINED, Algebra, Law
from symcausal.rules.forms.factors import (
    FREE,
    LABEL,
    REAL,
    Argument,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    arguments_in,
    blocks,
    factors_in,
    lone,
    minus,
    renamed,
    scaled,
    weight,
)

Match = dict[Argument, Argument]
Fits = Callable[[Argument, Argument], bool]
"""Whether an argument of a pattern may stand for one that is found."""


class Rewriter:
    """The rules of some assumed equations, filed by the first factor that each looks for."""

    def __init__(self, algebra: Algebra, scarce: Collection[str]) -> None:
        """An event that speaks of a `scarce` variable may have no chance."""
        self._algebra, self._scarce = algebra, scarce
        self._laws: dict[object, list[Law]] = {}

    def add(self, vanishing: Polynomial) -> None:
        """Use `vanishing = 0`, if it can be solved for one sum that is heavier than the rest."""
        algebra = self._algebra
        symbols = sorted({a for f in factors_in(vanishing) for a in arguments_in(f)})
        universal = {a: algebra.index(a.of) for a in symbols if a.kind == FREE and a.of}
        vanishing, _ = algebra.cleared(algebra.put(vanishing, universal))
        if not vanishing or UNDEFINED in factors_in(vanishing):
            return
        if (solved := _solved(algebra, vanishing, self._scarce)) and solved[0].factors:
            inner, pattern = algebra.opened(solved[0])
            pattern.sort(key=lambda factor: (bool(factor.parts), -len(factor.entries)))
            law = _law(algebra, inner, pattern, universal, solved[1])
            self._laws.setdefault(_outline(pattern[0]), []).append(law)

    def law(self, indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        for outline in dict.fromkeys(map(_outline, factors)):
            for law in self._laws.get(outline, ()):
                self._algebra.spend(1)
                if (rewritten := law(indices, factors)) is not None:
                    return rewritten
        return None


def _outline(factor: Factor) -> tuple[str, ...]:
    return factor.kind, *(entry.variable for entry in factor.entries)


def _law(
    algebra: Algebra,
    inner: list[Argument],
    pattern: list[Factor],
    universal: Match,
    value: Polynomial,
) -> Law:
    """The sum of the pattern over `inner` is `value`, whatever the universal symbols stand for."""
    unknowns = {*inner, *universal.values()}
    # The equation holds for any value of a symbol that the pattern leaves open, so for its own.
    unmatched = {index: symbol for symbol, index in universal.items()}

    def law(indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        def fits(unknown: Argument, found: Argument) -> bool:
            if found.of == REAL != unknown.of and unknown in unknowns:
                # A number that is forced on a variable is one of its values.
                return any((unknown.of, found) in e.under for f in factors for e in f.entries)
            return unknown in unknowns and (found.kind <= LABEL or found.of == unknown.of)

        for match, rest in _matches(pattern, factors, fits, {}):
            algebra.spend(len(factors))
            gone = {match.get(index) for index in inner}
            elsewhere = {a for factor in rest for a in arguments_in(factor)}
            elsewhere.update(match[index] for index in universal.values() if index in match)
            if len(gone) == len(inner) and gone <= set(indices) and gone.isdisjoint(elsewhere):
                replacement = algebra.put(value, unmatched | match)
                kept = [index for index in indices if index not in gone]
                return algebra.total(kept, [*map(lone, rest), replacement])
        return None

    return law


def _solved(
    algebra: Algebra, vanishing: Polynomial, scarce: Collection[str]
) -> tuple[Monomial, Polynomial] | None:
    """A product of sums, and what it equals. We divide only by what positivity keeps from 0."""
    if len(vanishing) == 1:
        return vanishing[0][0], ()
    common, _ = algebra.content(vanishing)
    divisors = [
        algebra.inverse(((b, 1),))
        for b in common.elements()
        if is_positive(b)
        and not any(entry.variable in scarce for f in b.factors for entry in f.entries)
    ]
    vanishing = algebra.times(vanishing, *divisors)
    *_, second, first = sorted((_heft(m), m, c) for m, c in vanishing)
    if first[0] == second[0]:
        return None
    _, monomial, c = first
    value = scaled(minus(vanishing, ((monomial, c),)), -1 / Fraction(c))
    *lighter, heaviest = sorted(blocks(monomial).elements(), key=_size)
    if first[0][0] == second[0][0] or not all(map(is_positive, lighter)):
        return monomial, value
    return heaviest, algebra.times(value, *(algebra.inverse(((b, 1),)) for b in lighter))


def _size(block: Monomial) -> tuple[object, ...]:
    return max(len(factor.entries) for factor in block.factors), weight(block)


def _heft(monomial: Monomial) -> list[tuple[object, ...]]:
    return [*sorted(map(_size, blocks(monomial).elements()), reverse=True), ()]


def is_positive(block: Monomial) -> bool:
    """Is it made of factors that each speak of one world?"""
    return all(
        factor.kind == "joint" and len({e.variable for e in factor.entries}) == len(factor.entries)
        for factor in block.factors
    )


def _matches(
    pattern: Sequence[Factor], factors: list[Factor], fits: Fits, match: Match
) -> Iterator[tuple[Match, list[Factor]]]:
    """Each way to find the pattern among the factors, with the factors that are left."""
    if not pattern:
        yield match, factors
        return
    wanted = pattern[0]
    for place, factor in enumerate(factors):
        if factor.kind != wanted.kind or len(factor.entries) != len(wanted.entries):
            continue
        if wanted.entries:
            found = list(_entries(wanted.entries, factor.entries, fits, match))
        elif wanted.parts:
            found = [match] if renamed(wanted, match) == factor else []
        else:
            found = _unified(wanted.arguments, factor.arguments, fits, match)
        for each in found:
            yield from _matches(pattern[1:], factors[:place] + factors[place + 1 :], fits, each)


def _entries(
    wanted: Sequence[Entry], entries: tuple[Entry, ...], fits: Fits, match: Match
) -> Iterator[Match]:
    if not wanted:
        yield match
        return
    first = wanted[0]
    for place, entry in enumerate(entries):
        if entry.variable == first.variable and _shape(entry) == _shape(first):
            for each in _unified(_row(first), _row(entry), fits, match):
                rest = entries[:place] + entries[place + 1 :]
                yield from _entries(wanted[1:], rest, fits, each)


def _shape(entry: Entry) -> list[str]:
    return [name for name, _ in entry.under]


def _row(entry: Entry) -> list[Argument]:
    return [entry.value, *(forced for _, forced in entry.under)]


def _unified(
    wanted: Sequence[Argument], found: Sequence[Argument], fits: Fits, match: Match
) -> list[Match]:
    match = dict(match)
    for one, other in zip(wanted, found, strict=True):
        if (match.setdefault(one, other) if fits(one, other) else one) != other:
            return []
    return [match]
