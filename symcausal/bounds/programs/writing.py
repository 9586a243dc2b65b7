"""Write a weighted sum of the cells of known distributions with few probabilities.

The cells of a distribution add up to 1, and neighbouring cells add up to a marginal. So one sum
has many spellings. We look for the one that papers print: the fewest probabilities, then no
constant, then events with high values, such as `Y = 1`.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from symcausal.bounds.solving.polyhedra import Vector

Cube = tuple[int | None, ...]
"""An event: for each variable, the position of its value in its domain, or None for any value."""


class Spelling(NamedTuple):
    """`(constant + sum of weight * P(cube in that distribution)) / divisor`."""

    constant: int
    entries: tuple[tuple[int, int, Cube], ...]
    """Each is a weight, the number of a distribution, and a cube."""
    divisor: int


class _Option(NamedTuple):
    constant: int
    lowness: int
    entries: tuple[tuple[int, int, Cube], ...]


class Speller:
    """Each distribution is given as its cells that can occur, and the sizes of its domains."""

    def __init__(self, distributions: Sequence[tuple[Sequence[Vector], Vector]]) -> None:
        self._distributions = distributions
        self._options: dict[tuple[int, Vector], list[_Option]] = {}
        self._cubes: dict[int, list[tuple[Cube, list[int], int]]] = {}

    def spell(self, vector: Vector, lines: Sequence[Vector] = ()) -> Spelling:
        """Spell `(divisor, *weights)`, to which any multiple of one of `lines` may be added."""
        best = self._spelled(vector)
        improved = bool(lines)
        while improved:
            improved = False
            for line, sign in product(lines, (1, -1)):
                moved = tuple(a + sign * vector[0] * b for a, b in zip(vector, line, strict=True))
                other = self._spelled(moved)
                if _length(other) < _length(best):
                    best, vector, improved = other, moved, True
        return best

    def _spelled(self, vector: Vector) -> Spelling:
        best = {0: _Option(0, 0, ())}
        start = 1
        for index, (cells, _) in enumerate(self._distributions):
            weights = vector[start : start + len(cells)]
            start += len(cells)
            if (index, weights) not in self._options:
                self._options[index, weights] = self._shortest(index, weights)
            extended: dict[int, _Option] = {}
            for old, new in product(best.values(), self._options[index, weights]):
                constant, lowness = old.constant + new.constant, old.lowness + new.lowness
                if constant not in extended or lowness < extended[constant].lowness:
                    extended[constant] = _Option(constant, lowness, old.entries + new.entries)
            best = extended
        chosen = min(best.values(), key=lambda o: (o.constant != 0, o.lowness, abs(o.constant)))
        return Spelling(chosen.constant, chosen.entries, vector[0])

    def _shortest(self, index: int, weights: Vector) -> list[_Option]:
        commonest = sorted(weight for weight, _ in Counter(weights).most_common(4))
        options = [self._cover(index, weights, constant) for constant in commonest]
        fewest = min(len(option.entries) for option in options)
        return [option for option in options if len(option.entries) == fewest]

    def _cover(self, index: int, weights: Vector, constant: int) -> _Option:
        """Greedily take the cube and the weight that clear the most cells."""
        left = [weight - constant for weight in weights]
        entries, lowness = [], 0
        while any(left):
            choices = []
            for place, (_, cells, low) in enumerate(self._cubes_of(index)):
                counts = Counter(left[cell] for cell in cells)
                cleared = counts.pop(0, 0)
                choices += [
                    (cleared - count, -len(cells), abs(weight), low, place, weight)
                    for weight, count in counts.items()
                ]
            *_, place, weight = min(choices)
            cube, cells, low = self._cubes_of(index)[place]
            for cell in cells:
                left[cell] -= weight
            entries.append((weight, index, cube))
            lowness += low
        return _Option(constant, lowness, tuple(entries))

    def _cubes_of(self, index: int) -> list[tuple[Cube, list[int], int]]:
        if index not in self._cubes:
            cells, sizes = self._distributions[index]
            inside: dict[Cube, list[int]] = {}
            for place, cell in enumerate(cells):
                for cube in product(*((None, position) for position in cell)):
                    inside.setdefault(cube, []).append(place)
            self._cubes[index] = [
                (
                    cube,
                    places,
                    sum(n - p for n, p in zip(sizes, cube, strict=True) if p is not None),
                )
                for cube, places in inside.items()
                if len(places) < len(cells)
            ]
        return self._cubes[index]


def _length(spelling: Spelling) -> tuple[int, bool]:
    return len(spelling.entries), spelling.constant != 0


def reading_order(spelling: Spelling) -> tuple[object, ...]:
    """Constants first, then shorter terms."""
    entries = [
        (index, weight < 0, [-1 if p is None else -p - 2 for p in cube])
        for weight, index, cube in spelling.entries
    ]
    return len(entries), entries, Fraction(spelling.constant, spelling.divisor)
