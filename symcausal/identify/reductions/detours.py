"""What the user adds to the diagram: a named adjustment set, independences, and binary domains."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from symcausal.errors import InputError
from symcausal.graphs.admg import Admg
from symcausal.graphs.counterfactuals import minimise
from symcausal.graphs.criteria.adjustment import back_door_problem, is_adjustment_set
from symcausal.graphs.separation import open_path
from symcausal.identify.engine.effects import Effect
from symcausal.identify.engine.events import Events, as_probability, in_one_world, names_in
from symcausal.identify.engine.factors import Event
from symcausal.identify.engine.known import Source
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.formulas.goals import Goal, Move
from symcausal.identify.formulas.writing import Scope, Writer
from symcausal.identify.reductions.chances import Chances
from symcausal.identify.reductions.independences import (
    Use,
    held_mediators,
    mediators,
    uses_of,
    weakened,
)
from symcausal.terms.arithmetic import multiply, subtract, sum_over
from symcausal.terms.nodes import Constant, Independent, Term, Variable
from symcausal.terms.walks import map_children, rewrite

MAX_DETOURS = 300
"""The most uses of assumptions and complements that are tried for one query."""

MAX_DETOUR_DEPTH = 24

Sides = tuple[Events, Events]
"""The events of a probability, and its condition."""


class Detours(Chances):
    """Tries the user's own statements on a probability that the diagram does not identify."""

    def __init__(
        self, graph: Admg, sources: Sequence[Source], writer: Writer, assume: Sequence[Term]
    ) -> None:
        super().__init__(graph, sources, writer)
        statements = (each for each in assume if isinstance(each, Independent))
        usable = [each for each in statements if self.records(*names_in(*each.given))]
        self.stated = {each: each for each in usable}
        """The statements and their plain consequences, each with the one that the user wrote."""
        for each in usable:
            for implied in weakened(map_children(each, partial(rewrite, change=self.least))):
                if self.records(*names_in(*implied.given)):
                    self.stated.setdefault(implied, each)
        self.independences = list(self.stated)
        self.underway: list[tuple[frozenset[Event], frozenset[Event]]] = []
        self.failed: set[object] = set()
        self.tried = 0

    def records(self, *names: str) -> bool:
        """Can a formula speak of these variables?"""
        return all(self.graph.nodes >> self.graph.index[name] & 1 for name in names)

    def least(self, term: Term) -> Term:
        """A recorded variable without its idle subscripts; any other term as it is."""
        if isinstance(term, Variable) and self.records(*names_in(term)):
            return found if isinstance(found := minimise(self.graph, term), Variable) else term
        return term

    def flat(self, events: Events, given: Events, scope: Scope) -> Term:
        """The diagram alone goes first, so that a result rests on no more than it must."""
        try:
            return Chances(self.graph, self.sources, self.writer).flat(events, given, scope)
        except Obstructed:
            key = frozenset(events), frozenset(given)
            if key in self.failed or key in self.underway or len(self.underway) >= MAX_DETOUR_DEPTH:
                raise
            self.underway.append(key)
            try:
                if found := self.detour(events, given, scope):
                    return found
            finally:
                self.underway.pop()
            self.failed.add(key)
            raise

    def detour(self, events: Events, given: Events, scope: Scope) -> Term | None:
        for attempt in self.attempts(events, given, scope):
            self.tried += 1
            if self.tried > MAX_DETOURS:
                break
            with suppress(Obstructed):
                return attempt()
        return None

    def attempts(self, events: Events, given: Events, scope: Scope) -> Iterator[Callable[[], Term]]:
        for use in uses_of(self.independences, events, given):
            yield partial(self.assumed, use, events, given, scope)
        least = self.minimised(events), self.minimised(given)
        released = self.released(events, given), given
        for rule, sides in ("exclusion", least), ("consistency", released):
            if self.independences and sides != (events, given):
                yield partial(self.restated, rule, (events, given), sides, scope)
        for mediator, covariates in dict.fromkeys(mediators(self.independences, events, given)):
            if self.records(mediator.name):
                yield partial(self.through, mediator, covariates, events, given, scope)
        if len(events) == 1 and events[0].do:
            for held in dict.fromkeys(held_mediators(self.independences, events[0])):
                if self.records(*held):
                    yield partial(self.composed, events[0], held, given, scope)
        domains = self.writer.vocabulary.values
        for event in reversed(() if given else events):
            domain = [Constant(value) for value in domains.get(event.name, ())]
            if len(domain) == 2 and event.value in domain:
                other = event._replace(value=domain[domain[0] == event.value])
                yield partial(self.complement, events, event, other, scope)
        if self.independences or domains:
            yield partial(super().flat, events, given, scope)

    def minimised(self, events: Events) -> Events:
        least = ((event, minimise(self.graph, event.variable)) for event in events)
        return tuple(e._replace(do=v.do) if isinstance(v, Variable) else e for e, v in least)

    def released(self, events: Events, given: Events) -> Events:
        """Y_{x, m} is Y_x where M_x is m. The first such subscript goes."""
        for place, event in enumerate(events):
            before, after = events[:place], events[place + 1 :]
            held = {(self.least(e.variable), e.value) for e in (*before, *after, *given)}
            for name, value in event.do:
                rest = tuple(pair for pair in event.do if pair[0] != name)
                if (self.least(Variable(name, rest)), value) in held:
                    return (*before, event._replace(do=rest), *after)
        return events

    def restated(self, rule: str, old: Sides, new: Sides, scope: Scope) -> Term:
        return Goal(partial(as_probability, *old), Move(rule, self.chance(*new, scope)))

    def composed(self, event: Event, held: Sequence[str], given: Events, scope: Scope) -> Term:
        """Y_x is Y_{x, m} at the value m that M_x takes."""
        evidence = {self.least(each.variable): each.value for each in given}
        values = {name: evidence.get(self.least(Variable(name, event.do))) for name in held}
        summed = [name for name in held if values[name] is None]
        indices, scope = self.writer.bind(summed, scope)
        passed = tuple(Event(n, event.do, i) for n, i in zip(summed, indices, strict=True))
        fixed = [(name, value) for name, value in values.items() if value is not None]
        do = (*event.do, *fixed, *zip(summed, indices, strict=True))
        inner = self.chance((event._replace(do=do), *passed), given, scope)
        joint = Goal(partial(as_probability, (event, *passed), given), Move("consistency", inner))
        stated = partial(as_probability, (event,), given)
        return Goal(stated, Move("total probability", sum_over(indices, joint)))

    def assumed(self, use: Use, events: Events, given: Events, scope: Scope) -> Term:
        """Condition on what the independence is given; then change what it says is irrelevant."""
        indices, scope = self.writer.bind(use.covariates, scope)
        strata = tuple(Event(n, (), i) for n, i in zip(use.covariates, indices, strict=True))
        rest = tuple(event for event in events if event not in use.events)
        changed = self.chance(use.events, (*use.given, *strata), scope)
        stated = partial(as_probability, use.events, (*rest, *given, *strata))
        goal = Goal(stated, Move("assumption", changed, self.stated[use.statement]))
        if not strata and not rest:
            return goal
        others = self.chance(rest, (*given, *strata), scope), self.chance(strata, given, scope)
        law = "total probability" if strata else "chain rule"
        expanded = sum_over(indices, multiply((goal, *others)))
        return Goal(partial(as_probability, events, given), Move(law, expanded))

    def through(
        self,
        mediator: Variable,
        covariates: Sequence[str],
        events: Events,
        given: Events,
        scope: Scope,
    ) -> Term:
        """Total probability on a variable whose own distribution an assumption may give."""
        (*values, value), scope = self.writer.bind([*covariates, mediator.name], scope)
        strata = tuple(Event(n, (), i) for n, i in zip(covariates, values, strict=True))
        passed = Event(mediator.name, mediator.do, value)
        terms = (
            self.chance(events, (passed, *given, *strata), scope),
            self.chance((passed,), (*given, *strata), scope),
            self.chance(strata, given, scope),
        )
        expanded = sum_over((*values, value), multiply(terms))
        return Goal(partial(as_probability, events, given), Move("total probability", expanded))

    def complement(self, events: Events, event: Event, other: Event, scope: Scope) -> Term:
        rest = tuple(each for each in events if each != event)
        whole, part = self.chance(rest, (), scope), self.chance((*rest, other), (), scope)
        return Goal(partial(as_probability, events, ()), Move("complement", subtract(whole, part)))


class NamedAdjustment(Detours):
    """Adjusts for the covariates that the user names, idle ones too."""

    def __init__(
        self,
        graph: Admg,
        sources: Sequence[Source],
        writer: Writer,
        assume: Sequence[Term],
        covariates: Sequence[str],
    ) -> None:
        super().__init__(graph, sources, writer, assume)
        self.covariates = covariates

    def flat(self, events: Events, given: Events, scope: Scope) -> Term:
        graph, do = self.graph, events[0].do
        if self.underway or all(Event(n, (), v) in given for e in events + given for n, v in e.do):
            return super().flat(events, given, scope)
        acted = tuple(event for event in events if event.do)
        if acted and (taken := tuple(event for event in events if not event.do)):
            parts = self.chance(acted, (*taken, *given), scope), self.chance(taken, given, scope)
            return Goal(partial(as_probability, events, given), Move("chain rule", multiply(parts)))
        treated = graph.mask(dict(do))
        evidence = graph.mask(event.name for event in given)
        affected = evidence & graph.descendants(treated) & ~treated
        worlds = {event.do for event in given if event.name not in dict(do)} - {do, ()}
        crossed = any(event.do for event in given if event.name in dict(do))
        if not in_one_world(events) or affected or worlds or crossed:
            raise InputError(
                "an adjustment set can be named only for an effect in one world, given nothing "
                "that the treatment affects"
            )
        factual = tuple(event._replace(do=()) for event in given)
        outcome = graph.mask(event.name for event in events)
        covariates = graph.mask(self.covariates) | evidence & ~treated
        if is_adjustment_set(graph, treated, outcome, covariates):
            move = self.ignorability(events, factual, graph.named(covariates), scope)
            goal: Term = Goal(partial(as_probability, events, factual), move)
        else:
            goal = self.by_assumption(events, factual, scope)
        return Goal(partial(as_probability, events, given), Move("exclusion", goal))

    def by_assumption(self, events: Events, given: Events, scope: Scope) -> Term:
        wanted = {*self.covariates} - {event.name for event in given}
        self.underway.append((frozenset(events), frozenset(given)))
        try:
            for use in uses_of(self.independences, events, given):
                if {*use.covariates} == wanted:
                    with suppress(Obstructed):
                        return self.assumed(use, events, given, scope)
        finally:
            self.underway.pop()
        raise InputError(self.why_not(events, given))

    def why_not(self, events: Events, given: Events) -> str:
        graph = self.graph
        treated, outcome = graph.mask(dict(events[0].do)), graph.mask(e.name for e in events)
        covariates = graph.mask((*self.covariates, *(e.name for e in given))) & ~treated
        back_doors, barred = back_door_problem(graph, treated, outcome)
        if bad := (covariates | graph.mask(self.covariates)) & (barred | outcome):
            why = f"`{graph.named(bad)[0]}` is on a causal path, or descends from one"
        else:
            why = f"it leaves the path {open_path(back_doors, treated, outcome, covariates)} open"
        return f"{{{', '.join(self.covariates)}}} is not an adjustment set for this effect: {why}"

    def observed(self, events: Events, given: Events, scope: Scope) -> Term:
        outcome, evidence = (self.graph.mask(e.name for e in side) for side in (events, given))
        for source in self.sources:
            recorded = not outcome & ~source.outcome and not evidence & ~source.nodes
            if recorded and not source.do and not source.given & ~evidence:
                values = {self.graph.index[e.name]: e.value for e in (*events, *given)}
                return self.writer.probability(Effect(outcome, evidence), values)
        return super().observed(events, given, scope)
