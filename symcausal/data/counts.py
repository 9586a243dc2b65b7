"""A table read against a model: its columns are variables, and its cells are exact values."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from symcausal.data.cells import BadCell, ColumnFormat, read_cells
from symcausal.data.layout import likely_counts
from symcausal.data.sources import FrameRows
from symcausal.data.table import Table
from symcausal.errors import InputError, unknown_name
from symcausal.terms.nodes import Value
from symcausal.terms.vocabulary import Domains, as_value

Totals = dict[tuple[Value, ...], Any]

_POOLED = re.compile(r"\W*(all|overall|both|combined|pooled|everyone|total)\b", re.IGNORECASE)


class Counts:
    """Weighted totals over the rows of one table."""

    def __init__(
        self, table: Table, variables: Collection[str], domains: Domains, number: int = 1
    ) -> None:
        self.table, self._domains = table, domains
        self.name = table.file or f"table {number}"
        self.exact = True
        """Until a data frame has had to sum a continuous column in floating point."""
        self._levels: dict[str, dict[object, Value]] = {}
        with self._naming_the_file():
            self._rows = table.rows(variables)
            named = {v: self._find(v, variables) for v in (*variables, *table.do)}
            self.columns = {v: column for v, column in named.items() if column is not None}
            self.variables = frozenset(self.columns)
            self._weight = self._count_column()

    def lacks(self, variable: str) -> InputError:
        error = unknown_name("column", variable, self._unused(), owner="the table")
        error.file = self.table.file
        return error

    def levels(self, variable: str) -> list[Value]:
        """The values that a variable takes in the table."""
        with self._naming_the_file():
            return list(dict.fromkeys(self._values(variable).values()))

    def has_only(self, variable: str, value: Value) -> bool:
        """Whether the variable has a column, in which all the units have that value."""
        if variable not in self.variables or self.is_continuous(variable):
            return False
        return [cell for cell, total in self.totals([variable]).items() if total] == [(value,)]

    def is_continuous(self, variable: str) -> bool:
        return self._rows.is_continuous(self.columns[variable])

    def totals(self, by: Sequence[str], factors: Sequence[tuple[str, Any]] = ()) -> Totals:
        """For each stratum of `by`, the weighted sum of the product of each `variable - centre`."""
        for variable, _ in factors:
            if variable not in self.columns:
                raise self.lacks(variable)
        with self._naming_the_file():
            terms = [*factors, *([(self._weight, 0)] if self._weight else [])]
            fine = [(v, c) for v, c in terms if self.is_continuous(v)]
            coarse = [term for term in terms if term not in fine]
            keys = list(dict.fromkeys([*by, *(v for v, _ in coarse)]))
            readers = {v: self._values(v) for v in keys}
            self._require_numbers([v for v, _ in coarse])
            self.exact &= not fine
            summed = [(self.columns[v], float(centre)) for v, centre in fine]
            totals: Totals = {}
            for cells, total in self._rows.totals([self.columns[v] for v in keys], summed).items():
                row: dict[str, Any] = {v: readers[v][c] for v, c in zip(keys, cells, strict=True)}
                weight = Fraction(total) if fine else int(total)
                stratum = tuple([row[v] for v in by])
                product = math.prod([row[v] - centre for v, centre in coarse], start=weight)
                totals[stratum] = totals.get(stratum, 0) + product
            return totals

    def _values(self, variable: str) -> dict[object, Value]:
        if variable not in self._levels:
            name, table = self.columns[variable], self.table
            labels = table.labels_for(variable) if variable != table.count else {}
            declared = self._domains.get(variable)
            column = ColumnFormat(name, labels, declared, table.decimal, self._rows.usual_decimal)
            try:
                cells = [cell for (cell,) in self._rows.totals([name])]
                self._levels[variable] = read_cells(cells, column)
            except BadCell as error:
                raise InputError(self._rows.locate(name, error.cell) + error.message) from None
            if declared is None and table.count and variable != table.count:
                self._refuse_margin(variable)
        return self._levels[variable]

    def _refuse_margin(self, variable: str) -> None:
        """Refuse a level such as `All` that has as many units as the other levels together."""
        for cell, label in self._levels[variable].items():
            if isinstance(label, str) and _POOLED.match(label):
                totals = self.totals([variable])
                if len(totals) > 2 and math.isclose(2 * totals[label,], sum(totals.values())):
                    raise InputError(
                        f"{self._rows.locate(self.columns[variable], cell)}`{variable}` has "
                        f"{label!r}, which adds up the other rows; remove it, or declare the "
                        "variable's values"
                    )

    def _require_numbers(self, variables: Sequence[str]) -> None:
        for variable in variables:
            for value in self._values(variable).values():
                if isinstance(value, str):
                    raise InputError(
                        f"`{variable}` must hold numbers here, but has the label {value!r}; map "
                        "its labels to numbers with `labels` (--label)"
                    )

    def _find(self, name: str, others: Collection[str]) -> str | None:
        """The column of that name; or in another letter case, if no other name could claim it."""
        columns = self._rows.columns
        found = [column for column in columns if column.strip() == name]
        if not found:
            alike = [column for column in columns if column.strip().casefold() == name.casefold()]
            found = [c for c in alike if c.strip() not in others and c != self.table.count]
        if len(found) > 1:
            raise InputError(f"the table has {len(found)} columns named `{name}`")
        return found[0] if found else None

    def _unused(self) -> list[str]:
        used = set(self.columns.values())
        return [column for column in self._rows.columns if column and column not in used]

    def _count_column(self) -> str | None:
        count = self.table.count
        if count is None:
            self._refuse_unexplained_counts()
        if not count:
            return None
        if count in self.columns:
            raise InputError(f"`{count}` is a variable, so it cannot be the column of counts too")
        column = self._find(count, self.columns)
        if column is None:
            raise self.lacks(count)
        self.columns[count] = column
        if isinstance(self._rows, FrameRows) and self._rows.is_continuous(column):
            weights: Mapping[object, Any] = {None: as_value(self._rows.least(column))}
        else:
            weights = self._values(count)
        for cell, weight in weights.items():
            if isinstance(weight, str) or weight < 0:
                where = self._rows.locate(column, cell)
                raise InputError(f"{where}`{count}` has `{weight}`, but a count is 0 or more")
        return count

    def _refuse_unexplained_counts(self) -> None:
        used = list(dict.fromkeys(self.columns.values()))
        if column := likely_counts(self._rows, used, self._unused()):
            raise InputError(
                f'the column `{column}` looks like counts; if it is, say count="{column}" '
                f"(--count {column}), and if each row is one unit, say count=False (--no-count)"
            )

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.file = self.table.file
            raise
