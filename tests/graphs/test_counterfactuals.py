import pytest
from hypothesis import given, settings

from symcausal.graphs.counterfactuals import MultiWorldNetwork, are_separated, minimise
from symcausal.graphs.graph import Graph
from symcausal.graphs.open_paths import open_counterfactual_path
from symcausal.terms.nodes import Add, Constant, Independent, Relation, Symbol, Variable
from tests import oracle

x, m, z = Symbol("x", "X"), Symbol("m", "M"), Symbol("z", "Z")
other_x = Symbol("x'", "X")


def under(name, **do):
    return Variable(name, tuple(do.items()))


def random_variable(rng, names, depth=0):
    """Subscripts hold constants, two symbols that may be equal, and other counterfactuals."""

    def value(name):
        if depth == 0 and rng.random() < 0.25:
            return Variable(name, random_variable(rng, names, 1).do)
        return rng.choice([Constant(0), Symbol(name + "1", name), Symbol(name + "2", name)])

    forced = rng.sample(names, rng.choice([0, 1, 1, 2]))
    return Variable(rng.choice(names), tuple((name, value(name)) for name in forced))


def draw(rng):
    diagram = oracle.random_diagram(rng, rng.randint(3, 4), arcs=0.15)
    model = oracle.random_model(rng, diagram, dict.fromkeys(diagram.variables, (0, 1)))
    values = {name + mark: rng.randint(0, 1) for name in diagram.variables for mark in "12"}
    return diagram.variables, Graph(str(diagram)).structure, model, values


@given(oracle.rngs())
def test_a_minimised_variable_is_the_same_in_every_unit(rng):
    names, graph, model, values = draw(rng)
    for _ in range(10):
        variable = random_variable(rng, names)
        least = minimise(graph, variable)
        assert model.holds(Relation(variable, "=", least), values)
        assert minimise(graph, least) == least


@settings(max_examples=100)
@given(oracle.rngs())
def test_separated_counterfactuals_are_independent(rng):
    names, graph, model, values = draw(rng)
    for _ in range(20):
        sizes = rng.randint(1, 2), 1, rng.randint(0, 2)
        sides = [tuple(random_variable(rng, names) for _ in range(size)) for size in sizes]
        if are_separated(graph, *sides):
            assert model.holds(Independent(*sides), values)


def test_a_subscript_behind_another_is_irrelevant():
    graph = Graph("X -> M -> Y").structure
    assert minimise(graph, under("Y", X=x, M=m)) == under("Y", M=m)
    assert minimise(graph, under("M", M=m)) == m


def test_ancestors_keep_only_the_subscripts_that_reach_them():
    graph = Graph("Z -> X -> M -> Y; Z -> Y").structure
    network = MultiWorldNetwork(graph)
    network.add(under("Y", X=x))
    assert list(network.nodes) == [under("Z"), under("M", X=x), under("Y", X=x)]


def test_the_network_finds_what_a_twin_network_misses():
    graph = Graph("Z -> X -> Y; Z -> Y").structure
    assert are_separated(graph, [under("Y", X=x)], [under("X")], [under("Z", X=x)])


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (under("Y", X=x), under("Y", X=other_x)),
        (under("Y", X=x), under("Y", X=x)),
        (under("Y", X=Add((under("X"), Constant(1)))), under("X")),
        (under("X", X=Add((under("Y"), Constant(1)))), under("Y")),
    ],
)
def test_shared_noise_and_random_subscripts_open_a_path(left, right):
    assert open_counterfactual_path(Graph("X -> Y").structure, [left], [right])
