"""A limit on the work of one search, and a line of progress for whoever waits at a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Protocol

from symcausal.errors import TooLarge

QUIET_SECONDS = 1.0


class Spend(Protocol):
    """Is told of the work done and of that foreseen, and may stop it by raising."""

    def __call__(self, work: int, ahead: int = 0, /) -> None: ...


@contextmanager
def metered(task: str, limit: int, refusal: str) -> Iterator[Spend]:
    """The limit counts operations and not seconds, so that each machine gives the same outcome."""
    spent, shown, due = 0, "", monotonic() + QUIET_SECONDS

    def spend(work: int, ahead: int = 0) -> None:
        nonlocal spent, shown, due
        spent += work
        if spent + ahead > limit:
            raise TooLarge(refusal)
        if monotonic() > due and sys.stderr.isatty():
            shown, due = f"{task}: {spent / limit:.0%} of the work allowed", monotonic() + 0.2
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)

    try:
        yield spend
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
