"""Optimal sets, against the asymptotic variance of least squares in many linear models."""

import numpy as np
import pytest
from hypothesis import assume, given, settings

from symcausal.errors import InputError, Undecided
from symcausal.graphs.answers import NoSuchSet
from symcausal.graphs.graph import Graph
from tests import oracle
from tests.graphs import paths


def covariances(graph, seed, count):
    random = np.random.default_rng(seed)

    def strengths():
        return random.choice((-1, 1), count) * np.exp(random.uniform(-2.5, 1.5, count))

    sources = [(name,) for name in graph.variables] + list(graph.bidirected)
    loadings = {}
    for name in graph.variables:
        loadings[name] = np.array([strengths() * (name in source) for source in sources])
        for parent in graph.parents(name):
            loadings[name] += strengths() * loadings[parent]
    return loadings


def residual_variance(loadings, name, given):
    columns = np.array([loadings[v] for v in (*given, name)]).transpose(2, 1, 0)
    return np.linalg.qr(columns, mode="r")[:, -1, -1] ** 2


def best_sets(graph, x, y, include, seed, count=2000):
    """The valid sets that no other one beats in any of the models."""
    loadings = covariances(graph, seed, count)
    variances = {
        z: residual_variance(loadings, y, [x, *z]) / residual_variance(loadings, x, z)
        for z in graph.adjustment_sets(x, y, include=include, minimal=False)
    }
    least = np.min(list(variances.values()), axis=0)
    return [z for z, each in variances.items() if (each <= least * (1 + 1e-8)).all()]


@settings(max_examples=100)
@given(oracle.rngs())
def test_a_set_is_called_optimal_just_if_no_model_has_a_better_one(rng):
    graph, names = paths.draw(rng, arcs=0.25)
    include = names[: rng.choice((0, 0, 1))]
    effects = [
        (x, y)
        for x in names[1:]
        for y in names[1:]
        if x in graph.ancestors(y) and x != y and graph.has_adjustment_set(x, y, include=include)
    ]
    assume(effects)
    x, y = rng.choice(effects)
    best = best_sets(graph, x, y, include, rng.getrandbits(32))
    try:
        assert graph.optimal_adjustment_set(x, y, include=include) in best
    except NoSuchSet:
        assert not best


def test_the_optimal_set_holds_the_outcomes_causes_and_no_instrument():
    graph = Graph("I -> X -> M -> Y; C -> {X Y}; R -> M")
    assert graph.optimal_adjustment_set("X", "Y") == {"C", "R"}
    assert graph.optimal_adjustment_set("X", "Y", exclude="R") == {"C"}


def test_hidden_variables_may_leave_no_set_optimal():
    with pytest.raises(NoSuchSet, match="no adjustment set optimal"):
        Graph("A -> X -> Y; A -> B <-> Y").optimal_adjustment_set("X", "Y")


def test_what_is_out_of_reach_is_said():
    with pytest.raises(InputError, match="the effect is zero"):
        Graph("X <- Z -> Y").optimal_adjustment_set("X", "Y")
    with pytest.raises(Undecided, match="several treatments"):
        Graph("{A B} -> Y <-> C").optimal_adjustment_set(["A", "B"], "Y")
