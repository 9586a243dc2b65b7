"""Pairs of models in which each variable is the noisy parity of its inputs.

In such a model a district's distribution is uniform but for one bias, that of the parity of all
its members and their parents: each shared bit enters twice, and cancels only there. The hedge pair
is that of Shpitser and Pearl (2006), with noise added to make it strictly positive. A variable with
more than two values is split into an even and an odd class, and is uniform within its class.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations
from typing import Any

from symcausal.graphs.admg import Admg, members
from symcausal.identify.witnesses.blueprint import Blueprint, Mechanism, Node, Row, keys_of
from symcausal.terms.nodes import Value

BIAS = Fraction(1, 2)
"""P(no flip) - P(flip), so that each variable is flipped one time in four."""

Pair = tuple[Blueprint, Blueprint]


def inputs_of(graph: Admg, node: int) -> list[Node]:
    """A variable's parents, and the noise that it shares."""
    arcs = [sorted((node, other)) for other in members(graph.siblings[node])]
    return [*graph.named(graph.parents[node]), *((graph.names[a], graph.names[b]) for a, b in arcs)]


class Parities:
    """The parity models of one diagram. A value is odd if its place in `domains` is."""

    def __init__(self, graph: Admg, domains: Mapping[str, Sequence[Value]]) -> None:
        self._graph = graph
        self._inputs = {graph.names[i]: inputs_of(graph, i) for i in members(graph.nodes)}
        arcs = [node for inputs in self._inputs.values() for node in inputs if node not in domains]
        self._domains: dict[Node, Sequence[Value]] = {**domains, **dict.fromkeys(arcs, (0, 1))}
        mechanisms = {v: self._parity(v, inputs) for v, inputs in self._inputs.items()}
        self.model = Blueprint(self._domains, mechanisms)

    def hedge(self, district: int, inner: int) -> Pair:
        """In the second model, `inner` ignores the rest of its district.

        Each of the rest is heard by one child, so it drops out of the biased parity, and only its
        noise shows. One variable of the second model is made noisier to match.
        """
        graph, first = self._graph, self.model
        heard_by, reached = {}, inner
        while layer := graph.parents_of(reached) & district & ~reached:
            for node in members(layer):
                heard_by[graph.names[node]] = graph.named(graph.children[node] & reached)[0]
            reached |= layer
        inside, outside = graph.named(inner), set(graph.named(district & ~inner))
        for variable in graph.named(district):
            inputs = [
                node
                for node in self._inputs[variable]
                if isinstance(node, tuple)
                or (heard_by.get(node) == variable if node in outside else variable in inside)
            ]
            first = first.replacing(variable, self._parity(variable, inputs))
        second = first
        for variable in inside:
            inputs = [
                node
                for node in first.mechanisms[variable].inputs
                if outside.isdisjoint(node if isinstance(node, tuple) else (node,))
            ]
            bias = BIAS ** (1 + len(outside)) if variable == inside[-1] else BIAS
            second = second.replacing(variable, self._parity(variable, inputs, bias))
        return first, second

    def gates(self, district: int, switch: int) -> Iterator[Pair]:
        """Two children of `switch` in one district, of which one or the other is always a coin.

        No single world then shows the district's bias, and the second model reverses it.
        """
        name = self._graph.names[switch]
        for one, other in permutations(
            self._graph.named(self._graph.children[switch] & district), 2
        ):
            model = self.model.replacing(one, self._gated(one, name, 0, BIAS))
            first, second = (self._gated(other, name, 1, bias) for bias in (BIAS, -BIAS))
            yield model.replacing(other, first), model.replacing(other, second)

    def _gated(self, variable: str, switch: str, open_at: int, bias: Fraction) -> Mechanism:
        inputs, rows = self._parity(variable, self._inputs[variable], bias)
        coin, place = self._row(variable, 0, Fraction(0)), inputs.index(switch)
        is_open = {key: self._domains[switch].index(key[place]) % 2 == open_at for key in rows}
        return Mechanism(inputs, {key: row if is_open[key] else coin for key, row in rows.items()})

    def _parity(self, variable: str, inputs: Sequence[Node], bias: Fraction = BIAS) -> Mechanism:
        def parity(key: tuple[Any, ...]) -> int:
            return sum(self._domains[n].index(v) for n, v in zip(inputs, key, strict=True)) % 2

        rows = [self._row(variable, bit, bias) for bit in (0, 1)]
        keys = keys_of(inputs, self._domains)
        return Mechanism(tuple(inputs), {key: rows[parity(key)] for key in keys})

    def _row(self, variable: str, bit: int, bias: Fraction) -> Row:
        domain = self._domains[variable]
        if len(domain) == 1:
            return {domain[0]: Fraction(1)}
        classes = (domain[bit::2], (1 + bias) / 2), (domain[1 - bit :: 2], (1 - bias) / 2)
        return {value: mass / len(values) for values, mass in classes for value in values}


def recoupled(model: Blueprint, variable: str, parent: str, value: Value) -> Blueprint:
    """The same tables, with the variable's noise read backwards where `parent` takes `value`."""
    inputs, rows = model.mechanisms[variable]
    place = inputs.index(parent)
    turned = {
        k: dict(reversed([*row.items()])) if k[place] == value else row for k, row in rows.items()
    }
    return model.replacing(variable, Mechanism(inputs, turned))
