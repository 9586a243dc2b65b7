"""The distributions at hand."""

from collections.abc import Sequence
from typing import NamedTuple

from symcausal.graphs.admg import Admg
from symcausal.graphs.counterfactuals import minimise
from symcausal.identify.engine.events import as_event
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import (
    Average,
    Constant,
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
    fixed: tuple[tuple[str, Constant], ...] = ()
    """Variables at which only one value is known, as in one arm of an experiment."""

    @property
    def nodes(self) -> int:
        return self.outcome | self.given | self.do


def sources_of(graph: Admg, known: Sequence[Probability]) -> tuple[Source, ...]:
    """The known distributions that lie in one world; first those with the fewest interventions."""
    if not known:
        return (Source(graph.nodes),)
    found = [source for term in known if (source := source_of(graph, term))]
    while any(chained := [_chained(source, found) for source in found]):
        found = [wider or source for wider, source in zip(chained, found, strict=True)]
    return tuple(sorted(found, key=lambda source: source.do.bit_count()))


def _chained(source: Source, others: Sequence[Source]) -> Source | None:
    """P(A | B, C) and P(B | C) give P(A, B | C)."""
    for other in others:
        freed = source.given & ~other.given
        fits = other.do == source.do and not (other.given & ~source.given or freed & ~other.outcome)
        if freed and fits and not source.fixed and not other.fixed:
            return Source(source.outcome | freed, other.given, source.do)
    return None


def pooled(sources: Sequence[Source]) -> tuple[Source, ...]:
    """The joint of all that is recorded under each intervention, which need not be known."""
    recorded: dict[int, int] = {}
    for source in sources:
        recorded[source.do] = recorded.get(source.do, 0) | source.outcome | source.given
    return tuple(Source(outcome, 0, do) for do, outcome in recorded.items())


def source_of(graph: Admg, term: Probability) -> Source | None:
    """None unless the term gives values to variables of one world."""
    form = counterfactual_form(term)
    assert isinstance(form, Probability)
    values: dict[Variable, Term] = {}
    for entry in (*form.events, *form.given):
        match entry:
            case Relation(Variable() as variable, "=", Symbol() | Constant() as value):
                values[variable] = value
            case _:
                return None
    do = tuple(dict(pair for variable in values for pair in variable.do).items())
    if not all(isinstance(value, Symbol | Constant) for _, value in do) or any(
        v.do != do and minimise(graph, v) != minimise(graph, Variable(v.name, do)) for v in values
    ):
        return None
    settings = (*do, *((variable.name, value) for variable, value in values.items()))
    forced = graph.mask(name for name, _ in do)
    given = graph.mask(v.name for event in form.given for v in random_variables(event)) & ~forced
    return Source(
        graph.mask(variable.name for variable in values) & ~given & ~forced,
        given,
        forced,
        tuple((name, value) for name, value in settings if isinstance(value, Constant)),
    )


def supplies(graph: Admg, source: Source, average: Average) -> bool:
    """Can the average be read from the source, at the values for which that is known?"""
    asked = average.events if isinstance(average, Probability) else average.fields()[:-2]
    used, given = (
        graph.mask(v.name for part in parts for v in random_variables(part))
        for parts in (asked, average.given)
    )
    stated = {*asked, *average.given, *(takes(name, value) for name, value in average.do)}
    strata = graph.mask(event.name for event in map(as_event, average.given) if event)
    held = graph.mask(name for name, _ in source.fixed) & source.outcome
    return (
        graph.mask(name for name, _ in average.do) == source.do
        and not (used | given) & ~source.nodes
        and not source.given & ~strata
        and not held & given
        and all(takes(name, value) in stated for name, value in source.fixed)
    )
