"""Diagrams from the textbooks."""

from itertools import pairwise

import symcausal as sc

BACK_DOOR = "Z -> X -> Y; Z -> Y"
FRONT_DOOR = "X -> M -> Y; X <-> Y"
NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"
BOW = "X -> Y; X <-> Y"
MEDIATION = "C -> X -> M -> Y; X -> Y; C -> M; C -> Y"
SEQUENCE = "A0 -> L -> A1 -> Y; A0 -> Y; L <-> Y"


def nested_napkin(depth):
    names = [f"{letter}{i}" for i in range(depth, 0, -1) for letter in "WZ"] + ["X", "Y"]
    arcs = [("W1", "X"), *((f"W{i}", "Y") for i in range(1, depth + 1))]
    arcs += [(f"W{i + 1}", f"Z{i}") for i in range(1, depth)]
    return sc.Graph.from_edges(list(pairwise(names)), arcs)


def formula(query, diagram, **options):
    """The text of the derived formula."""
    return sc.derive(query, diagram, **options).as_dict()["formula"]
