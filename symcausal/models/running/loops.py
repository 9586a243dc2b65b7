"""Solve the equations of a feedback loop, over finite domains or where they are linear."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from symcausal.errors import TooLarge, Undecided
from symcausal.models.running.computing import (
    PLAIN,
    Arithmetic,
    Compiler,
    Missing,
    Row,
    normal,
    number,
    outcome,
)
from symcausal.models.structure.equations import Equations, components
from symcausal.terms.nodes import Add, Cases, Mul, Ratio, Term, Variable
from symcausal.terms.worlds import random_variables

MAX_GUESSES = 100_000
"""The joint values that may be tried for the variables that break a loop."""


class Solutions(NamedTuple):
    found: list[tuple[Any, ...]]
    endless: bool = False
    """There are infinitely many, of which `found` holds two."""

    def fault(self) -> str | None:
        """What is wrong, unless there is exactly one."""
        count = "infinitely many" if self.endless else len(self.found)
        return None if count == 1 else f"{count} solutions" if count else "no solution"


class Loop:
    """The variables `names`, to be solved together given the values of `outside`."""

    def __init__(self, model: Equations, names: Sequence[str], arithmetic: Arithmetic) -> None:
        self.names, self.arithmetic = names, arithmetic
        sources = dict.fromkeys(source for name in names for source in model.inputs[name])
        self.outside = [source for source in sources if source not in names]
        compiler = Compiler([Variable(name) for name in (*names, *self.outside)], arithmetic)
        self.functions = [compiler.value(model.equations[name]) for name in names]
        self.domains = [model.domains.get(name) for name in names]
        self.linear = not any(self.domains) and is_linear(model, names)
        if not self.linear:
            self.order, self.guessed = self._plan(model)

    def solutions(self, outside: Row) -> Solutions:
        return self._eliminate(outside) if self.linear else self._search(outside)

    def _plan(self, model: Equations) -> tuple[list[int], set[int]]:
        """Choose variables with finite domains that break every cycle, and an order to work in."""
        positions = {name: i for i, name in enumerate(self.names)}
        inputs = [[positions[p] for p in model.inputs[n] if p in positions] for n in self.names]
        guessed: set[int] = set()
        while True:
            blocks = list(
                components(range(len(inputs)), lambda i: [p for p in inputs[i] if p not in guessed])
            )
            cycles = [b for b in blocks if len(b) > 1 or b[0] in {*inputs[b[0]]} - guessed]
            if not cycles:
                return [block[0] for block in blocks], guessed
            for cycle in cycles:
                if not (finite := [i for i in cycle if self.domains[i]]):
                    listed = ", ".join(self.names[i] for i in cycle)
                    raise Undecided(
                        f"the feedback among {listed} is neither linear nor finite; if these take "
                        f"few values, declare them, as in `{self.names[cycle[0]]} in {{0, 1}}`"
                    )
                guessed.add(max(finite, key=lambda i: sum(i in inputs[j] for j in cycle)))
            if prod(len(self.domains[i] or ()) for i in guessed) > MAX_GUESSES:
                raise TooLarge(f"solving the feedback passes the limit of {MAX_GUESSES:,} guesses")

    def _search(self, outside: Row) -> Solutions:
        rows: list[list[Any]] = [[None] * len(self.names) + list(outside)]
        for i in sorted(self.guessed):
            rows = [[*row[:i], v, *row[i + 1 :]] for row in rows for v in self.domains[i] or ()]
        return Solutions([tuple(row[: len(self.names)]) for row in rows if self._completes(row)])

    def _completes(self, row: list[Any]) -> bool:
        """Fill in the variables that were not guessed. Do the guesses then come out as made?"""
        holds = self.arithmetic.holds
        for i in self.order:
            if isinstance(value := outcome(self.functions[i], row), Missing):
                return False
            allowed = [row[i]] if i in self.guessed else self.domains[i]
            if allowed and not any(holds(value, "=", each) for each in allowed):
                return False
            row[i] = row[i] if i in self.guessed else value
        return True

    def _eliminate(self, outside: Row) -> Solutions:
        """Gauss-Jordan elimination on `(I - B) v = c`, where the equations are `v = B v + c`."""
        size, holds = len(self.names), self.arithmetic.holds
        points = [[int(i == j) for j in range(size)] + list(outside) for i in range(size + 1)]
        rows = []
        for i, function in enumerate(self.functions):
            *values, c = (normal(number(outcome(function, point))) for point in points)
            rows.append([*(normal(int(i == j) - v + c) for j, v in enumerate(values)), c])
        solved: dict[int, list[Any]] = {}
        for j in range(size):
            rows.sort(key=lambda row: type(row[j]) not in PLAIN)  # a number needs no cases
            pivot = next((row for row in rows if holds(row[j], "!=", 0)), None)
            if pivot is not None:
                rows.remove(pivot)
                scale = Fraction(1) / pivot[j]
                pivot = [normal(entry * scale) for entry in pivot]
                for row in (*rows, *solved.values()):
                    row[:] = [normal(a - row[j] * b) for a, b in zip(row, pivot, strict=True)]
                solved[j] = pivot
        if any(holds(row[-1], "!=", 0) for row in rows):
            return Solutions([])
        free = [j for j in range(size) if j not in solved]
        found = [
            tuple(
                normal(solved[j][-1] - t * sum(solved[j][k] for k in free)) if j in solved else t
                for j in range(size)
            )
            for t in ((0, 1) if free else (0,))
        ]
        return Solutions(found, endless=bool(free))


def is_linear(model: Equations, names: Collection[str]) -> bool:
    """Are the equations of these variables linear in these variables, whatever else is in them?"""
    return all(degree(model.equations[name], names) <= 1 for name in names)


def degree(term: Term, names: Collection[str]) -> int:
    """0 or 1; or more, for a term that is not linear."""
    match term:
        case Variable(name):
            return int(name in names)
        case Add(terms):
            return max(degree(each, names) for each in terms)
        case Mul(factors):
            return sum(degree(each, names) for each in factors)
        case Ratio(numerator, denominator):
            return degree(numerator, names) + 2 * degree(denominator, names)
        case Cases(branches, Term() as otherwise):
            degrees = (degree(value, names) + 2 * degree(e, names) for value, e in branches)
            return max(degree(otherwise, names), *degrees)
    return 2 * any(variable.name in names for variable in random_variables(term))
