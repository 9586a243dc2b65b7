"""The shape of the normal form: polynomials whose monomials are sums of products of factors.

The chief factor is the counterfactual factor of Correa, Lee and Bareinboim (2021): the probability
that the variables of one district, each with all its parents forced, take given values. Everything
here is a plain tuple, and a monomial names its indices by their roles, so that two polynomials
that differ only in order and in the names of indices are equal as tuples.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

NUMBER, LABEL, FREE, OPEN, BOUND, MASKED = range(6)
"""The kinds of argument. An index is OPEN while we work under its sum, and BOUND afterwards."""


class Argument(NamedTuple):
    """A value of the variable `of`. Constants and parameters are of no variable."""

    kind: int
    of: str
    key: Any


REAL = "#"
"""What an argument is a value of, if it may be any number."""

Slot = tuple[str, tuple[tuple[str, Argument], ...]]
"""A variable, with some variables forced."""


class Entry(NamedTuple):
    """The event that `variable`, with the variables in `under` forced, takes `value`."""

    variable: str
    under: tuple[tuple[str, Argument], ...]
    value: Argument

    @property
    def slot(self) -> Slot:
        return self.variable, self.under


class Factor(NamedTuple):
    """By `kind`:

    joint: the probability of all the entries.     event: the indicator of one entry, in a unit.
    value: its argument, as a number.              equal: the indicator that two arguments are.
    zero, positive: the indicator that a part is.  inverse: one over a part.
    Any other kind is a function of the parts, of which only the name is used.
    """

    kind: str
    entries: tuple[Entry, ...] = ()
    arguments: tuple[Argument, ...] = ()
    parts: tuple["Polynomial", ...] = ()


class Monomial(NamedTuple):
    """The sum, over the indices, of the product of the factors."""

    indices: tuple[Argument, ...]
    factors: tuple[Factor, ...]


Coefficient = int | Fraction
Polynomial = tuple[tuple[Monomial, Coefficient], ...]
Renaming = Mapping[Argument, Argument]

INDICATORS = ("equal", "zero", "positive")
UNIT = Monomial((), ())


def constant(number: Coefficient) -> Polynomial:
    return ((UNIT, number),) if number else ()


def lone(factor: Factor) -> Polynomial:
    return ((Monomial((), (factor,)), 1),)


def scaled(polynomial: Polynomial, number: Coefficient) -> Polynomial:
    if number == 1:
        return polynomial
    return tuple((monomial, c * number) for monomial, c in polynomial) if number else ()


def added(polynomials: Iterable[Polynomial]) -> Polynomial:
    terms = [polynomial for polynomial in polynomials if polynomial]
    if len(terms) == 1:
        return terms[0]
    found: dict[Monomial, Coefficient] = {}
    for polynomial in terms:
        for monomial, c in polynomial:
            found[monomial] = found.get(monomial, 0) + c
    return tuple(sorted(term for term in found.items() if term[1]))


def minus(left: Polynomial, right: Polynomial) -> Polynomial:
    return added((left, scaled(right, -1)))


def as_number(polynomial: Polynomial) -> Coefficient | None:
    if not polynomial:
        return 0
    return polynomial[0][1] if len(polynomial) == 1 and polynomial[0][0] == UNIT else None


def factors_in(polynomial: Polynomial) -> list[Factor]:
    """Every factor, at any depth."""
    found = [factor for monomial, _ in polynomial for factor in monomial.factors]
    for factor in found:
        found += [f for part in factor.parts for monomial, _ in part for f in monomial.factors]
    return found


def arguments_in(factor: Factor) -> list[Argument]:
    """Every occurrence of an argument, at any depth."""
    found = list(factor.arguments)
    for entry in factor.entries:
        found.append(entry.value)
        found += [argument for _, argument in entry.under]
    for part in factor.parts:
        for monomial, _ in part:
            for inner in monomial.factors:
                found += arguments_in(inner)
    return found


def renamed_entry(entry: Entry, names: Renaming) -> Entry:
    under = tuple([(name, names.get(forced, forced)) for name, forced in entry.under])
    return Entry(entry.variable, under, names.get(entry.value, entry.value))


def renamed(factor: Factor, names: Renaming) -> Factor:
    """The factor with other arguments, put back in order but not simplified."""
    kind, entries, arguments, parts = factor
    if entries:
        return Factor(kind, tuple(sorted([renamed_entry(entry, names) for entry in entries])))
    if arguments:
        return Factor(kind, (), tuple(sorted([names.get(each, each) for each in arguments])))
    inner = [tuple(sorted((closed(*m, names), c) for m, c in part)) for part in parts]
    if kind == "zero":
        inner = [scaled(inner[0], 1 / Fraction(inner[0][0][1]))]
    return Factor(kind, (), (), tuple(sorted(inner) if kind == "max" else inner))


def closed(
    indices: Collection[Argument], factors: Sequence[Factor], outer: Renaming | None = None
) -> Monomial:
    """The monomial whose indices are named by their roles, after any renaming of `outer` ones."""
    # Names hold the depth of nesting, so that an inner sum never captures an outer index.
    depth = _depth(factors) if indices else 0
    names = dict(outer or {})
    for index, rank in _ranks(indices, factors, names, depth).items():
        names[index] = Argument(BOUND, index.of, (depth, rank))
    inner = [renamed(factor, names) for factor in factors] if names else factors
    return Monomial(tuple(sorted(names[index] for index in indices)), tuple(sorted(inner)))


def _depth(factors: Sequence[Factor]) -> int:
    inner = [m.factors for factor in factors for part in factor.parts for m, _ in part]
    return 1 + max(map(_depth, inner), default=0)


def _ranks(
    indices: Collection[Argument], factors: Sequence[Factor], outer: Renaming, depth: int
) -> dict[Argument, int]:
    """Tell apart the indices of one variable by where they occur (colour refinement)."""
    ranks = dict.fromkeys(indices, 0)
    if len({index.of for index in indices}) == len(ranks):
        return ranks
    places: dict[Argument, list[Factor]] = {index: [] for index in indices}
    for factor in factors:
        for index in places.keys() & arguments_in(factor):
            places[index].append(factor)
    while True:
        classes: dict[tuple[str, int], list[Argument]] = {}
        for index, rank in ranks.items():
            classes.setdefault((index.of, rank), []).append(index)
        tied = [(rank, group) for (_, rank), group in sorted(classes.items()) if len(group) > 1]
        if not tied:
            return ranks
        names = {**outer, **{i: Argument(MASKED, i.of, (depth, r)) for i, r in ranks.items()}}
        before = dict(ranks)
        for rank, group in tied:
            marked = Argument(MASKED, "", (depth, 0))
            roles = [sorted(renamed(f, names | {i: marked}) for f in places[i]) for i in group]
            for index, role in zip(group, roles, strict=True):
                ranks[index] = rank + sum(other < role for other in roles)
        if ranks == before:
            rank, group = tied[0]
            ranks |= dict.fromkeys(group[1:], rank + 1)


def components(
    indices: Collection[Argument], factors: Sequence[Factor]
) -> list[tuple[list[Argument], list[Factor]]]:
    """Split a sum of products into the sums whose product it is."""
    bound = set(indices)
    uses = [[a for a in arguments_in(factor) if a in bound] if bound else [] for factor in factors]
    users: dict[Argument, list[int]] = {}
    for place, used in enumerate(uses):
        for index in used:
            users.setdefault(index, []).append(place)
    found, seen = [], set()
    for start in range(len(factors)):
        if start in seen:
            continue
        seen.add(start)
        inner, group = [], [start]
        for place in group:
            for index in uses[place]:
                if index in users:
                    inner.append(index)
                    new = [other for other in dict.fromkeys(users.pop(index)) if other not in seen]
                    seen.update(new)
                    group += new
        found.append((inner, [factors[place] for place in group]))
    return found


def blocks(monomial: Monomial) -> Counter[Monomial]:
    """The sums that a monomial is the product of, none of which splits further."""
    return Counter(closed(*component) for component in components(*monomial))


def weight(monomial: Monomial) -> tuple[int, list[tuple[int, Factor]]]:
    """An order on monomials that products respect, and that ignores the names of indices."""
    masks = {
        argument: Argument(MASKED, argument.of, (0, 0))
        for factor in monomial.factors
        for argument in arguments_in(factor)
        if argument.kind >= OPEN
    }
    shapes = [(len(f.entries) or 1, renamed(f, masks)) for f in monomial.factors]
    return sum(size for size, _ in shapes), sorted(shapes, reverse=True)


def leading(polynomial: Polynomial) -> tuple[Monomial, Coefficient, bool]:
    """The heaviest monomial, its coefficient, and whether it outweighs all the others."""
    if len(polynomial) == 1:
        return *polynomial[0], True
    *_, second, first = sorted((weight(m), m, c) for m, c in polynomial)
    return first[1], first[2], first[0] > second[0]


def is_plain(form: Polynomial) -> bool:
    """Is it non-negative on its face?"""
    return all(
        c > 0 and all(_is_plain_factor(f) or m.factors.count(f) % 2 == 0 for f in m.factors)
        for m, c in form
    )


def _is_plain_factor(factor: Factor) -> bool:
    if factor.kind in ("inverse", "max"):
        return any(map(is_plain, factor.parts))
    return factor.kind in ("joint", "exp()", *INDICATORS)


def is_above_zero(form: Polynomial) -> bool:
    return is_plain(form) and any(all(map(_is_observable, m.factors)) for m, _ in form)


def _is_observable(factor: Factor) -> bool:
    """Is it the chance of an outcome of one experiment, or one over such a chance?"""
    if factor.kind == "inverse":
        return is_above_zero(factor.parts[0])
    pairs = {pair for e in factor.entries for pair in (*e.under, (e.variable, e.value))}
    are_values = all(value.kind <= LABEL or value.of == name for name, value in pairs)
    return factor.kind == "joint" and are_values and len(dict(pairs)) == len(pairs)
