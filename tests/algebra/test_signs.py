"""Signs that linear facts leave open, against a grid of points."""

from itertools import product

import sympy
from hypothesis import given
from hypothesis import strategies as st

from symcausal.algebra.signs import Sign, possible_signs

a, b = sympy.symbols("a b")
SMALL = st.integers(-2, 2)
FORMS = st.tuples(SMALL, SMALL, SMALL).filter(lambda form: any(form[:2]))
GRID = list(product([n / 4 for n in range(-16, 17)], repeat=2))


def sign_at(form, point):
    return Sign.of(form[0] * point[0] + form[1] * point[1] - form[2])


@given(FORMS, st.lists(st.tuples(FORMS, st.integers(1, 6).map(Sign)), max_size=4))
def test_a_sign_that_occurs_is_never_ruled_out(asked, facts):
    stated = [(f[0] * a + f[1] * b, f[2], signs) for f, signs in facts]
    possible = possible_signs(asked[0] * a + asked[1] * b, asked[2], stated)
    for point in GRID:
        if all(sign_at(form, point) & signs for form, signs in facts):
            assert sign_at(asked, point) & possible


def test_facts_on_the_terms_decide_their_sum():
    facts = [(a, 1, Sign.POSITIVE), (a * b, 0, Sign.NOT_NEGATIVE)]
    assert possible_signs(a + a * b, 1, facts) == Sign.POSITIVE


def test_a_point_that_is_left_out_closes_an_end():
    assert possible_signs(a, 0, [(a, 0, Sign.NOT_NEGATIVE), (a, 0, Sign.NOT_ZERO)]) == Sign.POSITIVE
