"""To and from networkx. Marks, `pos` and `values` are attributes of the nodes."""

import math
from collections.abc import Mapping
from typing import Any

import networkx as nx

from symcausal.errors import InputError
from symcausal.formats.diagram import MARKS, Diagram
from symcausal.formats.draft import Draft, unsupported


def read_networkx(network: "nx.Graph[Any]") -> Diagram:
    if not network.is_directed():
        raise unsupported("--")
    if len(set(map(str, network))) < len(network):
        raise InputError("two nodes of the networkx graph have the same name when written as text")
    draft = Draft()
    arcs = set()
    for node, attributes in network.nodes(data=True):
        ends = [str(end) for end in network[node]]
        if attributes.get("bidirected") and len(ends) == network.degree(node) == 2:
            arcs.add(node)
            draft.join(ends[:1], "<->", ends[1:])
        else:
            _describe(draft, str(node), attributes)
    draft.marks["latent"].update(dict.fromkeys(map(str, getattr(network, "latents", ()))))  # pgmpy
    for cause, effect, attributes in network.edges(data=True):
        if cause not in arcs:
            direction = "both" if attributes.get("bidirected") else attributes.get("dir")
            arrow = {"both": "<->", "back": "<-", "none": "--"}.get(str(direction), "->")
            draft.join([str(cause)], arrow, [str(effect)])
    return draft.finish()


def _describe(draft: Draft, name: str, attributes: Mapping[str, Any]) -> None:
    def denied(value: object) -> bool:
        return not value or str(value).lower() in ("false", "no", "0")

    draft.add([name])
    for mark in MARKS:
        draft.mark(mark, name, not denied(attributes.get(mark)))
    if denied(attributes.get("observed", True)) or not denied(attributes.get("hidden")):
        draft.mark("latent", name, True)  # as DoWhy and y0 spell it
    if "values" in attributes:
        draft.values[name] = attributes["values"]
    if (position := attributes.get("pos")) is not None:
        try:
            parts = position.strip('"!').split(",") if isinstance(position, str) else position
            x, y = map(float, parts)
        except (TypeError, ValueError):
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InputError(f"the `pos` of `{name}` must be two numbers, not {position!r}")
        draft.positions[name] = x, 0 - y


def write_networkx(diagram: Diagram) -> "nx.DiGraph[str]":
    """A DAG. A bidirected edge becomes a hidden parent, marked so that it reads back as an edge."""
    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_nodes_from(diagram.variables)
    network.add_edges_from(diagram.directed)
    for mark, names in diagram.marks.items():
        network.add_nodes_from(names, **{mark: True})
    network.add_nodes_from((name, {"values": list(v)}) for name, v in diagram.values.items())
    network.add_nodes_from(
        (name, {"pos": (x, 0 - y)}) for name, (x, y) in diagram.positions.items()
    )
    for one, other in diagram.bidirected:
        cause = f"U_{one}_{other}"
        while cause in network:
            cause += "'"
        network.add_node(cause, latent=True, bidirected=True)
        network.add_edges_from([(cause, one), (cause, other)])
    return network
