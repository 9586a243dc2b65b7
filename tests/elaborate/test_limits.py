"""What is too large is refused, and what is merely long is read."""

import re
import subprocess
import sys

import pytest

import symcausal as sc
from symcausal.elaborate.chains import read_chains
from symcausal.elaborate.reading import read_query

MODEL = sc.Graph("Z -> X -> Y")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("1+" * 1_100_000 + "1", id="length"),
        pytest.param("(" * 5000 + "1" + ")" * 5000, id="brackets"),
        pytest.param("sum_z " * 5000 + "P(z)", id="sums"),
        pytest.param(r"\text{" * 5000, id="braces"),
        pytest.param("E_{X=" * 25 + "1" + "}[Y]" * 25, id="subscripts"),
        pytest.param("9" * 5000, id="digits"),
        "9**9**9",
        "((9^{99})^{99})^{99}",
        "1e999999999",
        "factorial(99999999)",
        "floor(exp(exp(99)))",
        r"\sum_{z=0}^{99999999999} P(z)",
        r"\def\a{\a\a} \a",
        r"\def\a#1{\a{#1#1}} \a{x}",
    ],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(sc.TooLarge):
        sc.parse(text, MODEL)


def test_a_formula_of_ten_thousand_terms_is_read():
    assert (
        len(read_query("\n+ ".join(["P(y | x)"] * 10_000), MODEL.vocabulary).term.terms) == 10_000
    )


def test_a_chain_of_a_thousand_steps_is_read():
    rows = r"\\".join([r"&= \sum_z P(y \mid z) P(z) && \text{why}"] * 1000)
    (chain,) = read_chains(rf"\begin{{align}} P(y) {rows} \end{{align}}", MODEL.vocabulary)
    assert [claim.annotation for claim in chain.claims] == ["why"] * 1000


def test_a_short_query_loads_none_of_the_rarer_readers():
    script = (
        "import sys, symcausal as sc; sc.parse('P(y | do(x))', sc.Graph('X -> Y'));"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "elaborate.elaborator" in loaded
    rarer = "effects|symbols|sums|laws|commands|layout|macros"
    assert not re.findall(rf"(?:elaborate|syntax)[.\w]*\.(?:{rarer})", loaded)
