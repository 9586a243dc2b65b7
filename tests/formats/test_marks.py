"""A mark that bears on an answer is used, or the question is refused."""

import pytest
from hypothesis import given, settings

import symcausal as sc
from symcausal.errors import InputError
from tests import oracle
from tests.graphs import paths


def test_a_front_door_is_sought_within_the_strata_of_adjusted_variables():
    confounded = "X -> M -> Y; X <-> Y; C -> {X M}"
    assert not list(sc.Graph(confounded).frontdoor_sets("X", "Y"))
    assert list(sc.Graph(confounded + "; adjusted C").frontdoor_sets("X", "Y")) == [{"M"}]
    collider = "X -> M -> Y; X <-> Y; X <-> C <-> M"
    assert sc.Graph(collider).is_frontdoor_set("X", "Y", "M")
    assert not sc.Graph(collider + "; adjusted C").is_frontdoor_set("X", "Y", "M")
    with pytest.raises(InputError, match="`D` is marked `adjusted`"):
        sc.Graph("X -> M -> Y -> D; adjusted D").frontdoor_sets("X", "Y")


@settings(max_examples=200)
@given(oracle.rngs())
def test_the_search_finds_just_the_front_door_sets_given_adjusted_variables(rng):
    plain, names = paths.draw(rng, arcs=0.08)
    x, y, pool = paths.split(rng, names)
    held = [name for name in pool if name not in plain.descendants(x) and rng.random() < 0.5]
    graph = sc.Graph(plain.diagram._replace(marks={"latent": plain.latent, "adjusted": held}))
    rest = [name for name in pool if name not in held]
    valid = [z for z in paths.subsets(rest) if graph.is_frontdoor_set(x, y, z)]
    assert paths.listed(graph.frontdoor_sets(x, y, minimal=False)) == paths.listed(valid)
    assert paths.listed(graph.frontdoor_sets(x, y)) == paths.listed(paths.minimal(valid))


def test_a_fixed_node_is_a_constant():
    with pytest.raises(InputError, match="can have no cause"):
        sc.Graph("X -> Z <- Y; fixed Z")
    with pytest.raises(InputError, match="`X`"):
        sc.derive("P(Y=1 | do(X=1))", "X -> Y; fixed X")
    assert sc.check("P(y | do(x)) = P(y | x)", "Z -> X -> Y; Z -> Y; fixed Z").ok


def test_a_constant_has_no_factor():
    graph = sc.Graph("Z -> X -> Y; Z -> Y; fixed Z")
    for product in graph.markov_factorisation(), graph.chain_factorisation():
        assert str(product) == "P(x, y) = P(x) P(y | x)"
    assert list(map(str, graph.exclusion_restrictions())) == ["X = X_y"]
    with pytest.raises(InputError, match="cannot be set again"):
        graph.truncated_factorisation("Z")


def test_multi_world_graphs_keep_what_is_adjusted():
    graph = sc.Graph("Z -> X -> Y -> D; Z -> Y; adjusted Z, D")
    assert graph.swig("X").adjusted == ("Z", "D_x")
    assert graph.twin_network("X").adjusted == ("Z", "D")
