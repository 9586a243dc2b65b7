"""Time every feature from Python and from the command line, and print a table in Markdown."""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial

from features import FEATURES, Feature
from timing import Timing, shown, timed

TIME_LIMIT = 60


def _command(arguments: list[str]) -> None:
    done = subprocess.run([sys.executable, "-m", "symcausal", *arguments], capture_output=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr.decode())


def _cell(call: Callable[[], object] | None) -> tuple[str, bool]:
    if call is None:
        return "", True
    timing: Timing = timed(lambda: call, lambda _: None, TIME_LIMIT)
    if timing.seconds is None:
        return timing.answer, False
    return f"{shown(timing.seconds)}, {timing.megabytes:.0f} MB", True


def _row(feature: Feature, size: int, seed: int) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        use = feature.use(size, seed)
        cells = [_cell(use.call), _cell(use.command and partial(_command, use.command))]
    texts, answered = zip(*cells, strict=True)
    return f"| {feature.name} | {size:,} {feature.unit} | {' | '.join(texts)} |", all(answered)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only features whose names hold one of these")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}\n\n| Feature | Size | Python | Command line |\n|---|--:|--:|--:|")
    failed = False
    for feature in FEATURES:
        if not options.names or any(name in feature.name for name in options.names):
            for size in feature.sizes:
                row, answered = _row(feature, size, options.seed)
                print(row, flush=True)
                failed |= not answered
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
