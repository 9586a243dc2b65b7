"""Derivations are read as their authors typed them."""

import pytest

from tests.notation.derivations import CASES, letters, report_on


@pytest.mark.parametrize("name", CASES)
def test_each_step_gets_the_verdict_that_its_author_deserves(name):
    assert letters(report_on(CASES[name])) == CASES[name]["steps"]
