"""Collect a diagram as a reader meets its parts."""

from collections.abc import Iterable, Sequence
from itertools import product

from symcausal.errors import InputError, Place, TooLarge
from symcausal.formats.diagram import MARKS, MAX_EDGES, Diagram, Edge
from symcausal.terms.nodes import Value


class Draft:
    def __init__(self) -> None:
        self.variables: dict[str, None] = {}
        self.directed: list[Edge] = []
        self.bidirected: list[Edge] = []
        self.marks: dict[str, dict[str, None]] = {mark: {} for mark in MARKS}
        self.values: dict[str, Sequence[Value]] = {}
        self.positions: dict[str, tuple[float, float]] = {}

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            self.variables[name] = None

    def mark(self, mark: str, name: str, holds: bool) -> None:
        if holds:
            self.marks[mark][name] = None
        else:
            self.marks[mark].pop(name, None)

    def join(
        self, left: Sequence[str], arrow: str, right: Sequence[str], place: Place | None = None
    ) -> None:
        """Add an edge from each of `left` to each of `right`."""
        if len(self.directed) + len(self.bidirected) + len(left) * len(right) > MAX_EDGES:
            raise TooLarge(f"the diagram has more edges than the limit of {MAX_EDGES:,}", place)
        if arrow == "->":
            self.directed += product(left, right)
        elif arrow == "<-":
            self.directed += product(right, left)
        elif arrow == "<->":
            self.bidirected += product(left, right)
        else:
            raise unsupported(arrow, place)

    def finish(self) -> Diagram:
        return Diagram(
            list(self.variables),
            self.directed,
            self.bidirected,
            {mark: list(names) for mark, names in self.marks.items()},
            self.values,
            self.positions,
        )


def unsupported(arrow: str, place: Place | None = None) -> InputError:
    kind = "edges with a circle" if "@" in arrow or "o" in arrow else "undirected edges"
    return InputError(
        f"{kind} (`{arrow}`) are not supported; each edge must be `->`, `<-` or `<->`", place
    )
