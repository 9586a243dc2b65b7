"""A witness is checked here by listing its units, with none of the code that found it."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings

import symcausal as sc
from tests import oracle

BOW = "X -> Y; X <-> Y"


def listed(scm):
    """The same finite model, for the oracle."""
    levels = {u: list(law.masses()) for u, law in scm.noise.items()}
    noise = {}
    for name, law in scm.noise.items():
        masses = [Fraction(oracle.Model({}, {}, {}, {}).value(p)) for p in law.masses().values()]
        scale = math.lcm(*(p.denominator for p in masses))
        noise[name] = [int(p * scale) for p in masses]
    tables = {}
    for v, inputs in scm.inputs.items():
        options = [range(len(levels[i])) if i in levels else scm.values[i] for i in inputs]
        tables[v] = {}
        for row in itertools.product(*options):
            cells = dict(zip(inputs, row, strict=True))
            unit = {u: values[cells.get(u, 0)] for u, values in levels.items()}
            forced = scm.do({p: value for p, value in cells.items() if p not in levels})
            value = forced.solve(unit)[v]
            tables[v][row] = value if isinstance(value, str) else int(value)
    return oracle.Model(dict(scm.values), noise, scm.inputs, tables)


def check(query, graph, studies=(((), None),), **options):
    with pytest.raises(sc.NotIdentifiable) as refusal:
        sc.derive(query, graph, **options)
    witness = refusal.value.witness
    models = [listed(sc.SCM(str(scm))) for scm in witness]
    for scm in witness:
        assert set(scm.variables) == set(graph.observed)
        assert set(scm.graph.directed) <= set(graph.structure.directed())
        assert {*map(frozenset, scm.graph.bidirected)} <= {
            *map(frozenset, graph.structure.bidirected())
        }
    for do, measured in studies:
        first, second = (margin(model, do, measured or graph.observed) for model in models)
        assert first == second
    for model in models:
        assert len(model.rows()) == math.prod(map(len, model.domains.values()))
    values = tuple(model.value(witness.query) for model in models)
    assert values == witness.values
    assert values[0] != values[1]
    return witness


def margin(model, do, measured):
    found = Counter()
    for row in model.rows(do):
        found[tuple(row[v] for v in (*do, *measured))] += Fraction(row["n"], sum(model.weights))
    return found


@pytest.mark.parametrize(
    ("query", "diagram"),
    [
        ("P(y | do(x))", BOW),
        ("P(Y <= 5 | do(X=3))", BOW),
        ('P(Y = "well" | do(X = "drug"))', BOW),
        ("TE(X, Y)", "Z -> X -> Y; X <-> Y"),
        ("P(y | do(x))", "Z -> X -> W -> Y; X <-> Z; X <-> Y; W <-> Z; Y <-> Z"),
        ("P(y | do(x), z)", "X -> Z; Y -> Z; X <-> Z"),
        ("P(Y_x = y, Y_{x'} = y')", "X -> Y"),
        ("NDE(X, Y, M)", "X -> L -> M -> Y; L -> Y; X -> M; X -> Y"),
        ("NDE(X, Y, M)", "X -> M -> Y; X -> Y; M <-> Y"),
        ("P(Y_x = y, W = w, X = x')", "X -> Y; W <-> X; X <-> Y"),
    ],
)
def test_each_kind_of_obstacle_has_a_witness(query, diagram):
    check(query, sc.Graph(diagram))


def test_a_witness_keeps_to_declared_values():
    values = {"X": ("a", "b", "c"), "Y": (1, 2, 5)}
    witness = check('E[Y | do(X="c")]', sc.Graph(BOW, values=values))
    assert all(
        {v: set(d) for v, d in m.values.items()} == {v: set(d) for v, d in values.items()}
        for m in witness
    )


def test_a_witness_agrees_on_experiments_too():
    graph = sc.Graph("A -> Y; B -> Y; A <-> Y; B <-> Y")
    known = ["P(A, B, Y)", "P(B, Y | do(A))", "P(A, Y | do(B))"]
    check("P(y | do(a, b))", graph, [((), None), (("A",), None), (("B",), None)], known=known)


def test_a_witness_where_the_confounder_is_not_measured():
    graph = sc.Graph("Z -> X -> Y; Z -> Y")
    check("P(y | do(x))", graph, [((), ("X", "Y"))], known=["P(X, Y)"])


def test_a_hedge_of_forty_variables():
    names = [f"V{i}" for i in range(40)]
    with pytest.raises(sc.NotIdentifiable) as refusal:
        sc.derive("P(v39 | do(v0))", sc.Graph(f"{' -> '.join(names)}; {' <-> '.join(names)}"))
    assert len(set(refusal.value.witness.values)) == 2


QUERIES = [
    "P({y} | do({x}))",
    "P({y} | do({x}), {z})",
    "P({y}, {z} | do({x}))",
    "P({y} | do({x}, {z}))",
    "P({Y}_{{{x}}} = {y} | {x}')",
    "P({Y}_{{{x}}} = {y} | {x}', {z})",
    "P({Y}_{{{x}}} = {y}, {Z}_{{{x}'}} = {z})",
    "E[{Y}_{{{x}, {Z}_{{{x}'}}}}]",
    "TE({X}, {Y})",
]


def random_query(rng, diagram):
    x, z, y = sorted(rng.sample(diagram.variables, 3))
    if rng.random() < 0.3:
        x, z, y = rng.sample([x, z, y], 3)
    return rng.choice(QUERIES).format(X=x, Y=y, Z=z, x=x.lower(), y=y.lower(), z=z.lower())


@settings(max_examples=40)
@given(oracle.diagrams(3, 5, arrows=0.6, arcs=0.5), oracle.rngs())
def test_every_refusal_has_a_witness_that_holds(diagram, rng):
    graph, query = sc.Graph(str(diagram)), random_query(rng, diagram)
    try:
        sc.derive(query, graph)
    except sc.NotIdentifiable:
        check(query, graph)
