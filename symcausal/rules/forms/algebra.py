"""Arithmetic in the normal form. Each simplification below is one law of probability.

- A joint probability factors over the districts of the diagram, if there is one.
- One variable in one world has one value.
- A sum over a value that an indicator fixes is a substitution.
- A sum over a value that occurs only as the value of an entry removes the entry.
- A sum that stands in both numerator and denominator cancels. This assumes positivity.
- Where domains are declared, a sum is written out, and the chance of the first value is what the
  other values leave.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from itertools import count, product
from math import prod

from symcausal.budget import Budget
from symcausal.graphs.admg import Admg
from symcausal.rules.forms.factors import (
    BOUND,
    INDICATORS,
    LABEL,
    NUMBER,
    OPEN,
    REAL,
    Argument,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    Renaming,
    added,
    arguments_in,
    as_number,
    blocks,
    closed,
    components,
    constant,
    is_above_zero,
    leading,
    lone,
    minus,
    renamed,
    renamed_entry,
    scaled,
)
from symcausal.terms.nodes import Value
from symcausal.terms.vocabulary import Domains

MAX_EXPONENT = 64
MAX_REWRITES = 40
"""Rewrites by laws, one within another. Assumed equations may send them round in a circle."""

ONE = constant(1)
UNDEFINED = Factor("undefined")

Law = Callable[[list[Argument], list[Factor]], Polynomial | None]
"""Rewrites a sum of products by an assumption, where that applies."""


def fixed(value: Value) -> Argument:
    return Argument(LABEL if isinstance(value, str) else NUMBER, "", value)


class Algebra:
    """The normal form for the models of one diagram; with no diagram, for all distributions."""

    def __init__(self, graph: Admg | None, domains: Domains, budget: Budget) -> None:
        self.graph, self.spend = graph, budget.spend
        self.domains = {name: tuple(map(fixed, values)) for name, values in domains.items()}
        self.listed: Collection[str] = ()
        """The declared variables whose sums `put` writes out."""
        self.complements = False
        self.laws: Sequence[Law] = ()
        self.has_positivity = False
        """Whether each outcome of each experiment is known to have a positive chance."""
        self.has_divided_by_zero = False
        self._serial = count()
        self._depth = 0

    def index(self, variable: str) -> Argument:
        return Argument(OPEN, variable, next(self._serial))

    def opened(self, monomial: Monomial) -> tuple[list[Argument], list[Factor]]:
        """A monomial's indices and factors, under names that nothing else has."""
        if not monomial.indices:
            return [], list(monomial.factors)
        names = {index: self.index(index.of) for index in monomial.indices}
        return list(names.values()), [renamed(factor, names) for factor in monomial.factors]

    def total(self, indices: Iterable[Argument], polynomials: Sequence[Polynomial]) -> Polynomial:
        """The sum, over open indices, of a product."""
        indices = list(indices)
        self.spend(prod(map(len, polynomials)) * len(polynomials))
        found = []
        for choice in product(*polynomials):
            bound, factors = indices.copy(), []
            for monomial, _ in choice:
                inner, more = self.opened(monomial)
                bound += inner
                factors += more
            self.spend(len(factors))
            found.append(scaled(self._simplified(bound, factors), prod(c for _, c in choice)))
        return found[0] if len(found) == 1 else added(found)

    def times(self, *polynomials: Polynomial) -> Polynomial:
        others = [polynomial for polynomial in polynomials if polynomial != ONE] or [ONE]
        return others[0] if len(others) == 1 else self.total((), others)

    def put(self, polynomial: Polynomial, names: Renaming) -> Polynomial:
        """Substitute for arguments, and simplify afresh."""
        found = []
        for monomial, c in polynomial:
            parts = components(*monomial) if self.listed else [monomial[:]]
            put = [self._put_in(indices, factors, names) for indices, factors in parts]
            found.append(scaled(self.times(*put), c))
        return added(found)

    def _put_in(
        self, indices: Sequence[Argument], factors: Sequence[Factor], names: Renaming
    ) -> Polynomial:
        listed = [index for index in indices if index.of in self.listed]
        others = {index: self.index(index.of) for index in indices if index.of not in self.listed}
        self.spend(prod(len(self.domains[index.of]) for index in listed))
        found = []
        for values in product(*(self.domains[index.of] for index in listed)):
            inner = {**names, **others, **dict(zip(listed, values, strict=True))}
            found.append(self.total(others.values(), [self.rebuilt(f, inner) for f in factors]))
        return added(found)

    def rebuilt(self, factor: Factor, names: Renaming) -> Polynomial:
        entries = [renamed_entry(entry, names) for entry in factor.entries]
        arguments = [names.get(argument, argument) for argument in factor.arguments]
        parts = [self.put(part, names) for part in factor.parts]
        match factor.kind:
            case "joint":
                return self.joint(entries)
            case "event":
                return lone(Factor("event", tuple(entries)))
            case "value":
                return self.value(*arguments)
            case "equal":
                return self.equal(*arguments)
            case "zero":
                return self.zero(*parts)
            case "positive":
                return self.positive(*parts)
            case "inverse":
                return self.inverse(*parts)
            case "max":
                return self.maximum(parts)
        return self.function(factor.kind, parts)

    def function(self, kind: str, parts: Sequence[Polynomial]) -> Polynomial:
        """`exp` turns a sum into a product, and `log`, of an absolute value, does the reverse."""
        if kind == "power()":
            base, exponent = map(as_number, parts)
            if base and exponent is not None and exponent in range(-MAX_EXPONENT, MAX_EXPONENT + 1):
                return constant(Fraction(base) ** int(exponent))
        if kind == "exp()":
            return self.times(*(self._exponential(*term) for term in parts[0]))
        if kind != "log()" or len(parts) > 1 or not (cleared := self.cleared(parts[0]))[0]:
            return lone(Factor(kind, parts=tuple(parts)))
        common, rest = self.content(cleared[0])
        _, c, _ = leading(rest)
        above = [((block, 1),) for block in common.elements()]
        size = constant(c if c > 0 else -c)
        logs = [
            scaled(lone(Factor(kind, parts=(part,))), sign)
            for group, sign in (
                ([*above, scaled(rest, 1 / Fraction(c)), size], 1),
                (cleared[1], -1),
            )
            for part in group
            if part != ONE
        ]
        return added(logs)

    def _exponential(self, monomial: Monomial, c: int | Fraction) -> Polynomial:
        one = lone(Factor("exp()", parts=(((monomial, c if c > 0 else -c),),)))
        return one if c > 0 else self.inverse(one)

    def joint(self, entries: Iterable[Entry]) -> Polynomial:
        """The probability of entries. On a diagram, each must force just its variable's parents."""
        distinct, equalities = self._merged(entries)
        if not all(self._allows(entry.variable, entry.value) for entry in distinct):
            return ()
        factors = self._by_district(distinct)
        if not equalities and not self.complements:
            return ((closed((), factors), 1),)
        return self.times(*map(self._complemented, factors), *equalities)

    def _merged(self, entries: Iterable[Entry]) -> tuple[list[Entry], list[Polynomial]]:
        slots: dict[object, list[Entry]] = {}
        for entry in entries:
            slots.setdefault(entry.slot, []).append(entry)
        equalities = [self.equal(e[0].value, each.value) for e in slots.values() for each in e[1:]]
        return [first for first, *_ in slots.values()], equalities

    def _allows(self, variable: str, value: Argument) -> bool:
        return value.kind > LABEL or value in self.domains.get(variable, (value,))

    def _by_district(self, entries: Sequence[Entry]) -> list[Factor]:
        if self.graph is None or len(entries) < 2:
            return [Factor("joint", tuple(sorted(entries)))] if entries else []
        groups: dict[str, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(entry.variable, []).append(entry)
        return [
            Factor("joint", tuple(sorted(e for v in self.graph.named(district) for e in groups[v])))
            for district in self.graph.districts(self.graph.mask(groups))
        ]

    def _complemented(self, factor: Factor) -> Polynomial:
        for entry in factor.entries if self.complements else ():
            if entry.variable in self.listed and entry.value == self.domains[entry.variable][0]:
                rest = [other for other in factor.entries if other is not entry]
                others = self.domains[entry.variable][1:]
                taken = added(self.joint([*rest, entry._replace(value=v)]) for v in others)
                return minus(self.joint(rest), taken)
        return lone(factor)

    def value(self, argument: Argument) -> Polynomial:
        if argument.kind == NUMBER:
            return constant(argument.key)
        return lone(UNDEFINED if argument.kind == LABEL else Factor("value", (), (argument,)))

    def equal(self, one: Argument, other: Argument) -> Polynomial:
        one, other = sorted((one, other))
        if one == other:
            return ONE
        if other.kind <= LABEL or not self._allows(other.of, one):
            return ()
        return lone(Factor("equal", (), (one, other)))

    def zero(self, part: Polynomial) -> Polynomial:
        if (number := as_number(part)) is not None:
            return constant(int(number == 0))
        if self.has_positivity and is_above_zero(part):
            return ()
        monomial, c, _ = leading(part)
        part = scaled(part, 1 / Fraction(c))
        first = ((monomial, 1),)
        one, other = as_argument(first), as_argument(minus(first, part))
        if one and other:
            return self.equal(one, other)
        return lone(renamed(Factor("zero", parts=(part,)), {}))

    def positive(self, part: Polynomial) -> Polynomial:
        if (number := as_number(part)) is not None:
            return constant(int(number > 0))
        if self.has_positivity and is_above_zero(part):
            return ONE
        _, lead, strictly = leading(part)
        c = lead if strictly or lead > 0 else -lead
        above = lone(Factor("positive", parts=(scaled(part, 1 / Fraction(c)),)))
        return above if c > 0 else minus(ONE, added((above, self.zero(part))))

    def maximum(self, parts: Sequence[Polynomial]) -> Polynomial:
        numbers = [number for part in parts if (number := as_number(part)) is not None]
        kept = {part for part in parts if as_number(part) is None}
        if numbers:
            kept.add(constant(max(numbers)))
        return kept.pop() if len(kept) == 1 else lone(Factor("max", parts=tuple(sorted(kept))))

    def inverse(self, polynomial: Polynomial) -> Polynomial:
        """One over a polynomial, wherever that is defined; so an indicator in it is 1."""
        numerator, denominators = self.cleared(polynomial)
        if not numerator:
            self.has_divided_by_zero = True
            return lone(UNDEFINED)
        common, rest = self.content(numerator)
        _, c, _ = leading(rest)
        divisors: list[Polynomial] = [
            ((block, 1),)
            for block in common.elements()
            if block.indices or block.factors[0].kind not in INDICATORS
        ]
        if len(rest) > 1:
            divisors.append(scaled(rest, 1 / Fraction(c)))
        inverses = [lone(Factor("inverse", parts=(divisor,))) for divisor in divisors]
        return scaled(self.times(*denominators, *inverses), 1 if c == 1 else 1 / Fraction(c))

    def content(self, polynomial: Polynomial) -> tuple[Counter[Monomial], Polynomial]:
        """The sums that divide every monomial, and the quotient."""
        split = [blocks(monomial) for monomial, _ in polynomial]
        common = split[0]
        for each in split[1:]:
            common = common & each
        if not common:
            return common, polynomial
        return common, added(
            scaled(self.times(*(((block, 1),) for block in (each - common).elements())), c)
            for each, (_, c) in zip(split, polynomial, strict=True)
        )

    def cleared(self, polynomial: Polynomial) -> tuple[Polynomial, list[Polynomial]]:
        """A numerator, and the factors of a common denominator of all that no sum holds."""
        split = []
        common: Counter[Factor] = Counter()
        for (indices, factors), c in polynomial:
            bound = set(indices)
            outside = Counter(
                f for f in factors if f.kind == "inverse" and bound.isdisjoint(arguments_in(f))
            )
            split.append((indices, [f for f in factors if f not in outside], c, outside))
            common |= outside
        if not common:
            return polynomial, []
        numerator = added(
            self.times(((closed(indices, rest), c),), *(f.parts[0] for f in missing.elements()))
            for indices, rest, c, outside in split
            for missing in [common - outside]
        )
        return numerator, [factor.parts[0] for factor in common.elements()]

    def _simplified(self, indices: list[Argument], factors: list[Factor]) -> Polynomial:
        events = [factor.entries[0] for factor in factors if factor.kind == "event"]
        distinct, equalities = self._merged(events) if len(events) > 1 else (events, [])
        if equalities:
            kept = [factor for factor in factors if factor.kind != "event"]
            kept += [Factor("event", (entry,)) for entry in distinct]
            return self.total(indices, [*map(lone, kept), *equalities])
        if (solved := self._solved(indices, factors)) is not None:
            return solved
        if indices:
            indices, factors = self._marginalised(indices, factors)
        if (rewritten := self._rewritten(indices, factors)) is not None:
            return rewritten
        used = {a for factor in factors for a in arguments_in(factor)} if indices else set()
        idle = [index.of for index in indices if index not in used]
        sizes = [Factor(f"size of {name}") for name in idle if name not in self.domains]
        repeats = prod(len(self.domains[name]) for name in idle if name in self.domains)
        return ((closed([i for i in indices if i in used], factors + sizes), repeats),)

    def _rewritten(self, indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        if self._depth == MAX_REWRITES:
            return None
        self._depth += 1
        try:
            for law in (self._cancelled, *self.laws):
                if (rewritten := law(indices, factors)) is not None:
                    return rewritten
            return None
        finally:
            self._depth -= 1

    def _solved(self, indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        """Use the indicators of equality, if any of them changes something."""
        equalities = [factor for factor in factors if factor.kind == "equal"]
        if not equalities:
            return None
        # An entry's probability is 0 outside its variable's domain, so its index may be given a
        # value from anywhere. Any other index needs a constant, or a value of its own variable.
        anchored = {e.value for f in factors for e in f.entries if e.value.of == e.variable}
        bound, names, touched = set(indices), {}, set[Argument]()
        for factor in equalities:
            for index, value in (factor.arguments[::-1], factor.arguments):
                fits = value.kind <= LABEL or value.of == index.of or index in anchored
                fits = fits or (index.of == REAL and value not in bound & anchored)
                if index in bound and fits and index not in touched and value not in names:
                    names[index] = value
                    touched.update((index, value))
        if names:
            return self.total([i for i in indices if i not in names], self._with(factors, names))
        for place, factor in enumerate(factors):
            if factor.kind == "equal":
                value, replaced = factor.arguments
                rest = factors[:place] + factors[place + 1 :]
                if any(replaced in arguments_in(other) for other in rest):
                    return self.total(indices, [lone(factor), *self._with(rest, {replaced: value})])
        return None

    def _with(self, factors: Sequence[Factor], names: Renaming) -> list[Polynomial]:
        return [
            lone(f) if names.keys().isdisjoint(arguments_in(f)) else self.rebuilt(f, names)
            for f in factors
        ]

    def _marginalised(
        self, indices: list[Argument], factors: list[Factor]
    ) -> tuple[list[Argument], list[Factor]]:
        uses = Counter(argument for factor in factors for argument in arguments_in(factor))
        bound = set(indices)
        owners = {
            entry.value: entry
            for factor in factors
            for entry in factor.entries
            if entry.value in bound and entry.value.of == entry.variable
        }
        leaves = [index for index in owners if uses[index] == 1]
        for leaf in leaves:
            for _, forced in owners[leaf].under:
                uses[forced] -= 1
                if uses[forced] == 1 and forced in owners:
                    leaves.append(forced)
        gone, kept = set(leaves), []
        for factor in factors:
            left = [entry for entry in factor.entries if entry.value not in gone]
            kept += [factor] if len(left) == len(factor.entries) else self._by_district(left)
        return [index for index in indices if index not in gone], kept

    def _cancelled(self, indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        """Divide by the denominators: L/(L + R) is 1 - R/(L + R), where L leads."""
        remainders = []
        for inverse in [factor for factor in factors if factor.kind == "inverse"]:
            if inverse not in factors:
                continue
            lead, c, strictly = leading(inverse.parts[0])
            rest = factors.copy()
            rest.remove(inverse)
            quotient = _divided(indices, rest, lead) if strictly else None
            if quotient is not None:
                indices, factors = quotient
                others = minus(inverse.parts[0], ((lead, c),))
                remainder = minus(ONE, self.times(others, lone(inverse))) if others else ONE
                remainders.append(scaled(remainder, 1 if c == 1 else 1 / Fraction(c)))
        return self.total(indices, [*map(lone, factors), *remainders]) if remainders else None


def _divided(
    indices: list[Argument], factors: list[Factor], divisor: Monomial
) -> tuple[list[Argument], list[Factor]] | None:
    """What is left of a sum of products without the divisor, if that is among its factors."""
    if not divisor.indices:
        left = factors.copy()
        for factor in divisor.factors:
            if factor not in left:
                return None
            left.remove(factor)
        return indices, left
    held = {a for factor in divisor.factors for a in arguments_in(factor) if a.kind != BOUND}
    wanted = blocks(divisor)
    sizes = {(len(block.indices), len(block.factors)) for block in wanted}
    gone, left = set(), []
    for inner, group in components([index for index in indices if index not in held], factors):
        if (len(inner), len(group)) in sizes and wanted[block := closed(inner, group)]:
            wanted[block] -= 1
            gone.update(inner)
        else:
            left += group
    return None if wanted.total() else ([index for index in indices if index not in gone], left)


def as_argument(polynomial: Polynomial) -> Argument | None:
    """The one value that a polynomial is, if it is no more than that."""
    if (number := as_number(polynomial)) is not None:
        return fixed(number)
    match polynomial:
        case ((Monomial((), (Factor("value", _, (argument,)),)), 1),):
            return argument
    return None
