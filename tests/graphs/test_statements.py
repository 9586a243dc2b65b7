import pytest
from hypothesis import given

from symcausal.errors import InputError
from symcausal.graphs.graph import Graph
from tests import oracle
from tests.graphs import paths

FRONT_DOOR = "X -> Z -> Y; X <-> Y"


@given(oracle.rngs())
def test_every_statement_holds_in_an_explicit_model(rng):
    diagram = oracle.random_diagram(rng, 4, arcs=0.2)
    graph = Graph(str(diagram), latent=rng.sample(diagram.variables, rng.randint(0, 1)))
    model = oracle.random_model(rng, graph, dict.fromkeys(graph.variables, (0, 1)))
    unconfounded = [v for v in graph.observed if not any(v in arc for arc in graph.bidirected)]
    statements = [
        graph.chain_factorisation(),
        graph.chain_factorisation(graph.observed[::-1]),
        graph.markov_factorisation(),
        *(graph.truncated_factorisation(name) for name in unconfounded),
        *graph.exclusion_restrictions(),
        *graph.independence_restrictions(),
        *graph.independences(basis=True),
    ]
    values = {name.lower(): rng.randint(0, 1) for name in graph.variables}
    for statement in statements:
        assert model.holds(statement.term, values), statement


def test_factorisations_are_formulas():
    graph = Graph("Z -> X -> Y")
    assert str(graph.chain_factorisation()) == "P(z, x, y) = P(z) P(x | z) P(y | z, x)"
    assert str(graph.markov_factorisation()) == "P(z, x, y) = P(z) P(x | z) P(y | x)"
    truncated = graph.truncated_factorisation("X")
    assert truncated.latex() == r"P(z, y \mid \mathrm{do}(x)) = P(z) \, P(y \mid x)"
    assert {symbol.name for symbol in truncated.formula.free_symbols} == {"x", "y", "z"}


def test_a_confounded_treatment_has_no_truncated_factorisation():
    with pytest.raises(InputError, match="X <-> Y"):
        Graph(FRONT_DOOR).truncated_factorisation("X")


def test_the_front_door_diagram_has_the_textbooks_restrictions():
    graph = Graph(FRONT_DOOR)
    assert list(map(str, graph.exclusion_restrictions())) == [
        "X = X_z",
        "X = X_y",
        "X = X_{z, y}",
        "Z_x = Z_{x, y}",
        "Y_z = Y_{x, z}",
    ]
    assert len(list(graph.exclusion_restrictions(every=False))) == 3
    assert list(map(str, graph.independence_restrictions())) == ["Z_x _||_ {X, Y_z}"]


@given(oracle.rngs())
def test_what_a_multi_world_graph_separates_is_independent(rng):
    graph = Graph(str(oracle.random_diagram(rng, 4, arcs=0.15)))
    model = oracle.random_model(rng, graph, dict.fromkeys(graph.variables, (0, 1)))
    do = dict.fromkeys(rng.sample(graph.variables, rng.randint(1, 2)), 1)
    for worlds in graph.swig(do), graph.twin_network(do), graph.twin_network(do, merge=True):
        diagram = worlds.diagram
        names = [name for name in worlds.observed if name not in diagram.marks["fixed"]]
        left, right, *pool = rng.sample(names, 4)
        for held in paths.subsets(pool):
            sides = [
                tuple(diagram.labels.get(name, oracle.n.Variable(name)) for name in side)
                for side in ([left], [right], held)
            ]
            if worlds.d_separated(left, right, held):
                assert model.holds(oracle.n.Independent(*sides))


def test_a_swig_splits_the_treatment():
    swig = Graph("Z -> X -> {M Y}; Z -> Y").swig("X")
    assert swig == Graph("Z -> X; x -> {M_x Y_x}; Z -> Y_x")
    assert swig.d_separated("Y_x", "X", given="Z")
    assert swig.d_separated("M_x", "Y_x")
    assert list(swig.minimal_separators("M_x", "Y_x")) == [set()]


def test_a_twin_network_shares_the_noise():
    graph = Graph("Z -> X -> Y; Z -> Y")
    merged = Graph("Z -> {X Y Y_x}; X -> Y <- U_Y -> Y_x <- x", latent="U_Y")
    assert graph.twin_network("X", merge=True) == merged
    assert set(graph.twin_network("X").variables) == {*merged.variables, "Z_x", "U_Z"}


def test_a_new_node_never_takes_a_name_in_use():
    twin = Graph("U_Y -> X -> Y; Y_x").twin_network("X", merge=True)
    assert len(twin.variables) == 7
