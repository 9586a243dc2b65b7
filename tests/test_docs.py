"""Every example in the manual runs, and prints what the manual shows."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from symcausal.cli.main import commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.M | re.S)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page):
    source = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_command_line_examples(page):
    text = "".join(blocks(page, "console")).replace("\\\n ", " ")
    for session in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, expected = session.partition("\n")
        words = shlex.split(command.replace("python run.py", "symcausal"), comments=True)
        assert words[0] == "symcausal", "other commands belong in an `sh` block"
        result = CliRunner().invoke(commands, words[1:], catch_exceptions=False)
        if expected.strip():
            same = doctest.OutputChecker().check_output(expected, result.output, FLAGS)
            assert same, f"{command}\n{result.output}"
        else:
            assert result.exit_code == 0, f"{command}\n{result.output}"


def test_the_notebook_runs_and_typesets_its_results():
    import nbclient
    import nbformat

    notebook = nbformat.read("examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd="examples")
    results = [
        out.data for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out
    ]
    assert len(results) == 8
    assert all(len(forms) > 1 for forms in results)
