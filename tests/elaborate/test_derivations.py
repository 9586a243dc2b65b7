"""Derivations are read as their authors typed them."""

import pytest

from symcausal.elaborate.chains import read_chains
from symcausal.printing.text import to_text
from tests.elaborate.derivations import CASES, letters, model_of, report_on


@pytest.mark.parametrize("name", CASES)
def test_each_step_gets_the_verdict_that_its_author_deserves(name):
    assert letters(report_on(CASES[name])) == CASES[name]["steps"]


@pytest.mark.parametrize("name", CASES)
def test_line_ends_and_a_byte_order_mark_change_nothing(name):
    case = CASES[name]
    vocabulary, treatment = model_of(case).vocabulary, case.get("treatment", ())

    def steps(text):
        chains = read_chains(text, vocabulary, treatment=treatment)
        return [to_text(claim.statement) for chain in chains for claim in chain.claims]

    assert steps("\ufeff" + case["text"].replace("\n", "\r\n")) == steps(case["text"])
