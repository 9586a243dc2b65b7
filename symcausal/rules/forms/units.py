"""What assumptions that hold in every unit, such as monotonicity, say of a partly known unit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from symcausal.graphs.admg import Admg
from symcausal.rules.forms.algebra import fixed
from symcausal.rules.forms.factors import (
    LABEL,
    Argument,
    Entry,
    Factor,
    Polynomial,
    Slot,
    as_number,
    lone,
    minus,
)
from symcausal.rules.forms.facts import FALSE, Fact, are_compatible, facts_of
from symcausal.rules.forms.translation import Translation, free
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Average, Constant, Logic, Relation, Symbol, Term, Variable
from symcausal.terms.walks import map_children, subterms
from symcausal.terms.worlds import random_variables, under


class Units:
    def __init__(self, form: Translation, graph: Admg, stated: Sequence[Term]) -> None:
        self._form, self._algebra, self._graph = form, form.algebra, graph
        constrained = graph.mask(v.name for each in stated for v in random_variables(each))
        self._statements = [
            (statement, [s for s in free_symbols(statement) if s.of], random_variables(statement))
            for each in stated
            for statement in (each, *_in_each_stratum(graph, each, constrained))
        ]
        self._of_entries: dict[frozenset[Entry], list[Fact]] = {}
        self._of_values: dict[object, list[Fact]] = {}

    def facts(self, entries: Iterable[Entry]) -> list[Fact]:
        """What must be so of the values in the entries, if any unit has them all."""
        key = frozenset(entries)
        if key not in self._of_entries:
            self._of_entries[key] = list(self._demands(sorted(key)))
        return self._of_entries[key]

    def law(self, indices: list[Argument], factors: list[Factor]) -> Polynomial | None:
        """Entries that no unit has are never met; an entry that the others imply says nothing."""
        for place, factor in enumerate(factors):
            if factor.kind != "joint":
                continue
            if not are_compatible(self.facts(factor.entries)):
                return ()
            for entry in factor.entries:
                rest = [other for other in factor.entries if other is not entry]
                if self._is_implied(entry, rest):
                    others = map(lone, factors[:place] + factors[place + 1 :])
                    return self._algebra.total(indices, [self._algebra.joint(rest), *others])
        return None

    def _is_implied(self, entry: Entry, rest: list[Entry]) -> bool:
        domain = self._algebra.domains.get(entry.variable, ())
        return entry.value in domain and not any(
            are_compatible(self.facts([*rest, entry._replace(value=value)]))
            for value in domain
            if value != entry.value
        )

    def _demands(self, entries: Sequence[Entry]) -> Iterator[Fact]:
        table = {entry.slot: entry.value for entry in entries}
        named: dict[str | None, dict[Argument, None]] = {}
        for entry in entries:
            for name, value in (*entry.under, (entry.variable, entry.value)):
                if value.kind <= LABEL or value.of == name:
                    named.setdefault(name, {})[value] = None
        for statement, symbols, variables in self._statements:
            if not any(variable.name in named for variable in variables):
                continue
            for row in product(*(named.get(s.of) or [free(s)] for s in symbols)):
                self._algebra.spend(2 * len(variables))
                scope: dict[Term, Argument] = dict(zip(symbols, row, strict=True))
                values: dict[Term, Argument] = {
                    v: a for v in variables if (a := self._solved(v, table, scope))
                }
                if len(values) == len(variables):
                    key = statement, row, tuple(values.values())
                    if key not in self._of_values:
                        self._of_values[key] = self._demand(statement, scope | values)
                    yield from self._of_values[key]

    def _demand(self, statement: Term, known: Mapping[Term, Argument]) -> list[Fact]:
        names = {term: Symbol(f"#{number}") for number, term in enumerate(known)}

        def form(term: Term) -> Polynomial:
            return self._form(named(term), {names[t]: known[t] for t in known})

        def named(term: Term) -> Term:
            if term in names:
                return names[term]
            if isinstance(term, Average):
                return Symbol(f"#{term!r}{list(known.values())}")
            return map_children(term, named)

        if isinstance(statement, Logic) and statement.connective == "implies":
            *premises, conclusion = statement.parts
            if as_number(form(Logic("and", tuple(premises)))) == 1:
                return self._demand(conclusion, known)
        truth = as_number(form(statement))
        if truth is not None or not isinstance(statement, Relation):
            return [FALSE] if truth == 0 else []
        return facts_of(statement.comparison, minus(form(statement.left), form(statement.right)))

    def _solved(
        self, term: Term, table: Mapping[Slot, Argument], scope: Mapping[Term, Argument]
    ) -> Argument | None:
        """The value of a counterfactual variable in a unit, if the known slots decide it."""
        if not isinstance(term, Variable):
            return fixed(term.value) if isinstance(term, Constant) else scope.get(term)
        graph = self._graph
        values = {name: a for name, value in term.do if (a := self._solved(value, table, scope))}
        forced = graph.mask(name for name, _ in term.do)
        if graph.mask([term.name]) & forced:
            return values.get(term.name)
        for name in graph.named(graph.ancestors(graph.mask([term.name]), ~forced)):
            parents = graph.named(graph.parents[graph.index[name]])
            slot = name, tuple((p, values[p]) for p in parents if p in values)
            if slot in table:
                values[name] = table[slot]
        return values.get(term.name)


def _in_each_stratum(graph: Admg, statement: Term, constrained: int) -> list[Term]:
    """An assumption on one variable's responses, with its other parents forced too, if it follows.

    It does where those parents are the same in every world and independent of the variable's noise,
    since by positivity some units have any values of them; unless an assumption constrains them.
    """
    variables = random_variables(statement)
    own, forced = graph.mask([variables[0].name]), graph.mask(dict(variables[0].do))
    alike = all(
        graph.mask([v.name]) == own and graph.mask(dict(v.do)) == forced for v in variables
    ) and not any(random_variables(value) for v in variables for _, value in v.do)
    others = graph.parents_of(own) & ~forced
    averages = any(isinstance(part, Average) for part in subterms(statement))
    if averages or not alike or not others:
        return []
    if graph.ancestors(others) & (forced | constrained | graph.siblings_of(own)):
        return []
    return [under(statement, tuple((v, Symbol(f"#{v}", v)) for v in graph.named(others)))]
