"""Install the peers in an environment of their own, and time symcausal beside them.

    python benchmarks/run.py [JOB ...] [--seed N] [--plot FILE]    beside the peers
    python benchmarks/run.py features [FEATURE ...] [--seed N]     every feature, alone

It needs Linux, and `cddexec` (Debian's libcdd-tools) for the row on bounds.
"""

import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE / ".venv"
PEERS = [
    "antecedent==2.4.1",
    "ciflypy==0.1.3",
    "dowhy==0.14",
    "pgmpy==1.1.2",
    "pqp==0.3.5",
    "pyagrum==3.3.1",
    "y0==0.2.11",
]
TOOLS = ["matplotlib", "pyarrow"]

if __name__ == "__main__":
    python = HOME / "bin" / "python"
    if not python.exists():
        venv.create(HOME, with_pip=True)
    install = [python, "-m", "pip", "install", "--quiet", *PEERS, *TOOLS, "-e", HERE.parent]
    subprocess.run(install, check=True, stdout=sys.stderr)
    # pip compiles what it installs, but not an editable checkout.
    subprocess.run([python, "-m", "compileall", "-q", HERE.parent / "symcausal"], check=True)
    alone = sys.argv[1:2] == ["features"]
    script = HERE / ("survey.py" if alone else "compare.py")
    sys.exit(subprocess.call([python, script, *sys.argv[1 + alone :]]))
