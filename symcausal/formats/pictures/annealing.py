"""Move nodes about a grid towards what authors draw: short arrows that seldom cross.

The method is that of Davidson and Harel, "Drawing graphs nicely using simulated annealing" (1996).
Its seed and its number of moves are fixed, so a diagram always gets the same picture.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from math import log
from random import Random
from typing import NamedTuple

from symcausal.formats.pictures.geometry import cross

Pair = tuple[int, int]
Edge = tuple[int, int, float]
"""Two nodes, and how much the edge counts."""

_WORK = 1_500_000
_TRIES = 4
_ARC = 0.1
"""The weight of a bidirected edge against an arrow's 1. It is low since arcs can bend aside."""


class Sketch(NamedTuple):
    """What a layout needs to know of a diagram, whose nodes are numbered."""

    halves: Sequence[complex]
    """Half the width and height of each node."""
    directed: Sequence[Pair]
    bidirected: Sequence[Pair]
    ends: Sequence[Pair]
    """An exposure and an outcome, which are best kept level."""
    twins: Sequence[Pair]
    """A variable in two worlds, the factual one first."""
    split: Collection[int]
    """The nodes that arrows must enter on the left and leave on the right."""


class Annealing:
    """A search for the cheapest cell for each node. Nodes in a row are two columns apart."""

    def __init__(
        self, sketch: Sketch, cells: list[Pair], step: complex, columns: int, downwards: bool
    ) -> None:
        self.sketch, self.step, self.columns, self.downwards = sketch, step, columns, downwards
        self.cells = list(cells)
        self.points = [self._point(cell) for cell in cells]
        self.reaches = [(half.real + 5, half.imag + 6) for half in sketch.halves]
        self.edges = [(*e, 1.0) for e in sketch.directed] + [(*e, _ARC) for e in sketch.bidirected]
        self.incident = [[e for e in self.edges if v in e[:2]] for v in range(len(cells))]
        self.others = [[e for e in self.edges if v not in e[:2]] for v in range(len(cells))]
        self.known: dict[int, float] = {}
        """The costs of nodes, as far as they were worked out since the last move."""
        effects = Counter(cause for cause, _ in sketch.directed)
        caused = {effect for _, effect in sketch.directed}
        self.common_causes = {v for v, count in effects.items() if count > 1} - caused

    def _point(self, cell: Pair) -> complex:
        return complex(cell[0] * self.step.real, cell[1] * self.step.imag)

    def _put(self, moves: dict[int, Pair]) -> None:
        for node, cell in moves.items():
            self.cells[node], self.points[node] = cell, self._point(cell)

    def run(self) -> list[Pair]:
        """The cheapest layout that a few runs find. Larger diagrams get fewer and shorter runs."""
        rng, size = Random(0), len(self.cells)
        work = _TRIES * (size + 2 * len(self.edges)) * (len(self.edges) + size)
        rounds = min(25 * size, _WORK // work)
        best = self._total(), list(self.cells)
        for _ in range(min(size, 6, _WORK // (work * max(rounds, 1)))):
            self._put(dict(enumerate(best[1])))
            self.known = {}
            for turn in range(rounds):
                for node in range(size):
                    self._try_moves(node, 1.2 * 0.02 ** (turn / rounds), rng)
            if (total := self._total()) < best[0] - 1e-6:
                best = total, list(self.cells)
        return best[1]

    def _total(self) -> float:
        return sum(map(self._cost, range(len(self.cells))))

    def _try_moves(self, node: int, temperature: float, rng: Random) -> None:
        """Try moving a node near itself or a neighbour, swapping with any node that is there."""
        for _ in range(_TRIES):
            first, second, _ = rng.choice(self.incident[node] or [(node, node, 0)])
            i, j = self.cells[rng.choice((first, second))]
            i, j = i + round(rng.gauss(0, 2)), j + round(rng.gauss(0, 0.9))
            there = [v for v, (k, m) in enumerate(self.cells) if m == j and abs(k - i) < 2]
            moves = {node: (i, j)}
            if other := [v for v in there if v != node]:
                moves = {node: self.cells[other[0]], other[0]: self.cells[node]}
            before = {v: self.cells[v] for v in moves}
            if moves == before:
                continue
            limit = sum(map(self._cost, moves)) - temperature * log(1 - rng.random())
            self._put(moves)
            if costs := self._costs_within(limit, list(moves)):
                self.known = costs
            else:
                self._put(before)

    def _cost(self, node: int) -> float:
        if node not in self.known:
            self.known[node] = sum(self._costs(node))
        return self.known[node]

    def _costs_within(self, limit: float, nodes: list[int]) -> dict[int, float]:
        """The cost of each node, or an empty dict once their sum exceeds `limit`."""
        costs = dict.fromkeys(nodes, 0.0)
        for node in nodes:
            for part in self._costs(node):
                costs[node] += part
                if (limit := limit - part) < 0:
                    return {}
        return costs

    def _costs(self, node: int) -> Iterator[float]:
        """The parts of the cost that depend on one node, those quickest to work out first."""
        yield self._position_cost(node)
        points, incident = self.points, self.incident[node]
        yield sum(
            self._arrow_cost(a, b) if w == 1 else self._arc_cost(a, b) for a, b, w in incident
        )
        arrows = [points[a + b - node] - points[node] for a, b, weight in incident if weight == 1]
        yield sum(_angle_cost(*pair) for pair in combinations(arrows, 2))
        yield self._obstruction_cost(self.others[node], (node,))
        yield self._obstruction_cost(incident, range(len(points)))
        for a, b, weight in incident:
            far, cost = a + b - node, 0.0
            start, turn = points[far], (points[node] - points[far]).conjugate()
            sides = [((point - start) * turn).imag for point in points]
            for c, d, other in self.others[node]:
                if c == far or d == far:
                    if weight == other == 1:
                        cost += _angle_cost(points[node] - start, points[c + d - far] - start)
                elif sides[c] * sides[d] < 0 and cross(points[a], points[b], points[c], points[d]):
                    cost += 2 if weight == other == 1 else 0.6
            yield cost

    def _position_cost(self, node: int) -> float:
        column, row = self.cells[node]
        cost = 3.0 * (max(0, column - self.columns) + max(0, -2 - column))
        cost += 0.0 if self.incident[node] else 0.05 * (abs(row) + abs(column))
        for exposure, outcome in self.sketch.ends:
            if node in (exposure, outcome):
                step = self.points[outcome] - self.points[exposure]
                cost += 2.0 * (step.imag != 0 or step.real < 0)
        for factual, other in self.sketch.twins:
            if node in (factual, other):
                along, across = self._along_and_across(self.points[other] - self.points[factual])
                cost += 1.0 * (along != 0) + 1.0 * (across <= 0)
        return cost

    def _along_and_across(self, step: complex) -> tuple[float, float]:
        """A step along the way that arrows run, and across it, in the spacing of nodes."""
        x, y = step.real / (2 * self.step.real), step.imag / self.step.imag
        return (y, x) if self.downwards else (x, y)

    def _arrow_cost(self, cause: int, effect: int) -> float:
        """The cost of an arrow's length and direction."""
        step = self.points[effect] - self.points[cause]
        along, across = self._along_and_across(step)
        cost: float = 0.25 * abs(complex(along, across)) ** 1.5 + 0.15 * (step.imag < 0)
        if step.real <= 0 and (cause in self.sketch.split or effect in self.sketch.split):
            cost += 2.5 if step.real else 0.2
        if cause in self.common_causes and across:
            return cost + (0.1 if along else 0.2)  # it may stand between its effects
        return cost + (2.5 if along < 0 else 0 if not across else 0.6 if along else 0.7)

    def _arc_cost(self, first: int, second: int) -> float:
        along, across = self._along_and_across(self.points[second] - self.points[first])
        return 0.04 * abs(complex(along, across)) + 0.1 * (across != 0)

    def _obstruction_cost(self, edges: Sequence[Edge], nodes: Sequence[int]) -> float:
        """The cost of the nodes that stand in the way of the edges."""
        points, cost = self.points, 0.0
        boxes = [(v, points[v].real, points[v].imag, *self.reaches[v]) for v in nodes]
        for a, b, weight in edges:
            middle, half = (points[a] + points[b]) / 2, (points[b] - points[a]) / 2
            across, down, wide, high = middle.real, middle.imag, abs(half.real), abs(half.imag)
            if weight == _ARC and not high:
                continue  # an arc passes over its row
            for node, x, y, width, height in boxes:
                if abs(y - down) < high + height and abs(x - across) < wide + width:
                    aside = abs((x - across) * half.imag - (y - down) * half.real)
                    cost += 5 * weight * (a != node != b and aside < width * high + height * wide)
        return cost


def _angle_cost(first: complex, second: complex) -> float:
    """The cost of two arrows that leave a node in nearly the same direction."""
    turn = first / second
    return max(0.0, 2.0 - 6.0 * abs(turn.imag / turn.real)) if turn.real > 0 else 0.0
