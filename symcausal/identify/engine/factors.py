"""The counterfactual-factor form of a probability (Correa, Lee and Bareinboim, 2021).

A conjunction of counterfactual events is a sum, over the values of their ancestors, of conjunctions
of *responses* `V_{pa} = v`. Responses in different districts share no noise, so their probabilities
multiply. A district that gives each variable one value has the probability Q[district] of Tian;
one that gives some variable two values is seen in no experiment.

Values are compared as they are written. The form is right for all values of the symbols, equal ones
too, since two responses that happen to coincide lie in one district.

>>> from symcausal.terms.nodes import Constant
>>> graph, zero, one = Admg.build("XY", [("X", "Y")], []), Constant(0), Constant(1)
>>> helped = [Event("Y", (("X", zero),), zero), Event("Y", (("X", one),), one)]
>>> graph.names[FactorForm(graph, helped).conflict().node]
'X'
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from symcausal.graphs.admg import Admg, members
from symcausal.terms.nodes import Intervention, Relation, Term, Variable


class Event(NamedTuple):
    """`name`, in the world where `do` is forced, takes `value`. No value is random."""

    name: str
    do: Intervention
    value: Term

    @property
    def variable(self) -> Variable:
        return Variable(self.name, self.do)

    @property
    def relation(self) -> Relation:
        return Relation(self.variable, "=", self.value)


class Response:
    """A variable with a value for each parent. Where no event fixes it, `value` is itself."""

    __slots__ = ("do", "node", "parents", "value")

    def __init__(self, node: int, parents: "Values", do: Intervention) -> None:
        self.node = node
        self.parents = parents
        self.do = do
        """The first of the worlds in which the variable is this response."""
        self.value: Term | Response = self

    def variable(self, graph: Admg) -> Variable:
        """The variable in that world, with just the subscripts that reach it."""
        free = ~graph.mask(dict(self.do))
        reached = graph.parents_of(graph.ancestors(graph.bits[self.node], within=free))
        do = tuple(pair for pair in self.do if graph.mask([pair[0]]) & reached)
        return Variable(graph.names[self.node], do)


Values = dict[int, Term | Response]


class Repeat(NamedTuple):
    """An event about a quantity whose value is fixed already, by a subscript or another event."""

    event: Event
    value: Term


class Conflict(NamedTuple):
    """Two responses of one district that need different values of `node`."""

    node: int
    first: Response
    second: Response


class FactorForm:
    """The responses on which some events depend, with those that must be equal merged.

    The `open` events only bring in their variables, as if their values were summed over.
    """

    def __init__(self, graph: Admg, events: Sequence[Event], open: Sequence[Event] = ()) -> None:
        self.graph = graph
        self.responses: dict[int, list[Response]] = {}
        """By node, in causal order."""
        self.repeats: list[Repeat] = []
        self.nodes = 0
        self._worlds = _worlds(graph, (*events, *open))
        stated: dict[int, list[Event]] = {}
        for event in dict.fromkeys(events):
            stated.setdefault(graph.index[event.name], []).append(event)
        for world in self._worlds.values():
            self.nodes |= world.needed
        for node in members(self.nodes | graph.mask(event.name for event in events)):
            self._add(node, stated.get(node, ()))
        for event in open:
            held = self._worlds[event.do].values[graph.index[event.name]]
            if isinstance(held, Term):
                self.repeats.append(Repeat(event, held))

    def _add(self, node: int, events: Iterable[Event]) -> None:
        parents, bit = members(self.graph.parents[node]), self.graph.bits[node]
        worlds = [world for world in self._worlds.values() if world.needed & bit]
        merged: dict[tuple[Term | Response, ...], Response] = {}
        for world in worlds:
            key = tuple([world.values[parent] for parent in parents])
            if key not in merged:
                merged[key] = Response(node, dict(zip(parents, key, strict=True)), world.do)
            world.responses[node] = merged[key]
        for event in events:
            world = self._worlds[event.do]
            held = world.responses[node].value if node in world.responses else world.values[node]
            if isinstance(held, Response):
                held.value = event.value
            else:
                self.repeats.append(Repeat(event, held))
        for world in worlds:
            world.values[node] = world.responses[node].value
        if merged:
            self.responses[node] = list(merged.values())

    def within(self, nodes: int) -> list[Response]:
        return [response for node in members(nodes) for response in self.responses[node]]

    def values(self, nodes: int) -> Values | Conflict:
        """The one value that the responses of `nodes` give to each of them and to each parent."""
        values: Values = {}
        owners: dict[int, Response] = {}
        for response in self.within(nodes):
            for node, value in (*response.parents.items(), (response.node, response.value)):
                if node not in values:
                    values[node], owners[node] = value, response
                elif values[node] is not value and values[node] != value:
                    return Conflict(node, owners[node], response)
        return values

    def conflict(self) -> Conflict | None:
        """Two responses of one district that give a node different values, if there are any."""
        for district in self.graph.districts(self.nodes):
            if district.bit_count() > 1 or len(self.responses[district.bit_length() - 1]) > 1:
                found = self.values(district)
                if isinstance(found, Conflict):
                    return found
        return None

    def component(self, nodes: int) -> int:
        """The nodes joined to `nodes` by shared noise, or by a parent that is summed over."""
        ties, bits = self.graph.siblings.copy(), self.graph.bits
        for response in self.within(self.nodes):
            for parent, value in response.parents.items():
                if isinstance(value, Response):
                    ties[response.node] |= bits[parent]
                    ties[parent] |= bits[response.node]
        return self.graph.reach(ties, nodes, self.nodes)

    def cut(self, event: Event, nodes: int) -> Event:
        """The event, with subscripts for its inputs among `nodes` that other events fix."""
        graph, world = self.graph, self._worlds[event.do]
        own = graph.bits[graph.index[event.name]]
        fixed = {
            node: value
            for node in members(nodes & world.needed & ~own)
            if isinstance(value := world.values[node], Term)
        }
        passable = world.needed & ~sum(graph.bits[node] for node in fixed)
        reached = graph.parents_of(graph.ancestors(own, within=passable))
        added = [(graph.names[node], fixed[node]) for node in members(reached) if node in fixed]
        return event._replace(do=(*event.do, *added))

    def factor(self, district: int, indices: Mapping[Response, Term]) -> tuple[Relation, ...]:
        """The events `V_{pa} = v` of a district, with `indices` for the values summed over."""

        def written(value: Term | Response) -> Term:
            return indices[value] if isinstance(value, Response) else value

        names = self.graph.names
        return tuple(
            Event(
                names[response.node],
                tuple((names[node], written(value)) for node, value in response.parents.items()),
                written(response.value),
            ).relation
            for response in self.within(district)
        )

    def summed(self) -> list[Response]:
        """The responses that no event fixes, in causal order."""
        return [r for responses in self.responses.values() for r in responses if r.value is r]


class _Submodel(NamedTuple):
    do: Intervention
    needed: int
    values: Values
    responses: dict[int, Response]


def _worlds(graph: Admg, events: Sequence[Event]) -> dict[Intervention, _Submodel]:
    asked: dict[Intervention, list[str]] = {}
    for event in events:
        asked.setdefault(event.do, []).append(event.name)
    worlds = {}
    for do, names in asked.items():
        free = ~graph.mask(name for name, _ in do)
        needed = graph.ancestors(graph.mask(names) & free, within=free)
        worlds[do] = _Submodel(do, needed, {graph.index[name]: value for name, value in do}, {})
    return worlds
