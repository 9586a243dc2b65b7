"""Time one call in a process of its own, so that one that hangs or fills memory harms no other."""

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

TIME_LIMIT = 10
MEMORY_LIMIT = 4 << 30
ENOUGH_SECONDS = 0.25


class Timing(NamedTuple):
    seconds: float | None
    """The median CPU time of a call, its child processes included. None if it gave no answer."""
    megabytes: float = 0
    """The peak resident memory of the whole process."""
    answer: Any = None


def _clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _run(
    prepare: Callable[[], Callable[[], Any]], summary: Callable[[Any], Any], pipe: Any
) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    try:
        call, times = prepare(), []
        # The first call pays for imports, so it counts only where it is too slow to repeat.
        while len(times) < 2 or sum(times[1:]) < ENOUGH_SECONDS:
            start = _clock()
            answer = call()
            times.append(_clock() - start)
            if times[0] > TIME_LIMIT / 3:
                break
        peak = max(
            resource.getrusage(who).ru_maxrss
            for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )
        pipe.send(Timing(statistics.median(times[1:] or times), peak / 1024, summary(answer)))
    except BaseException as error:
        pipe.send(Timing(None, answer=f"{type(error).__name__}: {str(error)[:60]}"))


def timed(
    prepare: Callable[[], Callable[[], Any]],
    summary: Callable[[Any], Any],
    limit: float = TIME_LIMIT,
) -> Timing:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=_run, args=(prepare, summary, theirs)
    )
    process.start()
    theirs.close()
    try:
        timing: Timing = ours.recv() if ours.poll(limit) else Timing(None, answer="time-out")
    except EOFError:
        timing = Timing(None, answer="crash")
    process.kill()
    process.join()
    return timing


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
