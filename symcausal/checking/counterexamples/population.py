"""A small finite model with all its units listed, and the exact value of any term in it.

A set of units is an int with one bit for each. Nothing here uses the kernel's normal form, so a
counterexample does not rest on it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

from symcausal.budget import Budget
from symcausal.data.contraction import Contraction, Values
from symcausal.data.elimination import Undefined
from symcausal.errors import TooLarge
from symcausal.terms import nodes as n
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Term, Value
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import map_children
from symcausal.terms.worlds import random_variables, under

MAX_UNITS = 100_000
MAX_REMEMBERED = 1_000_000
"""Units times worlds that are kept once they are solved."""

Noise = tuple[str, ...]
"""A noise term is known by the variables that it enters."""
Row = tuple[Value, ...]
Column = dict[Any, int]
"""Each value of a random term, with the units in which it has that value."""


class Mechanism(NamedTuple):
    """`table[(*parents' values, *shared noise)][level]` is its value at a level of its noise."""

    parents: tuple[str, ...]
    shared: tuple[Noise, ...]
    table: Mapping[Row, Row]


class Population:
    def __init__(
        self,
        domains: Domains,
        mechanisms: Mapping[str, Mechanism],
        weights: Mapping[Noise, Sequence[int]],
        budget: Budget,
    ) -> None:
        """The mechanisms come in causal order, and a noise term's weights need not sum to 1."""
        self.domains, self.mechanisms, self.weights = domains, mechanisms, weights
        self.budget = budget
        self.size = prod(map(len, weights.values()))
        if self.size > MAX_UNITS:
            raise TooLarge(f"a counterexample would need over {MAX_UNITS:,} kinds of unit")
        budget.spend(1 + self.size // 100)
        self.everyone = (1 << self.size) - 1
        self.observe: Callable[[Column], object] = len
        """Is shown every column whose mean is taken."""
        self._worlds: dict[Any, dict[str, Column]] = {}
        self._contraction = Contraction(self)

    def changed(
        self,
        mechanisms: Mapping[str, Mechanism] | None = None,
        weights: Mapping[Noise, Sequence[int]] | None = None,
    ) -> "Population":
        mechanisms = {**self.mechanisms, **(mechanisms or {})}
        return Population(
            self.domains, mechanisms, {**self.weights, **(weights or {})}, self.budget
        )

    @cached_property
    def levels(self) -> dict[Noise, list[int]]:
        """The units at each level of each noise term. The first term varies fastest."""
        found, run = {}, 1
        for noise, weights in self.weights.items():
            starts = self.everyone // ((1 << run * len(weights)) - 1)
            found[noise] = [starts * ((1 << run) - 1) << run * i for i in range(len(weights))]
            run *= len(weights)
        return found

    @cached_property
    def _digits(self) -> list[int]:
        """For each binary digit, the units whose weight has it."""
        units = [1]
        for weights in self.weights.values():
            units = [weight * other for weight in weights for other in units]
        width = max(units).bit_length()
        rows = "".join([format(weight, f"0{width}b") for weight in reversed(units)])
        return [int(rows[width - 1 - digit :: width], 2) for digit in range(width)]

    def mass(self, units: int) -> int:
        return sum((units & ones).bit_count() << digit for digit, ones in enumerate(self._digits))

    def value(self, term: Term, values: Values) -> Any:
        return self._contraction.value(term, values)

    def domain(self, variable: str) -> Sequence[Value]:
        return self.domains[variable]

    def average(self, term: n.Average, values: Values) -> Any:
        self.budget.spend(1 + self.size // 5000)
        given = self._where(term.given, term.do, values, self.everyone)
        if not given:
            raise Undefined("a condition has probability 0")

        def mean(body: Term) -> Any:
            return self.total(self.column(under(body, term.do), values, given))

        match term:
            case n.Probability(events):
                total = self.total({1: self._where(events, term.do, values, given)})
            case n.Expectation(body):
                total = mean(body)
            case n.Covariance(left, right):
                total = mean(n.Mul((left, right))) - mean(left) * mean(right) / self.mass(given)
        return total / self.total({1: given})

    def total(self, column: Column) -> Any:
        if any(isinstance(value, str) for value in column):
            raise Undefined("a label has no mean")
        self.observe(column)
        return sum((value * self.mass(units) for value, units in column.items()), Fraction(0))

    def _where(self, events: n.Terms, do: n.Intervention, values: Values, units: int) -> int:
        for event in events:
            if isinstance(event, n.Variable):
                event = n.Relation(event, "=", n.Constant(values[event]))
            units = self.truth(under(event, do), values, units)
        return units

    def truth(self, event: Term, values: Values, units: int) -> int:
        match event:
            case n.Relation(n.Variable() as variable, "=", n.Constant() | n.Symbol() as value):
                is_nested = any(not isinstance(v, n.Constant | n.Symbol) for _, v in variable.do)
                column = self._solved(variable, values, units if is_nested else self.everyone)
                return column.get(_plain(value, values), 0) & units
        return sum(part for value, part in self.column(event, values, units).items() if value)

    def column(self, term: Term, values: Values, units: int) -> Column:
        if isinstance(term, n.Variable):
            return self._solved(term, values, units)
        if isinstance(term, n.Constant | n.Symbol):
            return {_plain(term, values): units}
        term = self._written_out(term)
        variables = random_variables(term)
        found: Column = {}
        for row, part in rows([self._solved(v, values, units) for v in variables], units):
            self.budget.spend(1)
            value = self.value(term, {**values, **dict(zip(variables, row, strict=True))})
            found[value] = found.get(value, 0) | part
        return found

    def _written_out(self, term: Term) -> Term:
        """Write out each sum whose index is a subscript of a random variable."""
        if isinstance(term, n.Average):
            return term
        if isinstance(term, n.Sum) and any(
            set(term.indices).intersection(free_symbols(v)) for v in random_variables(term.body)
        ):
            choices = product(*(map(n.Constant, self.domains[i.of or ""]) for i in term.indices))
            bodies = (
                substitute(term.body, dict(zip(term.indices, c, strict=True))) for c in choices
            )
            term = n.Add(tuple(bodies))
        return map_children(term, self._written_out)

    def _solved(self, variable: n.Variable, values: Values, units: int) -> Column:
        found: Column = {}
        names = [name for name, _ in variable.do]
        for row, part in rows([self.column(v, values, units) for _, v in variable.do], units):
            world = self._world(tuple(zip(names, row, strict=True)))
            if part == self.everyone:
                return world[variable.name]
            for value, some in world[variable.name].items():
                if some & part:
                    found[value] = found.get(value, 0) | some & part
        return found

    def _world(self, do: tuple[tuple[str, Value], ...]) -> dict[str, Column]:
        if do not in self._worlds:
            if any(value not in self.domains[name] for name, value in do):
                raise Undefined("a variable is forced to a value that it does not have")
            world = {name: {value: self.everyone} for name, value in do}
            for name, (parents, shared, table) in self.mechanisms.items():
                if name not in world:
                    inputs = [world[p] for p in parents]
                    inputs += [dict(enumerate(self.levels[noise])) for noise in shared]
                    own = self.levels.get((name,), [self.everyone])
                    column: Column = {}
                    world[name] = column
                    for row, units in rows(inputs, self.everyone):
                        for value, level in zip(table[row], own, strict=True):
                            column[value] = column.get(value, 0) | units & level
            if len(self._worlds) * self.size > MAX_REMEMBERED:
                self._worlds.clear()
            self._worlds[do] = world
        return self._worlds[do]

    def assignments(self, symbols: Sequence[n.Symbol]) -> Iterator[dict[n.Symbol, Value]]:
        """Those with 1, for treated or true, come first."""
        ranges = [sorted(self.domains[s.of or ""], key=lambda value: value != 1) for s in symbols]
        for row in product(*ranges):
            yield dict(zip(symbols, row, strict=True))


def rows(columns: Sequence[Column], units: int) -> list[tuple[tuple[Any, ...], int]]:
    """Each combination of values that some of the units have, with those units."""
    found: list[tuple[tuple[Any, ...], int]] = [((), units)] if units else []
    for column in columns:
        found = [
            ((*row, value), both)
            for row, part in found
            for value, some in column.items()
            if (both := part & some)
        ]
    return found


def _plain(term: n.Constant | n.Symbol, values: Values) -> Any:
    return term.value if isinstance(term, n.Constant) else values[term]
