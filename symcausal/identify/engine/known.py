"""The distributions at hand."""

from collections.abc import Sequence
from typing import NamedTuple

from symcausal.graphs.admg import Admg
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import (
    Constant,
    Expectation,
    Probability,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.worlds import counterfactual_form, random_variables


class Source(NamedTuple):
    """The distribution P(outcome | given, do), known for all values of these sets of nodes."""

    outcome: int
    given: int = 0
    do: int = 0
    fixed: tuple[tuple[str, Term], ...] = ()
    """Variables at which only one value is known, as in one arm of an experiment."""

    @property
    def nodes(self) -> int:
        return self.outcome | self.given | self.do


def sources_of(graph: Admg, known: Sequence[Probability]) -> tuple[Source, ...]:
    """The known distributions that lie in one world; first those with the fewest interventions."""
    if not known:
        return (Source(graph.nodes),)
    found = [source for term in known if (source := _source(graph, term))]
    return tuple(sorted(found, key=lambda source: source.do.bit_count()))


def _source(graph: Admg, term: Probability) -> Source | None:
    form = counterfactual_form(term)
    assert isinstance(form, Probability)
    values: dict[Variable, Term] = {}
    for entry in (*form.events, *form.given):
        match entry:
            case Relation(Variable() as variable, "=", Symbol() | Constant() as value):
                values[variable] = value
            case _:
                return None
    worlds = {frozenset(variable.do) for variable in values}
    do = next(iter(values)).do
    if len(worlds) > 1 or not all(isinstance(value, Symbol | Constant) for _, value in do):
        return None
    settings = (*do, *((variable.name, value) for variable, value in values.items()))
    forced = graph.mask(name for name, _ in do)
    given = graph.mask(v.name for event in form.given for v in random_variables(event)) & ~forced
    return Source(
        graph.mask(variable.name for variable in values) & ~given & ~forced,
        given,
        forced,
        tuple(pair for pair in settings if isinstance(pair[1], Constant)),
    )


def supplies(graph: Admg, source: Source, average: Probability | Expectation) -> bool:
    """Can the average be read from the source, at the values for which that is known?"""
    asked = average.events if isinstance(average, Probability) else (average.body,)
    used = graph.mask(v.name for part in (*asked, *average.given) for v in random_variables(part))
    stated = {*asked, *average.given, *(takes(name, value) for name, value in average.do)}
    held = graph.mask(name for name, _ in source.fixed) & source.outcome
    return (
        graph.mask(name for name, _ in average.do) == source.do
        and not used & ~source.nodes
        and not held & graph.mask(v.name for e in average.given for v in random_variables(e))
        and all(takes(name, value) in stated for name, value in source.fixed)
    )
