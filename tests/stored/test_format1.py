"""What users stored still opens, whole. The files in `format1` are never edited."""

import json
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner

import symcausal as sc
from symcausal.cli.main import commands

STORED = Path(__file__).parent / "format1"
EQUATIONS, DIAGRAM = str(STORED / "model.scm"), str(STORED / "model.dag")
COMMANDS = {
    "derivation": ["derive", "E[Y]", EQUATIONS, "--steps"],
    "bounds": ["bound", "TE(X, Y)", DIAGRAM],
    "report": ["check", "P(y | do(x)) = P(y | x)", "--model", DIAGRAM],
    "axioms": ["axioms", EQUATIONS],
}


def stored(kind):
    return json.loads((STORED / f"{kind}.json").read_text(encoding="utf-8"))


def keys(data, path=""):
    if isinstance(data, dict):
        return {key for name, part in data.items() for key in keys(part, f"{path}/{name}")}
    if isinstance(data, list):
        return {path}.union(*(keys(part, path) for part in data))
    return {path}


def test_models_keep_their_meaning():
    b, m, p = sympy.symbols("b m p")
    assert sympy.expand(sc.derive("E[Y]", EQUATIONS).formula - m - b * (p + (1 - p) / 4)) == 0
    assert sc.derive("Var(Y_{X=1})", EQUATIONS).formula == 6
    graph = sc.load(DIAGRAM)
    assert (graph.latent, graph.exposures, graph.outcomes) == (("hidden cause",), ("X",), ("Y",))
    assert (len(graph.directed), graph.values["Z"]) == (4, (0, 1))


@pytest.mark.parametrize("kind", COMMANDS)
def test_no_key_of_a_result_is_lost(kind):
    today = json.loads(CliRunner().invoke(commands, [*COMMANDS[kind], "--json"]).stdout)
    assert keys(stored(kind)) <= keys(today)


def test_the_formulas_and_models_in_results_read_back():
    formula = sc.parse(stored("derivation")["formula"], EQUATIONS)
    assert sympy.expand(formula - sc.derive("E[Y]", EQUATIONS).formula) == 0
    assert sc.check(f"TE(X, Y) >= {stored('bounds')['lower']}", DIAGRAM).ok
    model = sc.SCM(stored("report")["steps"][0]["counterexample"]["model"])
    assert sc.derive("P(Y=1 | do(X=1)) - P(Y=1 | X=1)", model).formula != 0
