"""One adapter per (task, peer). Each does its imports, then returns the call to time.

The timed call builds the peer's graph from plain lists. `identify_*`, `ett_*` and `adjust_*` calls
give None for "no answer exists". Formulas are built but not printed.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from workloads import BinaryModel, Edge, Separation, Workload

Timed = Callable[[], Any]


def _nx_dag(w: Workload, back_door: bool = False) -> Any:
    import networkx as nx

    dag = nx.DiGraph()
    dag.add_nodes_from(w.nodes)
    dag.add_edges_from(w.directed + w.hidden_edges())
    if back_door:
        dag.remove_edges_from(list(dag.out_edges(w.treatment)))
    return dag


def _y0_graph(w: Workload) -> Any:
    from y0.graph import NxMixedGraph

    return NxMixedGraph.from_str_edges(nodes=w.nodes, directed=w.directed, undirected=w.bidirected)


def _agrum_dag(nodes: list[str], edges: list[Edge], named: bool) -> tuple[Any, dict[str, int]]:
    import pyagrum as gum

    dag = gum.DAG()
    ids = {v: dag.addNode() for v in nodes}
    if named:
        for v, i in ids.items():
            dag.setName(i, v)
    for a, b in edges:
        dag.addArc(ids[a], ids[b])
    return dag, ids


def _agrum_full_dag(w: Workload) -> tuple[Any, dict[str, int]]:
    hidden = [f"U{i}" for i in range(len(w.bidirected))]
    return _agrum_dag(w.nodes + hidden, w.directed + w.hidden_edges(), named=False)


def _pgmpy_dag(w: Workload) -> Any:
    from pgmpy.base import DAG

    hidden = w.hidden_edges()
    dag = DAG(w.directed + hidden, latents={u for u, _ in hidden})
    dag.add_nodes_from(w.nodes)
    return dag


def _cifly_table(sets: str, start: str, *rules: str) -> Any:
    import ciflypy

    head = ["EDGES --> <--, <->", f"SETS {sets}", f"START {start} AT X", "OUTPUT ..."]
    return ciflypy.Ruletable("\n".join([*head, *rules]), table_as_string=True)


def _cifly_edges(w: Workload) -> tuple[dict[str, list[tuple[int, int]]], dict[str, int]]:
    ids = {v: i for i, v in enumerate(w.nodes)}
    directed = [(ids[a], ids[b]) for a, b in w.directed]
    return {"-->": directed, "<->": [(ids[a], ids[b]) for a, b in w.bidirected]}, ids


# P(y | do(x)). DoWhy is absent: its ID ignores which nodes are hidden.


def identify_y0(w: Workload) -> Timed:
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable

    return lambda: identify_outcomes(_y0_graph(w), Variable(w.treatment), Variable(w.outcome))


def identify_pyagrum(w: Workload) -> Timed:
    import pyagrum as gum

    def call() -> Any:
        dag, _ = _agrum_dag(w.nodes, w.directed, named=True)
        hidden = [(f"U{i}", list(pair)) for i, pair in enumerate(w.bidirected)]
        model = gum.CausalModel(dag, hidden, True)  # True keeps arcs between confounded nodes
        impact = gum.CausalImpact(model, on=w.outcome, doing=w.treatment)
        return (impact, model) if impact.isIdentified() else None  # impact borrows model

    return call


def identify_pqp(w: Workload) -> Timed:
    """The Rust entry point, which gives JSON text: pqp's best case."""
    from pqp.pqp import id as rust_id

    def call() -> str | None:
        text: str = rust_id(w.directed, w.bidirected, [w.treatment], [w.outcome], [])
        return None if "Hedge" in text else text

    return call


def identify_antecedent(w: Workload) -> Timed:
    """Gives a verdict; the result object carries no formula."""
    import antecedent
    from antecedent.errors import EffectNotIdentified
    from antecedent.graph import Admg

    def call() -> Any:
        graph = Admg.from_edges(w.nodes, w.directed, w.bidirected)
        query = antecedent.AverageEffect(w.treatment, w.outcome)
        try:
            return antecedent.identify(graph=graph, query=query, identifier="general.id")
        except EffectNotIdentified:
            return None

    return call


# Effect of treatment on the treated.


def ett_y0(w: Workload) -> Timed:
    from y0.algorithm.identify import Unidentifiable, idc_star
    from y0.dsl import Variable

    def call() -> Any:
        x, y, graph = Variable(w.treatment), Variable(w.outcome), _y0_graph(w)
        try:
            return idc_star(graph, {y @ -x: -y}, {x: +x})
        except Unidentifiable:
            return None

    return call


# d-separation.


def separated_networkx(q: Separation) -> Timed:
    import networkx as nx

    return lambda: nx.is_d_separator(_nx_dag(q.graph), q.left, q.right, set(q.given))


def separated_ciflypy(q: Separation) -> Timed:
    import ciflypy

    rules = "-->, <-> | <--, <-> | current in Z", "... | ... | current not in Z"
    table = _cifly_table("X, Z", "<--", *rules)

    def call() -> bool:
        edges, ids = _cifly_edges(q.graph)
        sets: dict[str, Any] = {"X": ids[q.left], "Z": [ids[v] for v in q.given]}
        return ids[q.right] not in ciflypy.reach(edges, sets, table)

    return call


def separated_pyagrum(q: Separation) -> Timed:
    import pyagrum  # noqa: F401

    def call() -> Any:
        dag, ids = _agrum_full_dag(q.graph)
        return dag.dSeparation(ids[q.left], ids[q.right], [ids[v] for v in q.given])

    return call


def separated_antecedent(q: Separation) -> Timed:
    from antecedent.graph import Admg

    w = q.graph
    return lambda: Admg.from_edges(w.nodes, w.directed, w.bidirected).m_separated(
        q.left, q.right, q.given
    )


def separated_pgmpy(q: Separation) -> Timed:
    import pgmpy.base  # noqa: F401

    return lambda: not _pgmpy_dag(q.graph).is_dconnected(q.left, q.right, q.given)


# One minimal adjustment set. With one treatment the back-door criterion finds every minimal set.


def adjust_networkx(w: Workload) -> Timed:
    import networkx as nx

    def call() -> Any:
        allowed = set(w.nodes)
        dag = _nx_dag(w)
        allowed -= nx.descendants(dag, w.treatment)
        dag.remove_edges_from(list(dag.out_edges(w.treatment)))
        return nx.find_minimal_d_separator(dag, w.treatment, w.outcome, restricted=allowed)

    return call


def adjust_ciflypy(w: Workload) -> Timed:
    """ciflypy ships no algorithms: this is four sweeps with our own rule tables."""
    import ciflypy

    up = _cifly_table("X", "<--", "... | <-- | true")
    down = _cifly_table("X", "-->", "... | --> | true")
    walk = _cifly_table(
        "X, T, A, Z", "<--",
        "... | --> | current not in T and current not in Z and next in A",
        "-->, <-> | <-- | next in A and next not in T",
        "-->, <-> | <-> | next in A",
        "... | <-- | current not in Z and next in A and next not in T",
        "... | <-> | current not in Z and next in A",
    )  # fmt: skip

    def call() -> set[str] | None:
        edges, ids = _cifly_edges(w)
        graph, x, y = ciflypy.Graph(edges, up), ids[w.treatment], ids[w.outcome]
        area = ciflypy.reach(graph, {"X": [x, y]}, up)
        cut = set(area).difference(ciflypy.reach(graph, {"X": x}, down))
        for source, target in (x, y), (y, x):
            seen = set(ciflypy.reach(graph, {"X": source, "T": x, "A": area, "Z": cut}, walk))
            if source == x and target in seen:
                return None
            cut &= seen
        return {w.nodes[i] for i in cut}

    return call


def _back_doors_pyagrum(w: Workload, first: bool) -> Timed:
    import pyagrum as gum

    def call() -> Any:
        dag, ids = _agrum_full_dag(w)
        hidden = set(range(len(w.nodes), len(ids)))
        found = gum.DoorCriteria.enumerateBackdoorSets(
            dag, ids[w.treatment], ids[w.outcome], excluded_nodes=hidden, stopAtFirst=first
        )
        sets = [{w.nodes[i] for i in members} for members in found]
        return next(iter(sets), None) if first else sets

    return call


def adjust_pyagrum(w: Workload) -> Timed:
    return _back_doors_pyagrum(w, first=True)


def adjust_pgmpy(w: Workload) -> Timed:
    from pgmpy.identification import Adjustment

    def call() -> set[str] | None:
        dag = _pgmpy_dag(w).with_role("exposures", w.treatment).with_role("outcomes", w.outcome)
        result, found = Adjustment("minimal").identify(dag)
        return set(result.get_role("adjustment")) if found else None

    return call


def adjust_dowhy(w: Workload) -> Timed:
    from dowhy.causal_identifier.auto_identifier import identify_generalized_adjustment_set as find

    def call() -> set[str] | None:
        found = find(_nx_dag(w), [w.treatment], [w.outcome], w.nodes)
        return set(found[0].get_adjustment_variables()) if found else None

    return call


# Every minimal adjustment set.


def adjustments_pyagrum(w: Workload) -> Timed:
    return _back_doors_pyagrum(w, first=False)


# Numeric counterfactual in a fully specified binary model.


def _network(m: BinaryModel, twin: bool) -> Iterator[tuple[str, list[str], list[int | float]]]:
    """Yield (node, parents, P(node = 1) for each row); `twin` adds the world under do(x=0)."""
    copied = {m.treatment}
    for v, parents in m.parents.items():
        ones: list[int | float] = [bit ^ coin for bit in m.tables[v] for coin in (0, 1)]
        yield f"U{v}", [], [float(m.flips[v])]
        yield v, [*parents, f"U{v}"], ones
        if twin and v == m.treatment:
            yield f"{v}t", [], [0]
        elif twin and copied.intersection(parents):
            copied.add(v)
            yield f"{v}t", [*(f"{p}t" if p in copied else p for p in parents), f"U{v}"], ones


def _agrum_network(m: BinaryModel, twin: bool) -> Any:
    import pyagrum as gum

    net, rows = gum.BayesNet(), list(_network(m, twin))
    for v, _, _ in rows:  # adding nodes after arcs is several times slower
        net.add(v, 2)
    for v, parents, ones in rows:
        for parent in reversed(parents):
            net.addArc(parent, v)
        net.cpt(v).fillWith([p for one in ones for p in (1 - one, one)])
    return net


def counterfactual_pyagrum(m: BinaryModel) -> Timed:
    """The built-in call. It updates each noise term separately, so it is not exact."""
    import pyagrum as gum

    def call() -> Any:
        model = gum.CausalModel(_agrum_network(m, twin=False))
        seen = {m.treatment: "1", m.outcome: "1"}
        return gum.counterfactual(
            model, on=m.outcome, whatif=m.treatment, profile=seen, values={m.treatment: "0"}
        ).tolist()[1]

    return call


def counterfactual_pyagrum_twin(m: BinaryModel) -> Timed:
    """A twin network built by hand, solved by pyAgrum in floating point."""
    import pyagrum as gum

    def call() -> Any:
        net = _agrum_network(m, twin=True)
        engine = gum.VariableElimination(net)
        engine.setNumberOfThreads(1)
        engine.setEvidence({m.treatment: 1, m.outcome: 1})
        return engine.posterior(f"{m.outcome}t").tolist()[1]

    return call


def counterfactual_pgmpy_twin(m: BinaryModel) -> Timed:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    def call() -> float:
        rows = list(_network(m, twin=True))
        net = DiscreteBayesianNetwork([(p, v) for v, parents, _ in rows for p in parents])
        for v, parents, ones in rows:
            table = [[1 - one for one in ones], ones]
            net.add_cpds(TabularCPD(v, 2, table, parents or None, [2] * len(parents) or None))
        seen = {m.treatment: 1, m.outcome: 1}
        answer = VariableElimination(net).query([f"{m.outcome}t"], seen, show_progress=False)
        return float(answer.values[1])

    return call


# Linear-Gaussian E[Y[x] | X = a, Y = b], every coefficient and variance a symbol.


def gaussian_sympy(w: Workload, reduce: bool = False) -> Timed:
    """The textbook matrix recipe; with `reduce`, brought to lowest terms. Ignores confounders."""
    import sympy as sp

    def call() -> Any:
        sp.core.cache.clear_cache()
        n, ids = len(w.nodes), {v: i for i, v in enumerate(w.nodes)}
        x, y = ids[w.treatment], ids[w.outcome]
        system = sp.eye(n)
        for a, b in w.directed:
            system[ids[b], ids[a]] = -sp.Symbol(f"b_{a}_{b}")
        noise = sp.diag(*(sp.Symbol(f"s_{v}") for v in w.nodes))
        seen = system.lower_triangular_solve(sp.eye(n))[[x, y], :]
        gain = noise * seen.T * (seen * noise * seen.T).adjugate()
        cov = seen * noise * seen.T
        mean = gain * sp.Matrix(sp.symbols("a b")) / (cov[0, 0] * cov[1, 1] - cov[0, 1] ** 2)
        system[x, :], mean[x] = sp.eye(n)[x, :], sp.Symbol("x")
        answer = system.lower_triangular_solve(mean)[y]
        return sp.cancel(answer) if reduce else answer

    return call


# Cold start: a new process imports the peer and identifies the front-door effect.

_FRONT_DOOR = {
    "y0": "from y0.algorithm.identify import identify_outcomes as f; from y0.dsl import X, M, Y\n"
    "from y0.graph import NxMixedGraph as G; f(G.from_edges(directed=[(X, M), (M, Y)],"
    " undirected=[(X, Y)]), X, Y)",
    "pyagrum": "import pyagrum as g; m = g.CausalModel(g.fastBN('X->M->Y'), [('U', ['X', 'Y'])])\n"
    "g.CausalImpact(m, on='Y', doing='X').toLatex()",
    "pqp": "from pqp.pqp import id; id([('X', 'M'), ('M', 'Y')], [('X', 'Y')], ['X'], ['Y'], [])",
    "antecedent": "import antecedent as a; from antecedent.graph import Admg\n"
    "g = Admg.from_edges(list('XMY'), [('X', 'M'), ('M', 'Y')], [('X', 'Y')])\n"
    "a.identify(graph=g, query=a.AverageEffect('X', 'Y'))",
}


def cold_start(peer: str) -> Timed:
    """Time this one with the CPU time of child processes."""
    command = [sys.executable, "-c", _FRONT_DOOR[peer]]
    return lambda: subprocess.run(command, check=True, capture_output=True, timeout=20)


# Bounds on the effect of a binary treatment, from an instrument.


def instrument_cddlib(levels: int) -> Timed:
    """The vertices of the dual program for each end, in floats, as causaloptim finds them."""
    cells = [(z, x, y) for z in range(levels) for x, y in ((0, 0), (0, 1), (1, 0))]
    types = list(product(product((0, 1), repeat=levels), product((0, 1), repeat=2)))

    def vertices(sign: int) -> int:
        rows = [
            [sign * (fy[1] - fy[0]), -1, *(-(fx[z] == x and fy[x] == y) for z, x, y in cells)]
            for fx, fy in types
        ]
        lines = ["H-representation", "begin", f"{len(rows)} {len(rows[0])} integer"]
        text = "\n".join([*lines, *(" ".join(map(str, row)) for row in rows), "end", ""])
        done = subprocess.run(
            ["cddexec", "--rep"], input=text, capture_output=True, text=True, check=True
        )
        return sum(
            len(row) > 3 and row[0] == "1" for row in map(str.split, done.stdout.splitlines())
        )

    return lambda: (vertices(1), vertices(-1))
