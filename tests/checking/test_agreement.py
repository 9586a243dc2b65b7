"""What is proved on a diagram is never refuted on a model of it."""

import pytest
from hypothesis import given, settings

import symcausal as sc
from symcausal.methods import verdict_on
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import ONE, subtract
from symcausal.theory.theory import Theory
from tests import oracle
from tests.checking import claims
from tests.checking.test_equations import as_equations


def identity(rng, names):
    """A mean, beside the same mean with its body rewritten by a law of algebra."""
    one, other = (n.Variable(rng.choice(names), claims.world(rng, names[:1], (0, 1))) for _ in "ab")
    two, is_one = n.Constant(2), n.Indicator((n.Relation(other, "=", ONE),))
    body = rng.choice(
        [
            subtract(n.Add((one, other)), other),
            n.Add((n.Mul((one, is_one)), n.Mul((one, subtract(ONE, is_one))))),
            n.Ratio(n.Mul((one, n.Power(two, other))), n.Power(two, other)),
            subtract(n.Add((n.Call("max", (one, other)), n.Call("min", (one, other)))), other),
            n.Mul((one, n.Power(other, n.Constant(0)))),
            n.Power(n.Power(one, two), n.Ratio(ONE, two)),
        ]
    )
    given = tuple(claims.event(rng, names) for _ in range(rng.randint(0, 1)))
    return n.Relation(n.Expectation(body, given), "=", n.Expectation(one, given))


def verdicts(rng, kind):
    diagram = oracle.random_diagram(rng, rng.choice((2, 3, 3)), 0.65, 0.25)
    values = dict.fromkeys(diagram.variables, (0, 1))
    statement = kind(rng, diagram.variables)
    graph = sc.Graph(str(diagram), values=values if rng.random() < 0.5 else None)
    if verdict_on(statement, Theory(graph)).verdict != "proved":
        return None
    return verdict_on(statement, Theory(as_equations(oracle.random_model(rng, diagram, values))))


@pytest.mark.parametrize("kind", [*claims.KINDS, identity])
@settings(max_examples=6)
@given(oracle.rngs())
def test_a_model_does_not_refute_what_its_diagram_proves(kind, rng):
    on_model = verdicts(rng, kind)
    assert on_model is None or on_model.verdict != "refuted"


def test_a_zero_times_an_undefined_ratio_is_the_same_on_both():
    model = "X = U1; Y = xor(X, U2); U1 ~ Bernoulli(1/2); U2 ~ Bernoulli(1/4)"
    step = "E[X * (Y / X)] = E[Y]"
    found = [sc.check(step, each).steps[0].verdict for each in ("X -> Y; X, Y in {0, 1}", model)]
    assert found == ["refuted", "refuted"]
