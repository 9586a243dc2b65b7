"""The jobs on which we are timed beside the peers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import ours
import peers
import truths
import workloads as w

US = "symcausal"


class Job(NamedTuple):
    name: str
    sizes: tuple[int, ...]
    make: Callable[[int, int], Any]
    """The input, from a size and a seed."""
    contestants: dict[str, Callable[[Any], Callable[[], Any]]]
    summary: Callable[[Any], Any]
    """What an answer comes to, as plain data."""
    truth: Callable[[Any], Any] | None = None
    """The right summary. Without it, the contestants are compared with each other."""
    proof: Callable[[Any], Callable[[], bool]] | None = None
    """An untimed check of our answer, where the summary says only that there is one."""


def _peers(task: str, *names: str) -> dict[str, Any]:
    return {name: getattr(peers, f"{task}_{name}") for name in names}


def _admg(kind: w.Kind) -> Callable[[int, int], w.Workload]:
    return partial(w.random_admg, kind=kind)


def _tagged(adapter: Any, squared: bool) -> Callable[[Any], Callable[[], Any]]:
    def prepare(workload: w.Workload) -> Callable[[], Any]:
        call = adapter(workload)
        return lambda: (call(), squared)

    return prepare


def _yes(_: Any) -> bool:
    return True


def _no(_: Any) -> bool:
    return False


_VERDICT = {US: ours.verdict, **_peers("identify", "antecedent", "pqp", "pyagrum", "y0")}
_FORMULA = {US: ours.formula, **_peers("identify", "pqp", "pyagrum", "y0")}
_SEPARATED = _peers("separated", "ciflypy", "antecedent", "pyagrum", "networkx", "pgmpy")
_STEPS = partial(ours.rechecked, ours.effect_query)
_SHAPES = {
    "adjustable": (_admg("adjustable"), (100, 1000)),
    "confounded": (_admg("confounded"), w.SIZES),
    "dense": (w.dense, (100, 300)),
    "layered": (w.layered, (100, 1000)),
    "deep chain": (lambda size, _: w.deep_chain(size), (100, 1000)),
    "many districts": (lambda size, _: w.many_districts(size), (100, 1000)),
    "front-door chain": (lambda size, _: w.front_door_chain(size), (16, 256)),
    "nested napkin": (lambda size, _: w.nested_napkin(size), (4, 256)),
}

JOBS = [
    Job("verdict, adjustable", (100, 1000), _admg("adjustable"), _VERDICT, truths.found, _yes),
    Job("verdict, confounded", w.SIZES, _admg("confounded"), _VERDICT, truths.found, _yes),
    Job("verdict, hedge", (100, 1000), _admg("hedge"), _VERDICT, truths.found, _no),
    *(
        Job(f"formula, {name}", sizes, make, _FORMULA, truths.found, _yes, _STEPS)
        for name, (make, sizes) in _SHAPES.items()
    ),
    Job(
        "ETT",
        (10, 30),
        _admg("adjustable"),
        {US: ours.ett, "y0": peers.ett_y0},
        truths.found,
        _yes,
        partial(ours.rechecked, ours.ett_query),
    ),
    Job(
        "all minimal adjustment sets",
        (10, 30),
        _admg("adjustable"),
        {US: ours.adjustments, **_peers("adjustments", "pyagrum")},
        truths.listed,
    ),
    Job(
        "one adjustment set",
        (100, 1000, 10_000),
        _admg("adjustable"),
        {US: ours.adjust, **_peers("adjust", "ciflypy", "networkx", "dowhy", "pyagrum", "pgmpy")},
        truths.found,
        _yes,
    ),
    Job(
        "separation",
        (100, 1000, 10_000),
        partial(w.separation, separated=True),
        {US: ours.separated, **_SEPARATED},
        bool,
        _yes,
    ),
    Job(
        "Boolean counterfactual",
        (10, 30, 100, 300),
        w.binary_model,
        {
            US: ours.counterfactual,
            **_peers("counterfactual", "pyagrum_twin", "pgmpy_twin", "pyagrum"),
        },
        truths.rounded,
        truths.counterfactual,
    ),
    Job(
        "linear-Gaussian, reduced",
        (8, 10),
        _admg("adjustable"),
        {
            US: _tagged(ours.gaussian, squared=False),
            "sympy": _tagged(partial(peers.gaussian_sympy, reduce=True), squared=True),
        },
        truths.at_a_point,
    ),
    Job(
        "bounds, instrument",
        (2, 5, 6),
        lambda size, _: size,
        {US: ours.instrument, "cddlib": peers.instrument_cddlib},
        list,
    ),
    Job(
        "new process to LaTeX",
        (3,),
        lambda *_: None,
        {US: ours.cold_start}
        | {
            name: lambda _, name=name: peers.cold_start(name)
            for name in ("pyagrum", "pqp", "antecedent", "y0")
        },
        _yes,
    ),
]
