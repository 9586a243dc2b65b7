"""`symcausal bound`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import symcausal as sc
from symcausal.cli.main import commands
from tests.bounds.studies import BOW, INSTRUMENT, diagram

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = {
    "seen.csv": "X,Y,n\n1,1,2\n1,0,998\n0,1,28\n0,0,972\n",
    "trial.csv": "X,Y,n\n1,1,16\n1,0,984\n0,1,14\n0,0,986\n",
    "other.csv": "X,Y,n\n1,1,900\n1,0,100\n0,1,14\n0,0,986\n",
}
STUDY = [BOW, "--values", "X,Y=0,1", "--count", "n", "--data", "seen.csv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def bound(*arguments):
    return CliRunner().invoke(commands, ["bound", *map(str, arguments)], catch_exceptions=False)


def test_values_are_declared_in_the_file_or_on_the_command_line():
    from_file = bound("TE(X, Y)", EXAMPLES / "instrument.dag")
    assert from_file.output == bound("TE(X, Y)", INSTRUMENT, "--values", "Z,X,Y=0,1").output
    assert "The bounds are sharp." in from_file.output


@pytest.mark.parametrize("flags", [[], ["--numeric"]])
def test_an_experiment_beside_observations_says_what_is_known(flags):
    result = bound("PS(X, Y)", *STUDY, "--experiment", "trial.csv", "--json", *flags)
    found = json.loads(result.output)
    assert (found["format"], found["kind"], found["sharp"]) == (1, "bounds", True)
    assert [end["exact"] for end in found["value"]] == ["1/486", "5/162"]


def test_latex_is_that_of_python_with_the_rest_as_comments():
    lines = bound("TE(X, Y)", *STUDY, "--latex").output.splitlines()
    mathematics = "\n".join(line for line in lines if not line.startswith("%"))
    assert mathematics == sc.bound("TE(X, Y)", diagram(BOW)).latex()
    assert "% Value: [-513/1000 (-0.513), 487/1000 (0.487)]" in lines


def test_the_model_at_an_end_reads_back():
    found = json.loads(bound("TE(X, Y)", *STUDY, "--attain", "upper", "--json").output)
    assert str(sc.derive("TE(X, Y)", found["model"]).formula) == "487/1000"


def test_the_constraints_are_listed():
    output = bound("TE(X, Y)", EXAMPLES / "instrument.dag", "--constraints").output
    assert output.count("Constraint: ") == 4


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([*STUDY, "--experiment", "other.csv"], 2, "P(X = 1, Y = 0) <= P(Y = 0 | do(X=1))"),
        ([BOW], 2, "--values X=0,1"),
        ([BOW, "--values", "X,Y=0,1", "--numeric"], 2, "needs --data"),
        ([*STUDY, "--numeric", "--latex"], 2, "--latex does not apply"),
        ([BOW, "--values", "X,Y=0,1", "--known", "P(Y | do(X))"], 3, "of the evidence"),
    ],
)
def test_a_refusal_names_its_cause(arguments, status, message):
    result = bound("PN(X, Y)", *arguments)
    assert result.exit_code == status
    assert message in result.output
