"""What the search proves, what it must not, and what the proofs rest on."""

import json

import pytest

import symcausal as sc
from symcausal.budget import Budget
from symcausal.elaborate.reading import read_statement
from symcausal.errors import Fault, TooLarge
from symcausal.kernel.proofs import Proof
from symcausal.printing.text import to_text
from symcausal.prove import search
from symcausal.prove.certifying import certified, checker_for
from symcausal.theory.theory import Theory
from tests.checking.literature import CASES

BOW = "X -> Y; X <-> Y"
INSTRUMENT = "Z -> D -> Y; D <-> Y; Z, D in {0, 1}"
COMPLIERS = "D_{Z=1} > D_{Z=0}"
DEFIERS = "D_{Z=1} < D_{Z=0}"


def theorem_of(text, edges, *assume, budget=None):
    graph = sc.Graph(edges)
    claim, *stated = (read_statement(each, graph.vocabulary).term for each in (text, *assume))
    theory = Theory(graph, stated)
    checker = checker_for(claim, theory, budget)
    proof = search.find_proof(checker, claim, theory.assume)
    return proof and certified(checker, proof)


def test_right_steps_of_the_literature_verify_from_their_stored_certificates():
    right = [case for case in CASES if case.is_right][::4]
    stored = [json.loads(json.dumps(case.check().steps[0].certificate())) for case in right]
    assert {oracle for each in stored for oracle in sc.verify(each).oracles} == set()


@pytest.mark.parametrize(
    "text", ["E[X * (Y / X)] = E[Y]", "E[X * (1 / X)] = 1", "E[(X - 1) * (Y / (X - 1))] = E[Y]"]
)
def test_a_divisor_that_a_unit_may_make_zero_does_not_cancel(text):
    assert not theorem_of(text, "X -> Y")


def test_an_empty_stratum_of_no_weight_does_no_harm():
    text = f"E[Y | {DEFIERS}] P({DEFIERS}) = E[Y * 1({DEFIERS})]"
    assert theorem_of(text, INSTRUMENT).conditions == ()


def test_a_weight_cannot_stand_in_for_units_that_may_not_exist():
    text = f"E[1({DEFIERS}) / P({DEFIERS} | Z)] = 1"
    theorem = theorem_of(text, INSTRUMENT)
    assert [*map(to_text, theorem.conditions)] != []
    assert sc.check(text, INSTRUMENT, assume="D_{Z=1} >= D_{Z=0}").steps[0].verdict != "proved"


def test_a_theorem_lists_the_assumptions_that_it_needs():
    wald = "(E[Y | Z=1] - E[Y | Z=0]) / (E[D | Z=1] - E[D | Z=0])"
    text = f"{wald} = E[Y_{{D=1}} - Y_{{D=0}} | {COMPLIERS}]"
    assert not theorem_of(text, INSTRUMENT)
    theorem = theorem_of(text, INSTRUMENT, "D_{Z=1} >= D_{Z=0}")
    assert len(theorem.assumptions) == 1 and not theorem.oracles


def test_positivity_is_not_used_where_an_assumption_rules_it_out():
    edges, text = "Z -> X -> Y; Z -> Y; X, Z in {0, 1}", "E[X * Y / P(X | Z)] = E[Y_{X=1}]"
    assert theorem_of(text, edges)
    assert not theorem_of(text, edges, "X_{Z=0} = 0")


def test_a_tie_between_distant_variables_may_empty_a_stratum_between_them():
    edges = "X -> M -> Y; X, M, Y in {0, 1}"
    assert not theorem_of("P(m | x) > 0", edges, "Y = X")
    assert sc.check("P(m | x) > 0", edges, assume="Y = X").steps[0].verdict == "refuted"


def test_what_is_assumed_not_to_be_zero_may_be_divided_by():
    text = "1(E[Y] > 2) * (Cov(X, Y) * (1 / Cov(X, Y))) = 1(E[Y] > 2)"
    assert not theorem_of(text, BOW)
    assert len(theorem_of(text, BOW, "Cov(X, Y) != 0").assumptions) == 1


def test_an_assumption_gives_only_what_it_says():
    assert theorem_of("P(y | do(x)) = P(y | x)", BOW, "Y_x _||_ X")
    assert not theorem_of("P(Y_{X=1} = 1) = P(Y=1)", f"{BOW}; X, Y in {{0, 1}}", "Y_x _||_ X")


def test_an_order_holds_one_way():
    assert theorem_of("P(y | do(x)) >= P(x, y)", BOW)
    assert not theorem_of("P(y | do(x)) <= P(x, y)", BOW)


def test_jensens_inequality_is_a_named_oracle():
    theorem = theorem_of("E[exp(Y)] >= exp(E[Y])", BOW)
    assert theorem.oracles == ("Jensen's inequality",)


def test_a_budget_ends_at_the_same_place_each_time():
    spent = []
    for _ in range(2):
        whole = Budget(10_000)
        with pytest.raises(TooLarge):
            theorem_of("(P(x) + P(y) + P(x, y))^30 = 1", BOW, budget=whole.part(500))
        spent.append(whole.spent)
    assert spent == [501, 501]


def test_a_wrong_search_ends_in_a_fault_and_never_in_a_verdict(monkeypatch):
    monkeypatch.setattr(search, "by_rewriting", lambda _, claim: Proof("combination", claim))
    with pytest.raises(Fault, match="the kernel rejected"):
        sc.check("P(y | do(x)) = P(y | x)", BOW)


@pytest.mark.parametrize(
    "text",
    [
        "E[Y] = E[Y | Z > 0] P(Z > 0) + E[Y | Z <= 0] (1 - P(Z > 0))",
        "E[Y] = E[Y | X = 1] P(X = 1) + E[Y | X != 1] P(X != 1)",
        "E[Y] = E[E[Y | X > 0, Z] P(X > 0 | Z) + E[Y | X <= 0, Z] P(X <= 0 | Z)]",
        "P(Y <= t | Z <= s) = P(Z <= s | Y <= t) P(Y <= t) / P(Z <= s)",
        "E[Y | X = 1 or Z = 1] P(X = 1 or Z = 1) = E[Y * 1(X = 1 or Z = 1)]",
        "Cov(X, Y | Z <= 0) P(Z <= 0) = E[X * Y * 1(Z <= 0)] - E[X | Z <= 0] E[Y * 1(Z <= 0)]",
    ],
)
def test_a_conditional_on_a_range_is_weighed_by_its_chance(text):
    assert theorem_of(text, "Z -> X -> Y; Z -> Y").oracles == ()


def test_the_weight_of_a_stratum_may_be_written_as_what_it_equals():
    effect = f"E[Y_{{D=1}} - Y_{{D=0}} | {COMPLIERS}]"
    text = f"E[Y | Z=1] - E[Y | Z=0] = {effect} * (E[D | Z=1] - E[D | Z=0])"
    assert theorem_of(text, INSTRUMENT, "D_{Z=1} >= D_{Z=0}")
    assert not theorem_of(text, INSTRUMENT)
