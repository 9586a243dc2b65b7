"""Assumptions are sorted once and cited by their labels; a known distribution is one study."""

import pickle

import pytest
from click.testing import CliRunner

import symcausal as sc
from symcausal.budget import Budget
from symcausal.cli.derive import derive as derive_command
from symcausal.verbs.arguments import read_setting

BOW = "X -> Y; X <-> Y; X, Y in {0, 1}"
GRAPH = sc.Graph("Z -> X -> Y; Z -> Y; Y -> S")
KINDS = ("independences", "separations", "on_units", "on_averages", "on_symbols")
IGNORABLE, MONOTONE = "Y_x _||_ X", "Y_{X=1} >= Y_{X=0}"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Y_x _||_ X | Z", "independences"),
        ("(Y _||_ X | Z) in G(cut out of X)", "separations"),
        (MONOTONE, "on_units"),
        ("P(X=1 | Z=0) = 0", "on_units"),
        ("P(X=1 | Z=0) <= 1/2", "on_averages"),
        ("delta > 0", "on_symbols"),
    ],
)
def test_an_assumption_is_of_exactly_one_kind(text, kind):
    assume = read_setting(GRAPH, assume=text).theory.assume
    assert [each for each in KINDS if getattr(assume, each)] == [kind]


def test_each_part_of_a_conjunction_keeps_its_label_through_a_pickle():
    assume = read_setting(GRAPH, assume={"range": "0 <= Y <= 1"}).theory.assume
    assert [each.label for each in pickle.loads(pickle.dumps(assume)).labelled] == ["range"] * 2


@pytest.mark.parametrize(
    ("text", "outcome", "given", "arms", "is_whole"),
    [
        ("P(X, Y | Z)", "XY", "Z", {}, True),
        ("P(Y | do(X))", "Y", "", {"X": None}, True),
        ("P(Y_{X=1}, Z)", "ZY", "", {"X": 1}, True),
        ("P(X, Y | S=1)", "XY", "S", {}, False),
        ("P(Y_x, X)", "XY", "", {"X": None}, False),
    ],
)
def test_a_known_distribution_is_a_study(text, outcome, given, arms, is_whole):
    (study,) = read_setting(GRAPH, known=text).theory.studies
    assert (study.named(study.outcome), study.named(study.given)) == ([*outcome], [*given])
    assert (study.arms, study.is_whole) == (arms, is_whole)


@pytest.mark.parametrize("assume", [{"no confounding": IGNORABLE}, f"no confounding: {IGNORABLE}"])
def test_each_verb_cites_a_label(assume):
    cited = f"{IGNORABLE} (no confounding)"
    derivation = sc.derive("E[Y_x]", BOW, assume=assume)
    assert cited in derivation.text(steps=True)
    assert sc.check(derivation.latex(steps=True), BOW, assume=assume).ok
    assert cited in sc.bound("PNS(X, Y)", BOW, assume=assume).text(steps=True, columns=None)
    report = sc.check("E[Y_x] = E[Y | x]", BOW, assume=assume)
    assert cited in report.text() and "no confounding" in report.html()


def test_a_report_cites_no_label_that_its_proofs_do_without():
    assume = {"trial": IGNORABLE, "idle": "E[X] = 1/2", "scale": "Y in [0, 1]"}
    text = sc.check("E[Y | x] = E[Y_x] <= 1", "X -> Y; X <-> Y", assume=assume).text()
    assert "(trial)" in text and "(scale)" in text and "idle" not in text


def test_a_label_in_a_paper_and_on_the_command_line(tmp_path):
    lines = [f"model {BOW}", f"assume A1: {MONOTONE}", "check"]
    text = "".join(f"% symcausal: {line}\n" for line in lines) + r"\[ E[Y_{X=1}] \ge E[Y_{X=0}] \]"
    (path := tmp_path / "paper.tex").write_text(text)
    assert f"{MONOTONE} (A1)" in sc.check_file(path).text()
    arguments = ["E[Y_x]", BOW, "--steps", "--assume", f"trial: {IGNORABLE}"]
    assert "(trial)" in CliRunner().invoke(derive_command, arguments).output


def test_a_label_stays_text_in_latex():
    latex = sc.derive("E[Y_x]", BOW, assume={r"50% \input{x}": IGNORABLE}).latex(steps=True)
    assert r"50\%" in latex and r"\input" not in latex


@pytest.mark.parametrize("assume", [{1: IGNORABLE}, {"a\nb": IGNORABLE}, {"": IGNORABLE}, {"a": 1}])
def test_a_label_and_its_statement_must_be_text(assume):
    with pytest.raises(sc.InputError, match="text"):
        sc.derive("E[Y_x]", BOW, assume=assume)


def test_small_steps_count_against_the_whole_budget():
    whole = Budget(10)
    steps = whole.in_steps(100)
    assert all(steps.affords(30) for _ in range(33)) and whole.spent == 9
    with pytest.raises(sc.TooLarge):
        steps.spend(30)


def test_a_step_on_equations_cites_only_the_values_that_it_needs():
    model, assume = "X = U1; Y = a*X + b + U2", {"slope": "a = 2", "level": "b = 1"}
    text = sc.check("E[Y_{X=1} - Y_{X=0}] = 2", model, assume=assume).text()
    assert "a = 2 (slope)" in text and "level" not in text
