"""Finite equations as clauses, so that a SAT solver can search all units at once.

A quantity is a *column*: each value that it may take, with the literal that says that it does.
Exactly one of those literals is true. Each operation becomes a clause for each row of its table
(Tseitin, 1968), and tables are filled in by the same arithmetic that solves the model.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from pysat.solvers import Solver

from symcausal.errors import TooLarge, Undecided
from symcausal.models.running.computing import Arithmetic, Compiler, Missing, outcome
from symcausal.terms.nodes import Add, Call, Cases, Indicator, Logic, Mul, Symbol, Term, Variable
from symcausal.terms.walks import children, map_children

MAX_ROWS = 400_000
"""Rows of tables, in one search."""
MAX_PROPAGATIONS = 30_000_000
"""Steps of the solver, in one search."""

TRUE = 1
Column = dict[Any, int]

_SMALL = 64  # a term whose table has no more rows than this is not taken apart
_SLOTS = tuple(Variable(f"#{i}") for i in range(3))


class Clauses:
    def __init__(self) -> None:
        self._solver = Solver(name="glucose4", bootstrap_with=[[TRUE]])
        self._count, self._rows = TRUE, 0
        self._missing: dict[str, Missing] = {}
        self._tables: dict[tuple[Term, tuple[tuple[Any, ...], ...]], list[Any]] = {}
        self._found: list[int] = []

    def literal(self) -> int:
        self._count += 1
        return self._count

    def require(self, *literals: int) -> None:
        """At least one of them is true."""
        self._solver.add_clause(literals)

    def all(self, literals: Iterable[int]) -> int:
        parts = [each for each in literals if each != TRUE]
        if len(parts) < 2 or -TRUE in parts:
            return -TRUE if -TRUE in parts else parts[0] if parts else TRUE
        whole = self.literal()
        self.require(whole, *(-part for part in parts))
        for part in parts:
            self.require(-whole, part)
        return whole

    def any(self, literals: Iterable[int]) -> int:
        return -self.all(-each for each in literals)

    def same(self, one: Column, other: Column) -> int:
        return self.any([self.all((each, other[v])) for v, each in one.items() if v in other])

    def choice(self, values: Iterable[Any]) -> Column:
        """A new quantity that takes any one of the values."""
        values = list(values)
        if len(values) < 3:
            second = self.literal() if len(values) == 2 else -TRUE
            return dict(zip(values, (-second, second), strict=False))
        column = {value: self.literal() for value in values}
        self.require(*column.values())
        earlier = -TRUE
        for literal in column.values():
            self.require(-earlier, -literal)
            earlier = self.any((earlier, literal))
        return column

    def column(self, term: Term, known: Mapping[Term, Column]) -> Column:
        """The column of a term, from those of the variables and symbols in it."""
        if isinstance(term, Variable | Symbol):
            return known[term]
        slots: dict[Term, Variable] = {}
        plain = _with_slots(term, slots)
        if prod(len(known[slot]) for slot in slots) <= _SMALL or len(slots) == 1:
            return self._gate(plain, [known[slot] for slot in slots])
        if isinstance(term, Cases):
            rest = self.column(term.otherwise or Cases((), None), known)
            for value, event in reversed(term.branches):
                inputs = [self.column(value, known), self.column(event, known), rest]
                rest = self._gate(Cases(((_SLOTS[0], _SLOTS[1]),), _SLOTS[2]), inputs)
            return rest
        inputs = [self.column(child, known) for child in children(term)]
        if (pair := _pairwise(term)) and len(inputs) > 2:
            first, *others = inputs
            for other in others:
                first = self._gate(pair, [first, other])
            return first
        names = (Variable(f"#{i}") for i in range(len(inputs)))
        return self._gate(map_children(term, lambda _: next(names)), inputs)

    def _gate(self, term: Term, inputs: Sequence[Column]) -> Column:
        self._rows += prod(map(len, inputs))
        if self._rows > MAX_ROWS:
            raise TooLarge(f"the equations' tables pass the limit of {MAX_ROWS:,} rows")
        key = term, tuple(map(tuple, inputs))
        if key not in self._tables:
            slots = [Variable(f"#{i}") for i in range(len(inputs))]
            function = Compiler(slots, Arithmetic()).value(term)
            self._tables[key] = [self._checked(outcome(function, r)) for r in product(*inputs)]
        column = self.choice(dict.fromkeys(self._tables[key]))
        if len(column) > 1:
            rows = product(*([-each for each in source.values()] for source in inputs))
            for row, value in zip(rows, self._tables[key], strict=True):
                self.require(*row, column[value])
        return column

    def _checked(self, value: Any) -> Any:
        if isinstance(value, Missing):
            return self._missing.setdefault(value.why, value)
        if hasattr(value, "free_symbols"):
            # Two spellings of one irrational number would pass for two values.
            raise Undecided(f"the value `{value}` is not rational")
        return value

    def allows(self, assumed: Sequence[int]) -> bool:
        """Whether the literals can all be true. If so, `holds` and `value` tell how."""
        left = MAX_PROPAGATIONS - self._solver.accum_stats()["propagations"]
        self._solver.prop_budget(max(left, 1))
        # With `expect_interrupt`, the solver leaves Python's handler of Ctrl-C in place.
        found = self._solver.solve_limited(assumed, expect_interrupt=True) if left > 0 else None
        if found is None:
            raise TooLarge(f"the search passes the limit of {MAX_PROPAGATIONS:,} steps")
        if found:
            self._found = self._solver.get_model()
        return bool(found)

    def holds(self, literal: int) -> bool:
        is_true = abs(literal) <= len(self._found) and self._found[abs(literal) - 1] > 0
        return is_true == (literal > 0)

    def value(self, column: Column) -> Any:
        return next(value for value, literal in column.items() if self.holds(literal))

    def simplest(
        self, assumed: Sequence[int], choices: Iterable[Iterable[int]]
    ) -> list[int] | None:
        """The first literal of each choice in turn that can be true, if those assumed can."""
        chosen = list(assumed)
        if not self.allows(chosen):
            return None
        for choice in choices:
            chosen.append(next(c for c in choice if self.holds(c) or self.allows([*chosen, c])))
        return chosen


def _with_slots(term: Term, slots: dict[Term, Variable]) -> Term:
    if isinstance(term, Variable | Symbol):
        return slots.setdefault(term, Variable(f"#{len(slots)}"))
    return map_children(term, lambda child: _with_slots(child, slots))


def _pairwise(term: Term) -> Term | None:
    """The same operation on two arguments, if it is associative."""
    match term:
        case Add() | Mul() | Indicator():
            return type(term)(_SLOTS[:2])
        case Logic("and" | "or" as connective):
            return Logic(connective, _SLOTS[:2])
        case Call("min" | "max" | "xor" as function):
            return Call(function, _SLOTS[:2])
    return None
