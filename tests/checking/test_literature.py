import pytest

from tests.checking.claims import assert_refutes
from tests.checking.literature import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.topic}: {case.text[:50]}")
def test_a_right_step_is_proved_and_a_wrong_one_refuted(case):
    (step,) = case.check().steps
    assert step.verdict == ("proved" if case.is_right else "refuted")
    if case.is_right:
        assert step.rule
    else:
        assert step.why
        assert_refutes(step, case.model)
