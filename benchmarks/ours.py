"""Our side of each job. As for the peers, the timed call starts from plain lists or text."""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

from workloads import BinaryModel, Separation, Workload

import symcausal as sc

Timed = Callable[[], Any]


def graph(w: Workload) -> sc.Graph:
    return sc.Graph.from_edges(w.directed, w.bidirected, variables=w.nodes)


def effect_query(w: Workload) -> str:
    return f"P({w.outcome.lower()} | do({w.treatment.lower()}))"


def ett_query(w: Workload) -> str:
    return f"P({w.outcome}_{{{w.treatment}=0}} = 0 | {w.treatment} = 1)"


def _derived(query: str, w: Workload) -> Any:
    try:
        return sc.derive(query, graph(w))
    except sc.NotIdentifiable:
        return None


def _printed(query: str, w: Workload) -> Timed:
    return lambda: (found := _derived(query, w)) and found.latex(width=None)


def verdict(w: Workload) -> Timed:
    query = effect_query(w)
    return lambda: _derived(query, w)


def formula(w: Workload) -> Timed:
    return _printed(effect_query(w), w)


def ett(w: Workload) -> Timed:
    return _printed(ett_query(w), w)


def rechecked(query: Callable[[Workload], str], w: Workload) -> Timed:
    """Does the formula's stored certificate verify, with no oracle?"""
    return lambda: not sc.verify(_derived(query(w), w).certificate()).oracles


def separated(q: Separation) -> Timed:
    return lambda: graph(q.graph).d_separated(q.left, q.right, given=q.given)


def adjust(w: Workload) -> Timed:
    return lambda: next(iter(graph(w).adjustment_sets(w.treatment, w.outcome)), None)


def adjustments(w: Workload) -> Timed:
    return lambda: list(graph(w).adjustment_sets(w.treatment, w.outcome))


def boolean_text(m: BinaryModel, symbolic: bool = False) -> str:
    def true_rows(v: str) -> str:
        parents, width = m.parents[v], len(m.parents[v])
        rows = [
            " and ".join(
                p if row >> width - 1 - i & 1 else f"not {p}" for i, p in enumerate(parents)
            )
            for row, bit in enumerate(m.tables[v])
            if bit
        ]
        return " or ".join(rows) or "0"

    return "\n".join(
        f"U_{v} ~ Bernoulli({f'p_{v}' if symbolic else m.flips[v]})\n"
        f"{v} = ({true_rows(v)}) != U_{v}"
        for v in m.parents
    )


def counterfactual_query(m: BinaryModel) -> str:
    return f"P({m.outcome}_{{{m.treatment}=0}} = 1 | {m.treatment} = 1, {m.outcome} = 1)"


def counterfactual(m: BinaryModel) -> Timed:
    text, query = boolean_text(m), counterfactual_query(m)
    return lambda: sc.derive(query, sc.SCM(text)).formula


def gaussian_text(w: Workload) -> str:
    terms: dict[str, list[str]] = {v: [] for v in w.nodes}
    for a, b in w.directed:
        terms[b].append(f"b_{a}_{b}*{a}")
    return "\n".join(
        f"{v} = {' + '.join([*terms[v], f'U_{v}'])}; U_{v} ~ Normal(0, s_{v})" for v in w.nodes
    )


def gaussian(w: Workload) -> Timed:
    import sympy

    text = gaussian_text(w)
    query = f"E[{w.outcome}_{{{w.treatment}=x}} | {w.treatment} = a, {w.outcome} = b]"

    def call() -> Any:
        sympy.core.cache.clear_cache()
        return sc.derive(query, sc.SCM(text)).formula

    return call


def instrument(levels: int) -> Timed:
    values = {"Z": list(range(levels)), "X": [0, 1], "Y": [0, 1]}

    def call() -> tuple[int, int]:
        bounds = sc.bound("TE(X, Y)", sc.Graph("Z -> X -> Y; X <-> Y", values=values))
        return len(bounds.lower.args), len(bounds.upper.args)

    return call


def cold_start(_: object) -> Timed:
    code = "import symcausal as s; s.derive('P(y | do(x))', s.Graph('X->M->Y; X<->Y')).latex()"
    return lambda: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
