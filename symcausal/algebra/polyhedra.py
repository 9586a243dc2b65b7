"""The vertices and rays of a dual program, exactly.

A program is `min c.q` subject to `A q = p` and `q >= 0`, with `p` left symbolic. Its optimum is the
largest `y.p` over the vertices `y` of `{y : y A <= c}`, and it is feasible just when `y.p <= 0` on
each extreme ray (Balke and Pearl, 1994). Each vertex is the only optimum for some `p`, so none is
redundant.

Both are extreme rays `(t, y)` of the cone `{t >= 0, t c - y A >= 0}`: a vertex has `t > 0`. Each
inequality is a *wall* of the cone, and its value at a ray is the ray's *height* over it. The rays
come from the double description method (Fukuda and Prodon, 1996). Where a permutation of the rows
maps the program to itself, one vertex of each orbit is enough to walk from: that is adjacency
decomposition (Bremner, Dutour Sikirić and Schürmann, 2009).

The cone in which `x >= 0` and `y >= x` has two extreme rays, and holds no line:

>>> extreme_rays([(1, 0), (-1, 1)], lambda *work: None)
([(1, 1), (0, 1)], [])
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import lcm
from operator import itemgetter, mul
from typing import NamedTuple, Protocol

from flint import fmpz_mat

from symcausal.algebra.matrices import Vector, null_space, primitive

WORK_PER_VERTEX = 8_000
"""About what it costs to write a vertex out as a term."""
FEW_WALLS = 16


class Spend(Protocol):
    """Is told of the work done and of that foreseen, and may stop it by raising."""

    def __call__(self, work: int, ahead: int = 0, /) -> None: ...


class Dual(NamedTuple):
    """Each vector is `(t, *y)`, in whole numbers, and is fixed only up to the `lines`."""

    vertices: list[Vector]
    rays: Callable[[], list[Vector]]
    lines: list[Vector]
    """Both ways along a line are rays, so each stands for an equation `y.p = 0`."""


class Duals:
    """The duals of programs with the same rows. One that mirrors another is not solved again.

    `swaps` are permutations of the rows that are worth a try; each is its own inverse.
    """

    def __init__(self, swaps: Sequence[Vector]) -> None:
        self._swaps = swaps
        self._solved: list[tuple[set[Vector], Dual]] = []

    def of(self, columns: Sequence[Vector], spend: Spend) -> Dual:
        dual = self._mirrored(columns) or solve_dual(columns, self._swaps, spend)
        self._solved.append((set(columns), dual))
        return dual

    def _mirrored(self, columns: Sequence[Vector]) -> Dual | None:
        same = range(len(columns[0]) - 1)
        for (others, dual), rows in product(self._solved, (same, *self._swaps)):
            move = _mover(rows)
            if len(others) == len(columns) and all(move(each) in others for each in columns):
                return dual._replace(vertices=list(map(move, dual.vertices)))
        return None


def _mover(rows: Iterable[int]) -> Callable[[Vector], Vector]:
    return itemgetter(0, *(row + 1 for row in rows))


def solve_dual(columns: Sequence[Vector], symmetries: Iterable[Vector], spend: Spend) -> Dual:
    """Each column is `(c, *a)`; their order decides the speed, and nothing else."""
    walls = [
        (1, *[0] * (len(columns[0]) - 1)),
        *((c, *(-a for a in rest)) for c, *rest in columns),
    ]
    # With few walls, or one swap alone, the walk costs more than it saves.
    if len(walls) > FEW_WALLS and len((orbits := _Orbits(walls, symmetries)).moves) > 1:
        return _walk(walls, orbits, spend)
    found, lines = extreme_rays(walls, spend)
    spend(WORK_PER_VERTEX * len(found))
    return Dual(
        [ray for ray in found if ray[0]], lambda: [ray for ray in found if not ray[0]], lines
    )


def extreme_rays(walls: Sequence[Vector], spend: Spend) -> tuple[list[Vector], list[Vector]]:
    """The extreme rays and the lines of the cone in which `wall . x >= 0` for each wall."""
    size = len(walls[0])
    lines: list[Vector] = [tuple(int(i == j) for i in range(size)) for j in range(size)]
    rays: list[Vector] = []
    touching: list[int] = []  # for each ray, the walls so far that it lies in, as bits
    for index, wall in enumerate(walls):
        bit = 1 << index
        heights = [sum(map(mul, wall, ray)) for ray in rays]
        slopes = [sum(map(mul, wall, line)) for line in lines]
        if any(slopes):
            crossing = next(i for i, slope in enumerate(slopes) if slope)
            line, slope = lines.pop(crossing), slopes.pop(crossing)
            if slope < 0:
                line, slope = tuple(-x for x in line), -slope
            lines = [_meet(line, slope, *other) for other in zip(lines, slopes, strict=True)]
            rays = [_meet(line, slope, *other) for other in zip(rays, heights, strict=True)]
            rays, touching = [*rays, line], [*(each | bit for each in touching), bit - 1]
            continue
        edges, work = _cut_edges(heights, touching, size - len(lines) - 2)
        # Later walls seldom cost less, so a hopeless search is stopped early.
        work += size * (len(rays) + 3 * len(edges))
        spend(work, work * (len(walls) - index))
        kept = [i for i, height in enumerate(heights) if height >= 0]
        rays = [rays[i] for i in kept] + [
            _meet(rays[i], heights[i], rays[j], heights[j]) for i, j in edges
        ]
        touching = [touching[i] if heights[i] else touching[i] | bit for i in kept] + [
            touching[i] & touching[j] | bit for i, j in edges
        ]
    return rays, lines


def _cut_edges(
    heights: list[int], touching: list[int], needed: int
) -> tuple[list[tuple[int, int]], int]:
    """The adjacent pairs of a ray above the wall and one below; and the comparisons made.

    Two rays are adjacent if no third lies in every wall that they share.
    """
    edges, work = [], 0
    for below, height in enumerate(heights):
        if height >= 0:
            continue
        own = touching[below]
        others = {walls & own: other for other, walls in enumerate(touching) if other != below}
        near = sorted(
            [s for s in others if s.bit_count() >= needed], key=int.bit_count, reverse=True
        )
        maximal: list[int] = []
        for shared in near:
            for larger in maximal:
                if shared & larger == shared:
                    break
            else:
                maximal.append(shared)
                if heights[others[shared]] > 0:
                    edges.append((others[shared], below))
        work += len(touching) + len(near) * len(maximal) // 4
    return edges, work


def _meet(first: Vector, above: int, second: Vector, height: int) -> Vector:
    """The combination of two vectors that lies in the wall, given their heights over it."""
    if not height:
        return second
    return primitive([above * b - height * a for a, b in zip(first, second, strict=True)])


class _Orbits:
    """The symmetries of a cone. A ray is known by its heights over the walls."""

    def __init__(self, walls: Sequence[Vector], symmetries: Iterable[Vector]) -> None:
        place = {wall: index for index, wall in enumerate(walls)}
        self.moves = []
        orbit = [{row} for row in range(len(walls[0]) - 1)]
        for rows in symmetries:
            # Leaving a symmetry out is always safe; one that joins no new rows seldom adds any.
            if all(image in orbit[row] for row, image in enumerate(rows)):
                continue
            move = _mover(rows)
            if all(move(wall) in place for wall in walls):
                images = [place[move(wall)] for wall in walls]
                sources = sorted(range(len(walls)), key=images.__getitem__)
                self.moves.append((move, itemgetter(*sources)))
                for row, image in enumerate(rows):
                    joined = orbit[row] | orbit[image]
                    for member in joined:
                        orbit[member] = joined

    def add(self, heights: Vector, ray: Vector, found: dict[Vector, Vector], spend: Spend) -> None:
        found[heights] = ray
        pending = [heights]
        while pending:
            heights = pending.pop()
            spend(WORK_PER_VERTEX)
            for move_ray, move_heights in self.moves:
                image = move_heights(heights)
                if image not in found:
                    found[image] = move_ray(found[heights])
                    pending.append(image)


def _walk(walls: Sequence[Vector], orbits: _Orbits, spend: Spend) -> Dual:
    """Go along the edges from one vertex of each orbit. Every ray is some edge without an end."""
    matrix = fmpz_mat(walls).transpose()

    def heights_of(vectors: Sequence[Vector]) -> list[Vector]:
        return (
            [tuple(map(int, row)) for row in (fmpz_mat(vectors) * matrix).tolist()]
            if vectors
            else []
        )

    vertices: dict[Vector, Vector] = {}
    unbounded: dict[Vector, Vector] = {}
    pending = [_first_vertex(walls, heights_of)]
    orbits.add(*pending[0], vertices, spend)
    while pending:
        # The most walls mean the most work, so a hopeless search shows itself soonest there.
        pending.sort(key=lambda each: each[0].count(0))
        _, vertex = pending.pop()
        (heights,) = heights_of([vertex])  # those that name it are in lowest terms, so may differ
        edges, _ = extreme_rays([w for w, h in zip(walls, heights, strict=True) if not h], spend)
        work = len(edges) * len(walls) * 4
        spend(work, work * len(pending))
        for ends in _far_ends(vertex, heights, edges, heights_of(edges)):
            if not ends[1][0]:
                unbounded.setdefault(*ends)
            elif ends[0] not in vertices:
                orbits.add(*ends, vertices, spend)
                pending.append(ends)

    def rays() -> list[Vector]:
        found: dict[Vector, Vector] = {}
        for heights, ray in unbounded.items():
            if heights not in found:
                orbits.add(heights, ray, found, lambda *_: None)
        return list(found.values())

    return Dual(list(vertices.values()), rays, null_space(walls))


def _far_ends(
    ray: Vector, heights: Vector, directions: Sequence[Vector], slopes: Sequence[Vector]
) -> list[tuple[Vector, Vector]]:
    """Turn a ray toward each direction until it meets a wall. Gives heights, and the new ray."""
    unit = lcm(*(height for height in set(heights) if height))
    weights = [unit // height for height in heights if height]
    apart = [index for index, height in enumerate(heights) if height]
    ends = []
    for direction, slope in zip(directions, slopes, strict=True):
        least = min(map(mul, weights, map(slope.__getitem__, apart)))
        raised = primitive([unit * s - least * h for s, h in zip(slope, heights, strict=True)])
        turned = primitive([unit * d - least * r for d, r in zip(direction, ray, strict=True)])
        ends.append((raised, turned))
    return ends


def _first_vertex(
    walls: Sequence[Vector], heights_of: Callable[[Sequence[Vector]], list[Vector]]
) -> tuple[Vector, Vector]:
    """Start inside the cone, and slide at constant `t` until the walls met leave no freedom."""
    # The rows hold probabilities, so a low enough weight on each of them is feasible.
    ray = (1, *[min(0, *(wall[0] for wall in walls))] * (len(walls[0]) - 1))
    heights = heights_of([ray])[0]
    while True:
        free = null_space([walls[0], *(w for w, h in zip(walls, heights, strict=True) if not h)])
        moves = [move for move in zip(free, heights_of(free), strict=True) if any(move[1])]
        if not moves:
            return primitive(heights), ray
        direction, slope = moves[0]
        if min(slope) >= 0:
            direction, slope = tuple(-x for x in direction), tuple(-x for x in slope)
        ray = _far_ends(ray, heights, [direction], [slope])[0][1]
        heights = heights_of([ray])[0]
