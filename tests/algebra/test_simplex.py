from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from symcausal.algebra.simplex import Optimum, minimize

numbers = st.builds(Fraction, st.integers(-2, 2), st.integers(1, 2))
vectors = st.lists(numbers, min_size=5, max_size=5)
rows = st.lists(st.tuples(vectors, numbers), max_size=3)


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


@settings(max_examples=200)
@given(vectors, rows, rows)
def test_each_outcome_comes_with_its_proof(cost, equal, at_least):
    equal = [([1] * 5, 1), *equal, *equal[:1]]
    outcome = minimize(cost, equal, at_least)
    matrix, right = zip(*equal, *at_least, strict=True)
    weighted = [dot(outcome.dual, column) for column in zip(*matrix, strict=True)]
    assert all(y >= 0 for y in outcome.dual[len(equal) :])
    if isinstance(outcome, Optimum):
        q = [outcome.primal.get(j, 0) for j in range(5)]
        assert min(q) >= 0
        assert all(dot(row, q) == b for row, b in equal)
        assert all(dot(row, q) >= b for row, b in at_least)
        assert all(w <= c for w, c in zip(weighted, cost, strict=True))
        assert dot(cost, q) == outcome.value == dot(outcome.dual, right)
    else:
        assert max(weighted) <= 0 < dot(outcome.dual, right)
