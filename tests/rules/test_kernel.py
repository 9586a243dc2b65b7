"""Each rule makes a step only where the oracle agrees, and says which condition fails."""

import random
from functools import partial

import pytest

from symcausal.budget import Budget
from symcausal.elaborate.reading import read_query, read_statement
from symcausal.errors import SymcausalError, TooLarge
from symcausal.graphs.graph import Graph
from symcausal.rules import calculus, laws
from symcausal.rules.chains import inside
from symcausal.rules.equality import are_equal
from symcausal.rules.order import bounded
from symcausal.rules.step import Inapplicable
from symcausal.terms.nodes import Relation
from tests.checking import claims

RULES = {
    "consistency": lambda graph: calculus.consistency,
    "exclusion": lambda graph: partial(calculus.exclusion, graph),
    "independence": lambda graph: partial(calculus.independence, graph),
    "do-calculus": lambda graph: partial(calculus.do_calculus, graph),
    "probability": lambda graph: partial(laws.probability, values=graph.values),
    "factorization": lambda graph: partial(laws.factorization, graph),
}
BOW = Graph("X -> Y; X <-> Y")


def terms(graph, *texts):
    return [read_query(text, graph.vocabulary).term for text in texts]


@pytest.mark.parametrize("name", RULES)
def test_a_step_that_a_rule_makes_is_true(name):
    rng, made = random.Random(name), 0
    while made < 20:
        diagram, graph, _ = claims.setting(rng, False)
        before = claims.average(rng, diagram.variables)
        after = claims.moved(rng, before, diagram.variables)
        try:
            RULES[name](graph)(before, after)
        except SymcausalError:
            continue
        made += 1
        for model in claims.models_of(rng, diagram, graph.values, (), 2):
            assert False not in claims.truths(model, Relation(before, "=", after))


def test_a_failed_condition_shows_the_open_path():
    with pytest.raises(calculus.FailedCondition, match=r"rule 2 needs Y independent of X .* open"):
        calculus.do_calculus(BOW, *terms(BOW, "P(y | do(x))", "P(y | x)"))


def test_an_assumption_gives_only_what_it_says():
    ignorable = read_statement("Y_x _||_ X", BOW.vocabulary).term
    effect, seen, margin = terms(BOW, "P(y | do(x))", "P(y | x)", "P(y)")
    assert laws.assumption(ignorable, effect, seen, BOW).reason == (ignorable,)
    with pytest.raises(Inapplicable):
        laws.assumption(ignorable, effect, margin, BOW)


def test_an_order_holds_one_way():
    effect, joint = terms(BOW, "P(y | do(x))", "P(x, y)")
    assert bounded(BOW, effect, ">=", joint).relation == ">="
    with pytest.raises(Inapplicable):
        bounded(BOW, effect, "<=", joint)


def test_an_equation_is_used_within_a_formula_but_an_inequality_is_not():
    graph = Graph("X -> Y")
    effect, seen, whole, after = terms(
        graph, "P(y | do(x))", "P(y | x)", "1 - P(y | do(x))", "1 - P(y | x)"
    )
    step = calculus.do_calculus(graph, effect, seen)
    assert inside(whole, step).right == after
    with pytest.raises(Inapplicable):
        inside(whole, step._replace(relation="<="))


def test_a_budget_ends_at_the_same_place_each_time():
    left, right = terms(BOW, "(P(x) + P(y) + P(x, y))^12", "1")
    spent = []
    for _ in range(2):
        whole = Budget(10_000)
        with pytest.raises(TooLarge):
            are_equal(left, right, BOW.full, {}, (), whole.part(500))
        spent.append(whole.spent)
    assert spent == [501, 501]
