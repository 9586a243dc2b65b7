from fractions import Fraction
from itertools import combinations, product

import pytest
from flint import fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from symcausal.algebra.polyhedra import Duals, solve_dual


def slacks(vectors, columns):
    """A vertex or a ray, whatever lines were added to it and however it was scaled."""
    found = set()
    for t, *y in vectors:
        slack = [t * c - sum(a * b for a, b in zip(y, rest, strict=True)) for c, *rest in columns]
        assert min(slack) >= 0
        found.add(tuple(Fraction(each, t or sum(slack)) for each in slack))
    assert len(found) == len(vectors)
    return found


def instrument(levels):
    cells = list(product((0, 1), repeat=2))
    columns = [
        (y[1] - y[0], *(int((x, y[x]) == cell) for x in xs for cell in cells))
        for y in cells
        for xs in product((0, 1), repeat=levels)
    ]
    exchanges = []
    for first in range(levels - 1):
        order = [*range(first), first + 1, first, *range(first + 2, levels)]
        exchanges.append(tuple(4 * z + cell for z in order for cell in range(4)))
    return columns, exchanges


@pytest.mark.parametrize("levels", [3, 4])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (6, 1), (4, -3)])
def test_the_walk_over_orbits_finds_what_the_whole_enumeration_does(levels, scale, shift):
    columns, exchanges = instrument(levels)
    columns = [(scale * c + shift * sum(a[::4]), *a) for c, *a in columns]
    columns.sort(key=lambda column: column[0] - shift * sum(column[1::4]))
    walked, whole = (solve_dual(columns, each, lambda *_: None) for each in (exchanges, []))
    assert slacks(walked.vertices, columns) == slacks(whole.vertices, columns)
    assert slacks(walked.rays(), columns) == slacks(whole.rays(), columns)


def test_a_program_that_mirrors_another_costs_no_work():
    columns, _ = instrument(3)
    negated = [(-c, *a) for c, *a in columns]
    duals, work = Duals([tuple(row ^ 1 for row in range(12))]), []
    duals.of(columns, lambda *_: None)
    mirrored, solved = duals.of(negated, work.append), solve_dual(negated, [], lambda *_: None)
    assert slacks(mirrored.vertices, negated) == slacks(solved.vertices, negated)
    assert not work


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(-2, 2), *[st.integers(0, 1)] * 3), max_size=6, unique=True))
def test_the_vertices_are_the_feasible_basic_solutions(extra):
    units = [(3, 0, 0, 0), (3, 1, 0, 0), (3, 0, 1, 0), (3, 0, 0, 1)]
    columns = [(*column, 1) for column in (*units, *extra)]
    expected = set()
    for basis in combinations(columns, 4):
        square = fmpq_mat([list(column[1:]) for column in basis])
        if square.det():
            solved = square.solve(fmpq_mat([[column[0]] for column in basis])).entries()
            y = [Fraction(int(each.p), int(each.q)) for each in solved]
            slack = tuple(c - sum(a * b for a, b in zip(y, r, strict=True)) for c, *r in columns)
            expected |= {slack} if min(slack) >= 0 else set()
    assert slacks(solve_dual(columns, [], lambda *_: None).vertices, columns) == expected
