"""Points, segments and outlines. A point is a complex number, in TeX points, with `y` downwards.

An arrow starts where the ray towards its target leaves the outline of its node:

>>> Outline(centre=0j, half=20 + 10j).border(1 + 1j)
(10+10j)
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple


class Outline(NamedTuple):
    """A box about its centre, or the circle that just fits in it."""

    centre: complex
    half: complex
    """Half the width and half the height."""
    is_round: bool = False

    def grown(self, margin: float) -> "Outline":
        return self._replace(half=self.half + complex(margin, margin))

    def border(self, direction: complex) -> complex:
        """Where a ray from the centre leaves it."""
        if self.is_round:
            return self.centre + direction / abs(direction) * self.half.real
        reach = max(abs(direction.real) / self.half.real, abs(direction.imag) / self.half.imag)
        return self.centre + direction / reach

    def span(self, start: complex, end: complex) -> tuple[float, float] | None:
        """How far along a segment, from 0 to 1, it enters and leaves the box (Liang-Barsky)."""
        enters, leaves = 0.0, 1.0
        offset, step = start - self.centre, end - start
        for at, by, half in (
            (offset.real, step.real, self.half.real),
            (offset.imag, step.imag, self.half.imag),
        ):
            if by:
                middle, reach = -at / by, abs(half / by)
                enters, leaves = max(enters, middle - reach), min(leaves, middle + reach)
            elif abs(at) >= half:
                return None
        return (enters, leaves) if enters < leaves else None

    def meets(self, line: Sequence[complex]) -> bool:
        if self.is_round:
            return any(distance(self.centre, a, b) < self.half.real for a, b in pairwise(line))
        return any(self.span(a, b) for a, b in pairwise(line))

    def overlaps(self, other: "Outline") -> bool:
        apart, reach = self.centre - other.centre, self.half + other.half
        return abs(apart.real) < reach.real and abs(apart.imag) < reach.imag

    def corners(self) -> list[complex]:
        half, mirrored = self.half, self.half.conjugate()
        return [self.centre + offset for offset in (half, -mirrored, -half, mirrored)]


class BoxIndex:
    """Finds the boxes that a segment may meet, without looking at the others."""

    def __init__(self, boxes: Sequence[Outline]) -> None:
        extent = abs(hull([corner for box in boxes for corner in box.corners()]).half)
        self._side = side = max(32.0, extent / 200)
        self._cells: dict[tuple[int, int], list[int]] = {}
        for number, box in enumerate(boxes):
            # Every point of a segment is within half a side of one at which we look.
            high, _, low, _ = box.grown(side / 2).corners()
            columns = range(int(low.real // side), int(high.real // side) + 1)
            rows = range(int(low.imag // side), int(high.imag // side) + 1)
            for cell in product(columns, rows):
                self._cells.setdefault(cell, []).append(number)

    def along(self, start: complex, end: complex) -> Iterator[int]:
        """The numbers of those boxes, each once, from the start onwards."""
        side, seen = self._side, set()
        steps = int(abs(end - start) / side) + 1
        for step in range(steps + 1):
            point = start + (end - start) * step / steps
            for number in self._cells.get((int(point.real // side), int(point.imag // side)), ()):
                if number not in seen:
                    seen.add(number)
                    yield number


def hull(points: Sequence[complex]) -> Outline:
    """The least box that holds the points."""
    xs, ys = [point.real for point in points], [point.imag for point in points]
    low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
    return Outline((low + high) / 2, (high - low) / 2)


def distance(point: complex, start: complex, end: complex) -> float:
    """The distance from a point to a segment."""
    if start == end:
        return abs(point - start)
    share = min(1.0, max(0.0, ((point - start) / (end - start)).real))
    return abs(start + share * (end - start) - point)


def cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether the segments `ab` and `cd` cross at a point inside both."""
    along, other = (b - a).conjugate(), (d - c).conjugate()
    return (along * (c - a)).imag * (along * (d - a)).imag < 0 and (other * (a - c)).imag * (
        other * (b - c)
    ).imag < 0


def bezier(controls: Sequence[complex], segments: int = 12) -> list[complex]:
    a, b, c, d = controls
    shares = [i / segments for i in range(segments + 1)]
    return [
        (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
        for t in shares
    ]
