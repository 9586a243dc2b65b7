"""A polynomial in probabilities, written in the masses of response types (Balke and Pearl, 1997).

A *slot* is a variable with its parents forced, and a *cell* gives an outcome to each slot of one
group. A counterfactual factor is a sum of masses of cells, and so is 1. A polynomial with no
negative coefficient in those masses is never negative. Cells that together break an assumption on
units have no mass, and the others may give facts about the values in their coefficient.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from math import prod

from symcausal.rules.forms.algebra import Algebra
from symcausal.rules.forms.factors import (
    LABEL,
    Argument,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    Slot,
    added,
    closed,
    minus,
)
from symcausal.rules.forms.facts import Fact, facts_of
from symcausal.rules.forms.units import Units

CELLS_PER_OPERATION = 2
"""A cell takes less time than a factor, and counts for less against the budget."""

Cell = dict[Slot, tuple[Argument, ...]]
"""For each slot, which of the values named it takes. Two symbols may be the same value."""
Masses = tuple[tuple[int, ...], ...]
"""A product of masses: the numbers of some cells of each group."""


class Cells:
    def __init__(
        self,
        algebra: Algebra,
        forms: Sequence[Polynomial],
        units: Units | None,
        needed: Sequence[Entry],
    ) -> None:
        """`needed` are the entries of the assumptions on units, which the forms may lack."""
        self._algebra, self._units = algebra, units
        joints = [f for form in forms for monomial, _ in form for f in _joints(monomial)]
        entries = [entry for factor in joints for entry in factor.entries] + list(needed)
        values: dict[Slot, dict[Argument, None]] = {}
        for entry in entries:
            values.setdefault(entry.slot, {})[entry.value] = None
        groups = self._groups(joints, list(values))
        self._group_of = {slot: number for number, group in enumerate(groups) for slot in group}
        self._cells: list[list[Cell]] = []
        for group in groups:
            outcomes = [self._outcomes(slot[0], list(values[slot])) for slot in group]
            self._algebra.spend(prod(map(len, outcomes)))
            self._cells.append([dict(zip(group, row, strict=True)) for row in product(*outcomes)])
        self._degrees = [1] * len(groups)
        for monomial, _ in (term for form in forms for term in form):
            for number, degree in Counter(map(self._group, _joints(monomial))).items():
                self._degrees[number] = max(self._degrees[number], degree)

    def _groups(self, joints: Sequence[Factor], slots: list[Slot]) -> list[list[Slot]]:
        """Assumptions on units need groups that are independent; otherwise smaller ones serve."""
        graph = self._algebra.graph
        if self._units and graph is not None:
            districts = graph.districts(graph.mask(name for name, _ in slots))
            return [[s for s in slots if graph.mask([s[0]]) & district] for district in districts]
        groups: list[list[Slot]] = []
        for factor in dict.fromkeys(joints):
            own = [entry.slot for entry in factor.entries]
            met = [group for group in groups if any(slot in group for slot in own)]
            groups = [group for group in groups if group not in met]
            groups.append(sorted({*own, *(slot for group in met for slot in group)}))
        return groups

    def _group(self, joint: Factor) -> int:
        return self._group_of[joint.entries[0].slot]

    def _outcomes(self, variable: str, named: list[Argument]) -> list[tuple[Argument, ...]]:
        symbols = [value for value in named if value.kind > LABEL]
        self._algebra.spend(2 ** len(symbols))
        sets = [s for size in range(len(symbols) + 1) for s in combinations(symbols, size)]
        constants: list[tuple[Argument, ...]] = [(v,) for v in named if v.kind <= LABEL]
        domain = self._algebra.domains.get(variable)
        constants = [(value,) for value in domain] if domain else [*constants, ()]
        return [constant + each for constant in constants for each in sets]

    def expanded(self, form: Polynomial) -> dict[Masses, Polynomial]:
        """The coefficient of each product of masses. All the products have the same degrees."""
        found: dict[Masses, list[Polynomial]] = {}
        for monomial, c in form:
            joints = _joints(monomial)
            rest = closed(monomial.indices, [f for f in monomial.factors if f not in joints])
            powers = [
                self._power(group, [f for f in joints if self._group(f) == group]).items()
                for group in range(len(self._cells))
            ]
            self._algebra.spend(prod(map(len, powers)) // CELLS_PER_OPERATION)
            for choice in product(*powers):
                term = ((rest, c * prod(count for _, count in choice)),)
                found.setdefault(tuple(cells for cells, _ in choice), []).append(term)
        return {masses: total for masses, terms in found.items() if (total := added(terms))}

    def _power(self, group: int, joints: Sequence[Factor]) -> Counter[tuple[int, ...]]:
        ones = [Factor("joint")] * (self._degrees[group] - len(joints))
        sums = [
            [
                number
                for number, cell in enumerate(self._cells[group])
                if all(entry.value in cell[entry.slot] for entry in factor.entries)
            ]
            for factor in (*joints, *ones)
        ]
        self._algebra.spend(prod(map(len, sums)) // CELLS_PER_OPERATION)
        return Counter(tuple(sorted(cells)) for cells in product(*sums))

    def facts(self, masses: Masses) -> list[Fact]:
        """What must be so of the values named, unless this product of masses is 0."""
        value = self._algebra.value
        found = [
            fact
            for group, numbers in zip(self._cells, masses, strict=True)
            for number in numbers
            for taken in group[number].values()
            for other in taken[1:]
            for fact in facts_of("=", minus(value(taken[0]), value(other)))
        ]
        if self._units:
            for unit in product(*masses):
                self._algebra.spend(1)
                cells = [group[number] for group, number in zip(self._cells, unit, strict=True)]
                found += self._units.facts(
                    Entry(*slot, taken[0]) for c in cells for slot, taken in c.items() if taken
                )
        return found


def _joints(monomial: Monomial) -> list[Factor]:
    return [] if monomial.indices else [f for f in monomial.factors if f.kind == "joint"]
