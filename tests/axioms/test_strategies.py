"""The laws of counterfactuals, on the public strategies; and the strategies themselves."""

from fractions import Fraction
from itertools import product
from math import prod

import hypothesis
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import symcausal as sc
from symcausal import strategies
from symcausal.elaborate.reading import read_query
from tests.axioms.units import all_units

CONFOUNDED = sc.Graph("X -> Y; X <-> Y", values={"X": [0, 1], "Y": [0, 1]})
SMALL = strategies.finite_models(strategies.diagrams(max_variables=3), max_values=2)


def find(strategy, condition):
    quick = settings(phases=(Phase.generate, Phase.shrink), max_examples=500)
    return hypothesis.find(strategy, condition, settings=quick)


def response(model, unit, do):
    submodel = model.do(do)
    return submodel.solve({name: unit[name] for name in submodel.noise})


def value(query, model):
    return sc.derive(query, model).formula


@st.composite
def worlds(draw):
    model = draw(strategies.models())
    return model, draw(strategies.units(model)), draw(strategies.interventions(model))


@given(worlds())
def test_effectiveness(world):
    assert world[2].items() <= response(*world).items()


@given(worlds(), st.data())
def test_composition_and_so_consistency(world, data):
    model, unit, forced = world
    for do in (forced, {}):
        before = response(model, unit, do)
        held = data.draw(strategies.interventions(model))
        assert response(model, unit, do | {name: before[name] for name in held}) == before


@given(worlds(), st.data())
def test_reversibility(world, data):
    model, unit, do = world
    free = [name for name in model.variables if name not in do]
    w = data.draw(strategies.interventions(model, among=free))
    for _ in model.variables:
        y = {name: v for name, v in response(model, unit, do | w).items() if name not in w}
        w, last = {name: response(model, unit, do | y)[name] for name in w}, w
        if w == last:
            assert y.items() <= response(model, unit, do).items()


@settings(max_examples=25)
@given(strategies.models())
def test_the_axioms_are_proved_on_every_model_drawn(model):
    assert sc.check_axioms(model).ok


@given(SMALL, st.data())
def test_the_twin_network_agrees_with_the_three_steps(model, data):
    do = data.draw(strategies.interventions(model, min_size=1))
    factual = response(model, data.draw(strategies.units(model)), {})
    evidence = {name: factual[name] for name in data.draw(strategies.interventions(model))}
    name = data.draw(st.sampled_from(model.variables))
    masses = [law.masses().items() for law in model.noise.values()]
    units = [
        (dict(zip(model.noise, (v for v, _ in row), strict=True)), prod(m.value for _, m in row))
        for row in product(*masses)
    ]
    abduced = [(u, mass) for u, mass in units if evidence.items() <= model.solve(u).items()]
    submodel = model.do(do)
    total = sum(
        mass * submodel.solve({n: u[n] for n in submodel.noise})[name] for u, mass in abduced
    )
    forced, seen = (", ".join(f"{k}={v}" for k, v in each.items()) for each in (do, evidence))
    query = f"E[{name}_{{{forced}}}{' | ' * bool(seen)}{seen}]"
    assert value(query, model) == total / sum(mass for _, mass in abduced)


@given(SMALL, st.booleans(), st.data())
def test_each_query_drawn_has_the_oracles_value(model, counterfactual, data):
    query = data.draw(strategies.queries(model, counterfactual=counterfactual))
    try:
        truth = all_units(model).value(read_query(query, model.vocabulary).term)
    except ZeroDivisionError:
        with pytest.raises(sc.InputError, match="impossible"):
            value(query, model)
    else:
        assert value(query, model) == truth


@settings(max_examples=20)
@given(strategies.linear_models("Z -> X -> M -> Y; Z -> Y; X -> Y; X <-> Y; Z <-> M"))
def test_ett_is_te_in_a_linear_model(model):
    assert value("E[Y_{X=1} - Y_{X=0} | X=1]", model) == value("E[Y_{X=1} - Y_{X=0}]", model)


@settings(max_examples=20)
@given(strategies.finite_models(CONFOUNDED, positive=True))
def test_pns_is_made_of_pn_and_ps(model):
    necessary = value("P(X=1, Y=1)", model) * value("PN(X, Y)", model)
    sufficient = value("P(X=0, Y=0)", model) * value("PS(X, Y)", model)
    assert value("PNS(X, Y)", model) == necessary + sufficient


@given(strategies.diagrams(), st.data())
def test_a_model_keeps_to_its_diagram(graph, data):
    drawn = data.draw(strategies.models(graph)).graph
    assert set(drawn.variables) == set(graph.variables)
    assert set(drawn.directed) <= set(graph.directed)
    assert {*map(frozenset, drawn.bidirected)} <= {*map(frozenset, graph.bidirected)}


@settings(max_examples=3, suppress_health_check=[hypothesis.HealthCheck.too_slow])
@given(strategies.finite_models(strategies.diagrams(min_variables=14, max_variables=14)))
def test_a_dense_diagram_that_was_drawn_still_has_finite_models(model):
    assert len(model.variables) == 14


def test_a_diagram_shrinks_to_the_edges_that_matter():
    assert find(strategies.diagrams(), lambda graph: graph.bidirected) == sc.Graph("A <-> B")


def test_a_finite_model_shrinks_to_the_simplest_equations():
    model = find(SMALL, lambda model: model.graph.directed)
    assert (len(model.variables), model.noise) == (2, {})


def test_a_linear_model_shrinks_to_standard_noise():
    model = find(strategies.linear_models(), lambda model: model.graph.directed)
    assert model == sc.SCM("A = U_A; B = A + U_B; U_A ~ Normal(0, 1); U_B ~ Normal(0, 1)")


def test_interventions_reach_every_size_and_units_keep_to_their_ranges():
    model = sc.SCM("\n".join(f"V{i} = U{i}; U{i} ~ Uniform(5, 6)" for i in range(12)))
    assert len(find(strategies.interventions(model), lambda do: len(do) >= 11)) == 11
    assert set(find(strategies.units(model), bool).values()) == {Fraction(11, 2)}


@pytest.mark.parametrize(
    "call",
    [
        lambda: strategies.diagrams(max_variables=0),
        lambda: strategies.finite_models(3),
        lambda: strategies.finite_models("; ".join(f"X{i} -> Y" for i in range(30))),
        lambda: strategies.units(CONFOUNDED),
        lambda: strategies.interventions(CONFOUNDED, among="Q"),
    ],
)
def test_bad_arguments_are_refused_at_once(call):
    with pytest.raises(sc.InputError):
        call()
