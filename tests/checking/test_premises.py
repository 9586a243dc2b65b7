"""A step is proved only for what its author wrote, whichever way a premise is read."""

import pytest

import symcausal as sc
from symcausal.printing.text import to_text

BOW = "X -> Y; X <-> Y"
BINARY = BOW + "; X, Y in {0, 1}"


def step_of(text, model, **options):
    (step,) = sc.check(text, model, **options).steps
    return step


@pytest.mark.parametrize(
    "text",
    [
        "X = 1 => P(Y=1) = P(Y_{X=1} = 1)",
        "X >= 1 => P(Y=1) = P(Y_{X=1} = 1)",
        "X != 0 => P(X=1) = 1",
        "X = Y => E[X] = E[Y]",
        "Y_{X=1} > Y_{X=0} => TE(X, Y) = 1",
        "Y_{X=1} - Y_{X=0} = 1 => TE(X, Y) = 1",
    ],
)
def test_a_premise_that_picks_out_units_is_not_assumed_of_all(text):
    step = step_of(text, BINARY)
    assert step.verdict == "unproved" and "`assume`" in to_text(step.why)


@pytest.mark.parametrize(
    "text",
    [
        "P(y | x) = P(y) => P(y | x') = P(y)",
        "Y_x _||_ X => E[Y_x - Y_{x'}] = E[Y | x] - E[Y | x']",
        "P(y | x) = P(y | do(x)) => P(y' | x) = P(y' | do(x))",
    ],
)
def test_a_premise_about_one_value_is_not_assumed_of_all(text):
    step = step_of(text, BOW)
    assert step.verdict == "unproved" and "`assume`" in to_text(step.why)


@pytest.mark.parametrize(
    "text",
    [
        "X = 1 => E[Y | X=1] = E[Y_{X=1} | X=1]",
        "Y_{X=1} >= Y_{X=0} => E[Y_{X=1}] >= E[Y_{X=0}]",
        "Y_x _||_ X => P(y | do(x)) = P(y | x)",
        "P(y | x) = P(y) => P(x | y) = P(x)",
        "P(y | x) = P(y) => X _||_ Y",
        "Y >= 0 => E[Y] >= 0",
    ],
)
@pytest.mark.parametrize("model", [BOW, BOW + "; X in {0, 1}"])
def test_an_implication_that_holds_as_written_is_proved(text, model):
    assert step_of(text, model).verdict == "proved"


def test_a_step_that_fails_even_where_all_units_meet_the_premise_is_refuted():
    assert step_of("X = 1 => P(Y=1) = P(Y_{X=0} = 1)", BINARY).verdict == "refuted"


def test_a_lone_bound_on_a_variable_says_nothing_of_other_worlds():
    step = step_of("E[Y_x] <= 0", BOW, assume="Y <= 0")
    assert step.verdict == "unproved" and "Y_x <= 0" in to_text(step.why)
    assert step_of("E[Y_x] <= 0", BOW, assume="Y_x <= 0").verdict == "proved"
    assert step_of("E[Y_x] <= 1", BOW, assume="Y in [0, 1]").verdict == "proved"


@pytest.mark.parametrize("text", ["E[Y] != tau", "E[Y] != E[X] + tau", "E[Y] != 1 - 1"])
def test_a_denial_is_not_proved_by_choosing_a_number(text):
    assert step_of(text, BOW).verdict != "proved"


@pytest.mark.parametrize(
    ("treatment", "verdict"),
    [("Z > 0", "unproved"), ("Z + U1 > 0", "proved"), ("(Z > 0) and (U1 > 0)", "unproved")],
)
@pytest.mark.parametrize(
    "formula", ["E[1(X=1) Y / P(X=1 | Z)]", "sum_z E[Y | X=1, z] P(z)"], ids=["weighted", "summed"]
)
def test_a_proof_on_the_diagram_needs_equations_that_fill_each_stratum(treatment, verdict, formula):
    model = f"Z = U0; X = {treatment}; Y = tanh(X*U2 + Z + U1*0); U0, U1, U2 ~ Normal(0, 1)"
    model = model.replace(" + U1*0", "") if "U1" in treatment else model
    assert step_of(f"E[Y_{{X=1}}] = {formula}", model).verdict == verdict
