"""Route each edge so that it passes through no node.

An arrow is straight if that is clear, and else takes a bend that is. If no bend is
clear, it becomes a polyline round the nodes in its way. A bidirected edge is never straight.

>>> row = [Outline(complex(x, 0), 11 + 11j, is_round=True) for x in (0, 60, 120)]
>>> router = EdgeRouter(row, row)
>>> router.route(0, 1, is_arc=False).bend, router.route(0, 2, is_arc=False).bend
(0, 35)
"""

from cmath import phase, rect
from collections.abc import Sequence
from itertools import pairwise
from math import radians, tau
from typing import NamedTuple

from symcausal.formats.pictures.geometry import BoxIndex, Outline, bezier, cross, hull
from symcausal.formats.pictures.layout import GAP

CLEARANCE = 3.0

# An edge takes the cheapest bend of the first group in which one is clear of the nodes.
_ARROW_BENDS = ((0,), (8, 14), (20, 27, 35, 45), (60,))
_ARC_BENDS = ((35, 45, 55, 25, 65, 80), (8, 14, 20))
_LOOSENESS = 0.3915  # of TikZ's `bend left`
_MAX_COMPARED_EDGES = 200


class Route(NamedTuple):
    points: Sequence[complex]
    """From border to border: the four controls of a curve if it bends, and else its corners."""
    bend: int = 0
    """In degrees, to the left."""

    def line(self) -> Sequence[complex]:
        return bezier(self.points) if self.bend else self.points


class EdgeRouter:
    def __init__(self, outlines: Sequence[Outline], wholes: Sequence[Outline]) -> None:
        """`wholes` has the box of each node, which the two halves of a split node share."""
        self.outlines = outlines
        self.wholes = wholes
        self.obstacles = [outline.grown(CLEARANCE) for outline in outlines]
        self.grid = BoxIndex([whole.grown(GAP / 2) for whole in wholes])
        self.routes: list[Route] = []

    def route(self, source: int, target: int, is_arc: bool) -> Route:
        start, end = self.outlines[source], self.outlines[target]
        route = None
        for bends in _ARC_BENDS if is_arc else _ARROW_BENDS:
            turns = dict.fromkeys(sign * bend for bend in bends for sign in (1, -1))
            curves = [_bent(start, end, turn) for turn in turns]
            if clear := [each for each in curves if self._is_clear(each.line(), source, target)]:
                route = min(clear, key=self._cost) if clear[1:] else clear[0]
                break
        self.routes.append(route or self._polyline(source, target))
        return self.routes[-1]

    def _is_clear(self, line: Sequence[complex], source: int, target: int) -> bool:
        ends = self.wholes[source], self.wholes[target]
        for segment in pairwise(line):
            for node in self.grid.along(*segment):
                # The other half of a split node stands closer than any clearance.
                obstacle = (self.outlines if self.wholes[node] in ends else self.obstacles)[node]
                if source != node != target and obstacle.meets(segment):
                    return False
        return True

    def _cost(self, route: Route) -> float:
        """A penalty for an unusual bend, and for crossing or crowding the edges routed so far."""
        line = route.line()
        middle = line[len(line) // 2] - (line[0] + line[-1]) / 2
        cost = abs(abs(route.bend) - 35) / 40 + 0.6 * (middle.imag > 1)
        if len(self.routes) > _MAX_COMPARED_EDGES:
            return cost
        box = hull(line).grown(5)
        for other in map(Route.line, self.routes):
            if box.overlaps(hull(other)):
                ends = [abs(line[i] - other[j]) for i in (0, -1) for j in (0, -1)]
                cost += sum(max(0.0, 1.5 - apart / 4) for apart in ends)
                cost += any(cross(*a, *b) for a in pairwise(line) for b in pairwise(other))
        return cost

    def _polyline(self, source: int, target: int) -> Route:
        """Follow the straight line, and walk round each node in the way.

        Nodes are `GAP` apart, so a walk within half of that round one node meets no other.
        """
        start, end = self.outlines[source], self.outlines[target]
        margin = GAP / 2 - 0.5 - len(self.routes) % 3
        first, last = (self._exit(node, margin) for node in (source, target))
        crossed = [
            (span, box)
            for whole in dict.fromkeys(self.wholes[node] for node in self.grid.along(first, last))
            if whole.centre not in (first, last)
            and (span := (box := whole.grown(margin)).span(first, last))
        ]
        corners = [start.centre, first]
        for (enters, leaves), box in sorted(crossed, key=lambda item: item[0]):
            corners += _round(box, first + enters * (last - first), first + leaves * (last - first))
        taut = [start.centre]
        for here, after in pairwise([*corners[1:], last, end.centre]):
            if here not in (taut[-1], end.centre) and not self._is_clear(
                (taut[-1], after), source, target
            ):
                taut.append(here)
        taut.append(end.centre)
        ends = start.border(taut[1] - taut[0]), end.border(taut[-2] - taut[-1])
        return Route([ends[0], *taut[1:-1], ends[1]])

    def _exit(self, node: int, margin: float) -> complex:
        """Where a polyline starts: at the centre, or just above half of a split node."""
        outline = self.outlines[node]
        is_half = outline.centre != self.wholes[node].centre
        return outline.centre - 1j * (outline.half.imag + margin) * is_half


def _bent(start: Outline, end: Outline, bend: int) -> Route:
    """The curve that TikZ draws for `to[bend left=...]`."""
    chord, turn = end.centre - start.centre, rect(1, -radians(bend))
    leaving, arriving = chord * turn / abs(chord), -chord / turn / abs(chord)
    first, last = start.border(leaving), end.border(arriving)
    pull = _LOOSENESS * abs(last - first)
    controls = [first + pull * leaving, last + pull * arriving] if bend else []
    return Route([first, *controls, last], bend)


def _round(box: Outline, enters: complex, leaves: complex) -> list[complex]:
    """The shorter way along a box's border, from one point of it to another."""

    def way(sense: int) -> list[complex]:
        def angle(point: complex) -> float:
            return sense * phase((point - box.centre) / (enters - box.centre)) % tau

        passed = sorted((c for c in box.corners() if angle(c) < angle(leaves)), key=angle)
        return [enters, *passed, leaves]

    return min(way(1), way(-1), key=lambda line: sum(abs(b - a) for a, b in pairwise(line)))
