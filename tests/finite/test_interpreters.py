"""A term has one meaning, whichever engine works it out."""

import itertools

import pytest
from hypothesis import given, settings

import symcausal as sc
from symcausal.equations.running.compiling import Arithmetic, Compiler, Missing, outcome
from symcausal.finite.reals import RealInterpreter
from symcausal.finite.response_types import ResponseTypes, Unsupported
from symcausal.terms import nodes as n
from symcausal.terms.elimination import Undefined
from tests import oracle

A, B = n.Variable("A"), n.Variable("B")
VALUES = (-1, 0, 2)


def random_term(rng, depth=3):
    if not depth or rng.random() < 0.15:
        return rng.choice((A, B, A, B, n.Constant(0), n.Constant(2)))
    a, b, c = (random_term(rng, depth - 1) for _ in range(3))
    events = n.Relation(a, rng.choice(("=", "<", "!=")), b), n.Relation(c, ">=", A)
    return rng.choice(
        [
            n.Add((a, b)),
            n.Mul((a, b, c)),
            n.Ratio(a, b),
            n.Power(a, rng.choice((A, B))),
            n.Call(rng.choice(("max", "min", "mod", "xor")), (a, b)),
            n.Call(rng.choice(("abs", "floor", "ceil", "sign")), (a,)),
            n.Indicator(events),
            n.Indicator((n.Logic(rng.choice(("or", "implies")), events),)),
            n.Cases(((c, n.Logic("not", events[:1])),), rng.choice((a, None))),
        ]
    )


def interpreted(term, a, b):
    try:
        return RealInterpreter().value(term, {A: a, B: b})
    except Undefined:
        return None


@settings(max_examples=300)
@given(oracle.rngs())
def test_compiled_equations_and_response_types_agree_with_the_interpreter(rng):
    term = random_term(rng)
    expected = {row: interpreted(term, *row) for row in itertools.product(VALUES, VALUES)}
    compiled = Compiler([A, B], Arithmetic()).value(term)
    for row, value in expected.items():
        found = outcome(compiled, row)
        assert value == (None if isinstance(found, Missing) else found)
    types = ResponseTypes({"A": [], "B": []}, {"A": VALUES, "B": VALUES})
    if None in expected.values():
        with pytest.raises(Unsupported):
            types.values(term)
        return
    column = types.values(term)
    for index in range(types.count):
        row = types.table(index, "A")[()], types.table(index, "B")[()]
        assert column[expected[row]] >> index & 1


@pytest.mark.parametrize("query", ["E[2^(Y_{X=1})]", "E[max(2 * Y_{X=1}, 1)]"])
def test_equal_queries_have_equal_bounds(query):
    graph = "X -> Y; X <-> Y; X, Y in {0, 1}"
    data = [{"X": x, "Y": y} for x, y in [(0, 0), (0, 1), (1, 0), (1, 1), (1, 1)]]
    assert sc.bound(query, graph).evaluate(data) == sc.bound("E[1 + Y_{X=1}]", graph).evaluate(data)
