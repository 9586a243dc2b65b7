"""Probabilities, means and covariances, as the frequencies in tables give them."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from symcausal.data.counts import Counts
from symcausal.data.table import Table
from symcausal.errors import InputError, unknown_name
from symcausal.finite.reals import RealInterpreter
from symcausal.printing.text import to_text
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import multiply, subtract, takes
from symcausal.terms.binding import substitute
from symcausal.terms.elimination import Undefined
from symcausal.terms.nodes import Average, Term, Terms, Value
from symcausal.terms.semantics import Values
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import map_children
from symcausal.terms.worlds import counterfactual_form, random_variables


class _Stratum(NamedTuple):
    """The rows of a table in which `fixed` variables have their values and `others` hold."""

    counts: Counts
    fixed: tuple[tuple[str, Value], ...]
    others: Terms = ()


class Frequencies(RealInterpreter):
    """Reads each average of a formula from the table that holds it."""

    def __init__(
        self, tables: Sequence[Table], variables: Collection[str], domains: Domains
    ) -> None:
        self._tables = [Counts(table, variables, domains) for table in tables]
        self._declared = domains
        self._domains = dict(domains)
        self._forms: dict[Average, tuple[Counts, Average]] = {}
        self._indexes: dict[Any, dict[Any, list[tuple[tuple[Value, ...], Any]]]] = {}

    def over_zero(self, term: n.Ratio, numerator: Any) -> Any:
        """0/0 is a conditional on an empty stratum. Anything else over 0, or a unit's own weight,
        estimates a number that may be as large as any, and a zero beside it must not hide that.
        """
        kind = Undefined if numerator == 0 and not random_variables(term) else InputError
        raise kind(f"the formula divides by {to_text(term.denominator)}, which is 0 here")

    @property
    def exact(self) -> bool:
        return all(counts.exact for counts in self._tables)

    def domain(self, variable: str) -> Sequence[Value]:
        if variable not in self._domains:
            seen = {
                level for counts in self._holding(variable) for level in counts.levels(variable)
            }
            if not seen:
                raise InputError(
                    "the table has no rows", file=self._holding(variable)[0].table.file
                )
            self._domains[variable] = tuple(sorted(seen, key=lambda v: (isinstance(v, str), v)))
        return self._domains[variable]

    def weight(self, variable: str, value: Value) -> Any:
        """How much of the data has that value."""
        return self._total(_Stratum(self._holding(variable)[0], ((variable, value),)), (), {})

    def _holding(self, variable: str) -> list[Counts]:
        if not self._tables:
            raise InputError(f"the values of `{variable}` are needed; give a table, or `values`")
        found = [counts for counts in self._tables if variable in counts.columns]
        if not found:
            raise self._tables[0].lacks(variable)
        return found

    def average(self, term: Average, values: Values) -> Any:
        if term not in self._forms:
            self._forms[term] = self._in_one_table(term)
        counts, plain = self._forms[term]
        stratum = self._narrow(_Stratum(counts, ()), plain.given, values)
        size = self._total(stratum, (), values)
        if size == 0:
            raise Undefined(_empty(term, stratum, values), file=counts.table.file)
        size = Fraction(size)
        match plain:
            case n.Probability(events):
                return self._total(self._narrow(stratum, events, values), (), values) / size
            case n.Expectation(body):
                return self._total(stratum, ((body, 0),), values) / size
            case n.Covariance(left, right):
                sides = [(s, self._total(stratum, ((s, 0),), values) / size) for s in (left, right)]
                return self._total(stratum, tuple(sides), values) / size

    def _in_one_table(self, term: Average) -> tuple[Counts, Average]:
        """The table that holds a term, and the term as a statement about that table's rows."""
        spread = counterfactual_form(term)
        assert isinstance(spread, Average)
        used = random_variables(n.Indicator((*spread.averaged, *spread.given)))
        worlds = {frozenset(variable.do) for variable in used}
        do = sorted(next(iter(worlds), ()), key=lambda pair: pair[0])
        if len(worlds) > 1 or any(random_variables(value) for _, value in do):
            raise InputError(f"no table holds {to_text(term)}, as it spans worlds; derive it first")
        assigned = [name for name, _ in do]
        suited = [counts for counts in self._tables if sorted(counts.table.do) == assigned]
        if not suited:
            kind = f'a table with do="{", ".join(assigned)}"' if do else "a table of observations"
            flag = "--experiment" if do else "--data"
            raise InputError(f"{to_text(term)} needs {kind} ({flag})")
        needed = [*(variable.name for variable in used), *assigned]
        counts = min(suited, key=lambda each: sum(name not in each.columns for name in needed))
        for name in needed:
            if name not in counts.columns:
                raise counts.lacks(name)
        seen = map_children(spread, _factual)
        return counts, seen.replace(given=(*seen.given, *(takes(*pair) for pair in do)))

    def _narrow(self, stratum: _Stratum, events: Terms, values: Values) -> _Stratum:
        fixed, others = list(stratum.fixed), list(stratum.others)
        for event in events:
            match event:
                case n.Variable(name):
                    fixed.append((name, self.value(event, values)))
                case n.Relation(n.Variable(name), "=", right) if not random_variables(right):
                    value = self.value(right, values)
                    self._require_possible(name, value)
                    fixed.append((name, value))
                case _:
                    self._check_labels(event)
                    others.append(event)
        return _Stratum(stratum.counts, tuple(fixed), tuple(others))

    def _check_labels(self, event: Term) -> None:
        match event:
            case n.Relation(n.Variable(name), "=" | "!=", n.Constant(value)):
                self._require_possible(name, value)
            case n.Logic(_, parts):
                for part in parts:
                    self._check_labels(part)

    def _require_possible(self, variable: str, value: Value) -> None:
        """A mistyped label, or a number asked of labels, must not pass for a probability of 0."""
        domain = self.domain(variable)
        if (isinstance(value, str) or isinstance(domain[0], str)) and value not in domain:
            error = unknown_name("value", str(value), map(str, domain), owner=f"`{variable}`")
            listed = ", ".join(map(str, domain[:8]))
            raise InputError(f"{error.message} (it has {listed}; `labels` maps text to numbers)")

    def _total(
        self, stratum: _Stratum, factors: tuple[tuple[Term, Any], ...], values: Values
    ) -> Any:
        """The weighted sum, over a stratum, of the product of each `term - centre`."""
        columns = tuple((t.name, c) for t, c in factors if isinstance(t, n.Variable))
        rest = [subtract(t, n.Constant(c)) for t, c in factors if not isinstance(t, n.Variable)]
        body, event = multiply(rest), n.Indicator(stratum.others)
        varying = random_variables(n.Mul((body, event)))
        names = tuple(name for name, _ in stratum.fixed)
        key = (stratum.counts, names, varying, columns)
        if key not in self._indexes:
            index = self._indexes[key] = {}
            by = [*names, *(variable.name for variable in varying)]
            for cell, total in stratum.counts.totals(by, columns).items():
                if total:
                    index.setdefault(cell[: len(names)], []).append((cell[len(names) :], total))
        result = 0
        for cell, total in self._indexes[key].get(tuple(value for _, value in stratum.fixed), ()):
            unit = {**values, **dict(zip(varying, cell, strict=True))}
            if not stratum.others or self.value(event, unit):
                result += total * self.value(n.Mul((body,)), unit) if rest else total
        return result


def _factual(term: Term) -> Term:
    if isinstance(term, n.Variable):
        return term.replace(do=())
    return term if isinstance(term, Average) else map_children(term, _factual)


def _empty(term: Average, stratum: _Stratum, values: Values) -> str:
    known = {s: n.Constant(v) for s, v in values.items() if isinstance(s, n.Symbol)}
    events = [f"{name} = {value}" for name, value in stratum.fixed]
    events += [to_text(substitute(event, known)) for event in stratum.others]
    if not events:
        return "the table has no rows"
    return f"the data have no unit with {', '.join(events)}, so {to_text(term)} is undefined there"
