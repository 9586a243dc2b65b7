"""The derivations of derivations.toml, and how to check one."""

import tomllib
from pathlib import Path

import symcausal as sc

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def model_of(case):
    values = {name: [0, 1] for name in case.get("binary", "").split()}
    if "equations" in case:
        return sc.SCM(case["equations"])
    return sc.Graph(case["graph"], values=values)


def report_on(case):
    options = {key: case[key] for key in ("assume", "treatment") if key in case}
    return sc.check(case["text"], model_of(case), **options)


def letters(report):
    """R for a step proved, W for one refuted, D for a definition, ? for one left open."""
    letter = {"proved": "R", "refuted": "W", "unproved": "?", "defined": "D"}
    return "".join(letter[s.verdict] for s in report.steps)
