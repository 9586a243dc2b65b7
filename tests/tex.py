"""Compile LaTeX with pdflatex, and fail on an error, a missing character or an overfull line."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest


def compile_latex(source: str, folder: Path) -> Path:
    """The PDF of a whole document. The test is skipped where pdflatex is not installed."""
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not installed")
    (folder / "page.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    done = subprocess.run(
        [*command, "page.tex"], cwd=folder, capture_output=True, timeout=120, check=False
    )
    log = (folder / "page.log").read_text(encoding="utf-8", errors="replace")
    assert done.returncode == 0, log[log.find("\n!") :][:1000]
    faults = re.findall(r"^(?:Overfull|Missing character|.*invalid in math mode).*", log, re.M)
    assert not faults, "\n".join(faults)
    return folder / "page.pdf"
