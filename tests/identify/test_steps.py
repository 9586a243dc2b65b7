"""Derivations read as a textbook's do."""

import pytest

import symcausal as sc
from tests.identify.diagrams import BACK_DOOR, FRONT_DOOR, MEDIATION, NAPKIN, nested_napkin

EXCHANGE, ACTION, TOTAL = "rule 2 (exchange)", "rule 3 (action)", "total probability"


def rules(query, diagram, **options):
    return [step.rule for step in sc.derive(query, diagram, **options).steps]


def test_the_front_door_in_do_notation():
    expected = [TOTAL, EXCHANGE, ACTION, TOTAL, EXCHANGE, ACTION, EXCHANGE]
    assert rules("P(y | do(x))", FRONT_DOOR) == expected


def test_the_front_door_with_subscripts_uses_the_three_counterfactual_rules():
    used = rules("P(y | do(x))", FRONT_DOOR, notation="counterfactual")
    assert len(used) == 10
    assert set(used) == {"notation", TOTAL, "consistency", "independence", "exclusion"}


def test_a_named_set_is_derived_like_one_that_is_found():
    found, named = (rules("P(y | do(x))", BACK_DOOR, adjust=each) for each in (None, "Z"))
    assert found[:2] == named[:2] == [TOTAL, EXCHANGE]


def test_the_effect_on_the_treated_takes_three_lines():
    assert rules("P(Y_x = y | x')", BACK_DOOR) == [TOTAL, "independence", "consistency"]


def test_the_terms_of_a_contrast_advance_together():
    assert len(rules("TE(X, Y)", FRONT_DOOR)) <= len(rules("E[Y_x]", FRONT_DOOR)) + 2


def test_a_mean_stays_a_mean_on_every_line():
    text = sc.derive("NDE(X, Y, M)", MEDIATION).text(steps=True)
    assert "sum_y" not in text
    assert "Y_{X=1, m} _||_ M_{X=0} | C" in text


def test_an_assumption_is_named_where_it_is_used():
    derivation = sc.derive("E[Y_x]", BACK_DOOR + "; X <-> Y", assume="Y_x _||_ X | Z")
    assert [step.rule for step in derivation.steps] == [TOTAL, "assumption", "consistency"]


def test_an_assumption_that_the_diagram_does_not_need_is_not_used():
    assert "assumption" not in rules("E[Y_x]", BACK_DOOR, assume="Y_x _||_ X | Z")


def test_named_parts_enter_by_their_definitions():
    derivation = sc.derive("P(y | do(x))", nested_napkin(8))
    assert "definition" in [step.rule for step in derivation.steps]
    assert not derivation.as_dict(steps=True)["oracles"]


@pytest.mark.parametrize(
    ("diagram", "query", "expected"),
    [
        (BACK_DOOR, "P(y | do(x))", ["P(x, z) > 0 for all z"]),
        (BACK_DOOR, "E[Y_x | x']", ["P(x, z) > 0 for all z", "P(x') > 0"]),
        (NAPKIN, "P(y | do(x))", ["sum_w P(x | w, z) P(w) > 0", "P(w, z) > 0 for all w"]),
    ],
)
def test_positivity_conditions(diagram, query, expected):
    found = [str(condition) for condition in sc.derive(query, diagram).conditions]
    assert found[: len(expected)] == expected
