"""A polynomial in probabilities, written in the masses of response types (Balke and Pearl, 1997).

A *slot* is a variable with its parents forced, and a *cell* gives an outcome to each slot of one
group. A counterfactual factor is a sum of masses of cells, and so is 1. A polynomial with no
negative coefficient in those masses is never negative. Cells that together break an assumption on
units have no mass, and the others may give facts about the values in their coefficient.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

from symcausal.graphs.admg import Admg
from symcausal.rules.algebra import fixed
from symcausal.rules.equality import Comparison
from symcausal.rules.factors import (
    LABEL,
    Argument,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    added,
    as_number,
    closed,
    factors_in,
    minus,
    scaled,
)
from symcausal.rules.facts import FALSE, Fact
from symcausal.rules.translation import free
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Average, Constant, Relation, Symbol, Term, Variable
from symcausal.terms.walks import map_children
from symcausal.terms.worlds import random_variables

CELLS_PER_OPERATION = 4
"""A cell takes less time than a factor, and counts for less against the budget."""

Slot = tuple[str, tuple[tuple[str, Argument], ...]]
Cell = dict[Slot, tuple[Argument, ...]]
"""For each slot, which of the values named it takes. Two symbols may be the same value."""
Masses = tuple[tuple[int, ...], ...]
"""A product of masses: the numbers of some cells of each group."""


class Cells:
    def __init__(
        self,
        comparison: Comparison,
        forms: Sequence[Polynomial],
        on_units: Sequence[Term],
        needed: Sequence[Entry],
    ) -> None:
        """`needed` are the entries of the assumptions `on_units`, which the forms may lack."""
        self._comparison, self._algebra, self._on_units = comparison, comparison.algebra, on_units
        joints = [f for form in forms for monomial, _ in form for f in _joints(monomial)]
        entries = [entry for factor in joints for entry in factor.entries] + list(needed)
        self._named: dict[str, dict[Argument, None]] = {}
        values: dict[Slot, dict[Argument, None]] = {}
        for entry in entries:
            values.setdefault(entry[:2], {})[entry.value] = None
            for name, value in (*entry.under, (entry.variable, entry.value)):
                self._named.setdefault(name, {})[value] = None
        groups = self._groups(joints, list(values))
        self._group_of = {slot: number for number, group in enumerate(groups) for slot in group}
        self._cells: list[list[Cell]] = []
        for group in groups:
            outcomes = [self._outcomes(slot[0], list(values[slot])) for slot in group]
            self._algebra.spend(prod(map(len, outcomes)))
            self._cells.append([dict(zip(group, row, strict=True)) for row in product(*outcomes)])
        self._degrees = [1] * len(groups)
        for monomial, _ in (term for form in forms for term in form):
            for group, degree in Counter(map(self._group, _joints(monomial))).items():
                self._degrees[group] = max(self._degrees[group], degree)
        self._of_unit: dict[tuple[int, ...], list[Fact]] = {}
        self._of_values: dict[object, list[Fact]] = {}

    def _groups(self, joints: Sequence[Factor], slots: list[Slot]) -> list[list[Slot]]:
        """Assumptions on units need groups that are independent; otherwise smaller ones serve."""
        graph = self._algebra.graph
        if self._on_units and graph is not None:
            districts = graph.districts(graph.mask(name for name, _ in slots))
            return [[s for s in slots if graph.mask([s[0]]) & district] for district in districts]
        groups: list[list[Slot]] = []
        for factor in dict.fromkeys(joints):
            own = [entry[:2] for entry in factor.entries]
            met = [group for group in groups if any(slot in group for slot in own)]
            groups = [group for group in groups if group not in met]
            groups.append(sorted({*own, *(slot for group in met for slot in group)}))
        return groups

    def _group(self, joint: Factor) -> int:
        return self._group_of[joint.entries[0][:2]]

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
                if all(entry.value in cell[entry[:2]] for entry in factor.entries)
            ]
            for factor in (*joints, *ones)
        ]
        self._algebra.spend(prod(map(len, sums)) // CELLS_PER_OPERATION)
        return Counter(tuple(sorted(cells)) for cells in product(*sums))

    def facts(self, masses: Masses) -> list[Fact]:
        """What the assumptions on units demand, unless this product of masses is 0."""
        found = []
        for unit in product(*masses) if self._on_units else ():
            if unit not in self._of_unit:
                self._algebra.spend(len(self._on_units))
                cells = [group[number] for group, number in zip(self._cells, unit, strict=True)]
                table = {slot: taken[0] for cell in cells for slot, taken in cell.items() if taken}
                self._of_unit[unit] = list(self._demands(table))
            found += self._of_unit[unit]
        return found

    def _demands(self, table: Mapping[Slot, Argument]) -> Iterator[Fact]:
        graph = self._algebra.graph
        assert graph is not None
        for statement in self._on_units:
            symbols = [symbol for symbol in free_symbols(statement) if symbol.of]
            variables = random_variables(statement)
            for row in product(*(self._named.get(s.of or "", ()) or [free(s)] for s in symbols)):
                scope: dict[Term, Argument] = dict(zip(symbols, row, strict=True))
                values = [_solved(graph, variable, table, scope) for variable in variables]
                if all(values):
                    key = statement, row, tuple(values)
                    if key not in self._of_values:
                        scope |= {v: value for v, value in zip(variables, values) if value}  # noqa: B905
                        self._of_values[key] = self._demand(statement, scope)
                    yield from self._of_values[key]

    def _demand(self, statement: Term, known: Mapping[Term, Argument]) -> list[Fact]:
        names = {term: Symbol(f"#{number}") for number, term in enumerate(known)}

        def form(term: Term) -> Polynomial:
            return self._comparison.form(named(term), {names[t]: known[t] for t in known})

        def named(term: Term) -> Term:
            if term in names:
                return names[term]
            if isinstance(term, Average):
                return Symbol(f"#{term!r}{list(known.values())}")
            return map_children(term, named)

        truth = as_number(form(statement))
        if truth is not None or not isinstance(statement, Relation):
            return [FALSE] if truth == 0 else []
        return facts_of(statement.comparison, minus(form(statement.left), form(statement.right)))


def facts_of(comparison: str, excess: Polynomial) -> list[Fact]:
    """What a comparison says of its left side less its right. It says nothing of labels."""
    if Factor("undefined") in factors_in(excess):
        return []
    signed = scaled(excess, -1) if "<" in comparison else excess
    return [Fact(signed, comparison.replace("<", ">"))]  # type: ignore[arg-type]


def _joints(monomial: Monomial) -> list[Factor]:
    return [] if monomial.indices else [f for f in monomial.factors if f.kind == "joint"]


def _solved(
    graph: Admg, term: Term, table: Mapping[Slot, Argument], scope: Mapping[Term, Argument]
) -> Argument | None:
    """The value of a counterfactual variable in a unit, if the known slots decide it."""
    if not isinstance(term, Variable):
        return fixed(term.value) if isinstance(term, Constant) else scope.get(term)
    values = {name: _solved(graph, value, table, scope) for name, value in term.do}
    forced = graph.mask(values)
    for name in graph.named(graph.ancestors(graph.mask([term.name]), ~forced) & ~forced):
        under = tuple((p, values.get(p)) for p in graph.named(graph.parents[graph.index[name]]))
        values[name] = table.get((name, under))  # type: ignore[arg-type]
    return values[term.name]
