"""On random steps, no verdict is one that the oracle contradicts."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings

from symcausal.graphs.graph import Graph
from symcausal.identify.search import identify
from symcausal.methods import verdict_on
from symcausal.refute.counterexamples import search as refuting
from symcausal.terms.binding import unfold
from symcausal.terms.nodes import Relation
from symcausal.theory.theory import Theory
from tests import oracle
from tests.checking import claims
from tests.identify import queries


@pytest.fixture(autouse=True, scope="module")
def _short_searches():
    """A search that is cut short gives no verdict, and so none to contradict."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refuting, "EFFORT", refuting.EFFORT // 8)
        yield


def judged(rng, kind, assumes):
    diagram, graph, assume = claims.setting(rng, assumes)
    verdict = verdict_on(kind(rng, diagram.variables), Theory(graph, assume))
    claims.assert_sound(rng, verdict, diagram, graph)
    return verdict.verdict


@pytest.mark.parametrize("assumes", [False, True])
@pytest.mark.parametrize("kind", claims.KINDS)
@settings(max_examples=6)
@given(oracle.rngs())
def test_a_verdict_on_a_random_statement_is_right(kind, assumes, rng):
    judged(rng, kind, assumes)


def test_random_steps_are_mostly_settled_and_in_both_ways():
    tally = Counter(judged(random.Random(seed), claims.equation, False) for seed in range(20))
    assert tally["proved"] >= 4 and tally["refuted"] >= 4 and tally["unproved"] <= 3


def judged_mutation(rng):
    kind = rng.choice((queries.effect, queries.on_the_treated, queries.nested))
    diagram, values, query, _ = queries.identified(rng, kind, (3, 4), binary=rng.random() < 0.3)
    graph = Graph(str(diagram), values=values)
    step = rng.choice(identify(query, Theory(graph)).steps() or [Relation(query, "=", query)])
    left, right = unfold(step.left), unfold(step.right)
    if queries.size_of(right):
        right = claims.mutated(rng, right, diagram.variables)
    verdict = verdict_on(Relation(left, "=", right), Theory(graph))
    claims.assert_sound(rng, verdict, diagram, graph)
    return verdict


@settings(max_examples=12)
@given(oracle.rngs())
def test_a_verdict_on_a_mutated_derivation_is_right(rng):
    judged_mutation(rng)
