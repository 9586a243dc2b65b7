"""`symcausal verify`, and the option `--certificate`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import symcausal as sc
from symcausal.cli.main import commands
from symcausal.verbs import verify

FRONT_DOOR, BOW = "X -> M -> Y; X <-> Y", "X -> Y; X <-> Y"
FILE = Path("proof.json")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(commands, [*map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "claims"),
    [
        (["derive", "P(y | do(x))", FRONT_DOOR], ["holds"]),
        (["derive", "P(y | do(x))", BOW], ["is not identifiable"]),
        (["bound", "TE(X, Y)", BOW, "--values", "X,Y=0,1"], ["holds"]),
        (["check", "P(y | do(x)) = P(y | x) = P(x, y) / P(x)", "--model", BOW], ["fails", "holds"]),
    ],
)
def test_what_a_command_writes_verifies(command, claims):
    assert run(*command, "--certificate", FILE).output == run(*command).output
    result = run("verify", FILE, "--json")
    found = json.loads(result.output)
    assert (result.exit_code, found["verdict"]) == (0, "verified")
    assert [each["claim"] for each in found["theorems"]] == claims


def test_an_oracle_leaves_it_undecided():
    run("derive", "E[Y_x]", "X = U; Y = 2*X; U ~ Normal(0, 1)", "--certificate", FILE)
    result = run("verify", FILE)
    assert result.exit_code == 3
    assert "Oracles: closed form" in result.output
    assert "Verified" not in result.output


def test_a_certificate_overwrites_neither_the_model_nor_the_output():
    Path("model.dag").write_text(FRONT_DOOR)
    command = "derive", "P(y | do(x))", "model.dag", "--certificate"
    assert run(*command, "model.dag").exit_code == run(*command, FILE, "-o", FILE).exit_code == 2
    assert Path("model.dag").read_text() == FRONT_DOOR


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "P(y) = 1", "not JSON"),
        (lambda text: "[]", "lists no certificates"),
        (lambda text: "{}", "not a certificate"),
        (lambda text: f"[{text}, 3]", "item 2"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: "9" * 100_000, "too many digits"),
        (lambda text: text + " " * 200_000, "larger than the limit"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 1"),
        (lambda text: text.replace('"format": 1', '"format": 1, "format": 1'), "one key twice"),
        (lambda text: text.replace('[["X", "Y"]]', '[["X", "M"]]'), "proof is rejected"),
    ],
)
def test_a_bad_file_gets_a_clear_error(monkeypatch, damage, cause):
    monkeypatch.setattr(verify, "MAX_BYTES", 150_000)
    FILE.write_text(damage(json.dumps(sc.derive("P(y | do(x))", FRONT_DOOR).certificate())))
    result = run("verify", FILE)
    assert result.exit_code == 2
    assert cause in result.output
    assert FILE.name in result.output
