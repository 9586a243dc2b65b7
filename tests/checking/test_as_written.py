"""Letters that the text does not define."""

import pytest

import symcausal as sc


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ("E[Y] = q E[Y | A=1] + (1 - q) E[Y | A=0]", "unproved"),
        ("E[Y] = q E[Y | A=1] + (1 - q) E[Y | A=0], where q = P(A=1)", "proved"),
        ("E[Y] = q E[Y | A=1] + (1 - q) E[Y | A=0], where q = P(A=0)", "refuted"),
        ("Var(c Y) = c Var(Y)", "refuted"),
        ("Var(Y + c) = Var(Y)", "proved"),
        ("P(Y > t) = P(Y > 0)", "refuted"),
        ("E[Y_{L=q}] = E[Y]", "refuted"),
    ],
)
def test_a_letter_defined_only_in_prose_refutes_nothing(step, verdict):
    found = sc.check(step, "L -> A -> Y; L -> Y; A in {0, 1}").steps[0]
    assert found.verdict == verdict
    assert ("`q` is not defined" in str(found.why)) == (verdict == "unproved")


@pytest.mark.parametrize(
    ("step", "verdict"), [("b = 0", "refuted"), ("b = E[Y | X=1] - E[Y | X=0]", "proved")]
)
def test_a_letter_of_an_assumption_is_checked_and_not_defined_anew(step, verdict):
    (found,) = sc.check(step, "X -> Y", assume="E[Y | x] = a + b*x").steps
    assert found.verdict == verdict
    assert found.rule != "definition"
