"""Which distribution a table holds.

Rows do not say how they were sampled. The same columns may come from the population, from an
experiment, or from the units with `S = 1`, and each of these gives other probabilities. A
distribution gives its margins and their conditionals, but nothing about what it is conditional on:

>>> from symcausal import Graph
>>> sample = read_distribution("P(Y, Z | do(X), S=1)", Graph("X -> Y; Z -> S").vocabulary)
>>> sorted(sample.measured), sorted(sample.do), sample.selection
(['Y', 'Z'], ['X'], {'S': 1})
>>> sample.gives(Request(frozenset("XYS"), frozenset("X"), {"X": 0, "S": 1}))
True
>>> sample.gives(Request(frozenset("XZ"), frozenset("X"), {"X": 0}))
False
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from symcausal.errors import InputError, Place
from symcausal.graphs.counterfactuals import common_world
from symcausal.graphs.graph import Graph
from symcausal.printing.text import to_text
from symcausal.terms.events import conjuncts
from symcausal.terms.nodes import Constant, Probability, Relation, Symbol, Term, Value, Variable
from symcausal.terms.support import require_support
from symcausal.terms.vocabulary import Vocabulary
from symcausal.terms.worlds import counterfactual_form, factual, random_variables


class Request(NamedTuple):
    """What one probability or mean of a formula asks of a table."""

    variables: frozenset[str]
    do: frozenset[str]
    stratum: Mapping[str, Value]
    """The values that it forces, or is conditional on."""
    conditions: frozenset[Term] = frozenset()
    """Its other conditions, such as `Age > 40`."""


class SampledDistribution(NamedTuple):
    """`P(measured | do(do), given, conditions)`."""

    measured: frozenset[str]
    given: frozenset[str] = frozenset()
    do: frozenset[str] = frozenset()
    pinned: frozenset[tuple[str, Value]] = frozenset()
    """Those of `given` and `do` that have one value only: a selected sample, or one arm."""
    conditions: frozenset[Term] = frozenset()

    @property
    def selection(self) -> dict[str, Value]:
        return dict(sorted(self.pinned, key=lambda pair: pair[0]))

    @property
    def strata(self) -> frozenset[str]:
        """The variables whose frequencies were chosen by design, and so tell nothing."""
        return self.given | self.do

    @property
    def variables(self) -> frozenset[str]:
        return self.measured | self.strata | _names(self.conditions)

    def covers(self, request: Request) -> bool:
        """Whether it would give what is asked, if the frequencies of its strata were known."""
        return (
            request.do == self.do
            and request.variables <= self.variables
            and self.pinned <= request.stratum.items()
            and self.conditions <= request.conditions
        )

    def gives(self, request: Request) -> bool:
        return self.covers(request) and self.strata <= request.stratum.keys()

    def __str__(self) -> str:
        def listed(names: frozenset[str]) -> list[str]:
            values = {name: f"={to_text(Constant(value))}" for name, value in self.pinned}
            return [to_text(Variable(name)) + values.get(name, "") for name in sorted(names)]

        forced = [f"do({', '.join(listed(self.do))})"] if self.do else []
        after = ", ".join([*forced, *listed(self.given), *sorted(map(to_text, self.conditions))])
        return f"P({', '.join(listed(self.measured))}{' | ' * bool(after)}{after})"


def distribution_of(term: Probability, graph: Graph | None = None) -> SampledDistribution | None:
    """The distribution that a term names, or None if it spans worlds, as no table does."""
    form = counterfactual_form(term)
    assert isinstance(form, Probability)
    do = common_world(graph.full if graph else None, random_variables(*form.events, *form.given))
    if do is None:
        return None
    settings, conditions = dict(do), set()
    for event in conjuncts(map(factual, form.given)):
        match event:
            case Relation(Variable(name), "=", Symbol() | Constant() as value):
                settings.setdefault(name, value)
            case Variable(name):
                settings.setdefault(name, event)
            case _:
                conditions.add(event)
    forced = frozenset(dict(do))
    return SampledDistribution(
        _names(form.events) - frozenset(settings),
        frozenset(settings) - forced,
        forced,
        frozenset((name, v.value) for name, v in settings.items() if isinstance(v, Constant)),
        frozenset(conditions),
    )


def read_distribution(
    text: str, vocabulary: Vocabulary, graph: Graph | None = None
) -> SampledDistribution:
    """The distribution that a table's `of` names."""
    from symcausal.elaborate.reading import read_query

    term = read_query(text, vocabulary).term
    require_support([term])
    if isinstance(term, Probability) and all(map(_is_any_value, conjuncts(term.events))):
        found = distribution_of(term, graph)
        if found and found.measured:
            return found
    raise InputError(
        "`of` names a whole distribution in one world, such as P(X, Y | S=1) or P(Y | do(X))",
        Place(text, 0, len(text)),
    )


def _is_any_value(event: Term) -> bool:
    match event:
        case Variable() | Relation(Variable(), "=", Symbol()):
            return True
    return False


def _names(events: Iterable[Term]) -> frozenset[str]:
    return frozenset(variable.name for variable in random_variables(*events))
