"""Run symcausal, or its tests, from a checkout. It needs only Python, and sets up `.venv` itself.

python run.py derive "E[Y_x | H=h]" examples/homework.scm    any symcausal command
python run.py test [PYTEST OPTIONS]
python run.py lint                                           ruff, mypy and the import order
python run.py docs                                           the manual as a site, in site/
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
TOOLS = HOME / ("Scripts" if os.name == "nt" else "bin")
LINT = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]


def install(extra: str) -> None:
    """Install the package with one extra, unless that was done for this `pyproject.toml`."""
    project, stamp = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed-{extra}"
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {HOME} ...", file=sys.stderr)
    if not any(TOOLS.glob("pip*")):
        venv.create(HOME, with_pip=True)
    target = f".[{extra}]" if extra else "."
    pip = [TOOLS / "python", "-m", "pip", "install", "--quiet", "--editable", target]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_bytes(project)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("test")
        pytest = [TOOLS / "python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4"]
        return subprocess.call([*pytest, *arguments[1:]], cwd=ROOT)
    if arguments[:1] == ["lint"]:
        install("lint")
        return max(subprocess.call([TOOLS / tool, *rest], cwd=ROOT) for tool, *rest in LINT)
    if arguments[:1] == ["docs"]:
        install("docs")
        return subprocess.call([TOOLS / "sphinx-build", "-qW", "docs", "site"], cwd=ROOT)
    install("")
    return subprocess.call([TOOLS / "python", "-m", "symcausal", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("symcausal needs Python 3.11 or later.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
