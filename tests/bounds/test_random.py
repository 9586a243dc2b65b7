"""Bounds against explicit random models, and against a numeric program written apart."""

import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from scipy.optimize import linprog

import symcausal as sc
from symcausal.bounds.problem.response import assignments
from symcausal.identify.witnesses.witness import satisfies, value_in
from symcausal.notation.reading import read_query, read_statement
from symcausal.terms.binding import free_symbols, substitute
from tests import oracle

QUERIES = [
    "TE({X}, {Y})",
    "PNS({X}, {Y})",
    "PN({X}, {Y})",
    "PS({X}, {Y})",
    "ETT({X}, {Y})",
    "P({Y}_{{{X}=1}} = 1)",
    "P({Y}_{{{X}=1}} = 1, {Y}_{{{X}=0}} = 0 | {M} = 1)",
    "E[{Y}_{{{X}=1, {M}_{{{X}=0}}}} - {Y}_{{{X}=0}}]",
    "2*PNS({X}, {Y}) - PN({X}, {Y}) + 1",
    "3*P({Y}_{{{X}=1}} = 1, {Y}_{{{X}=0}} = 1) - P({Y}_{{{X}=0}} = 1 or {Y} = 0)",
]


def make_monotone(model, diagram):
    """Make each variable rise with its parents, and still take every value in every stratum."""
    tables = {}
    for name, table in model.tables.items():
        count = sum(child == name for _, child in diagram.directed)
        tables[name] = {
            row: max(
                table[(*low, *row[count:])] for low in product(*(range(p + 1) for p in row[:count]))
            )
            if row[-1] >= len(model.domains[name])
            else row[-1]
            for row in table
        }
    return oracle.Model(model.domains, model.noise, model.inputs, tables)


def random_case(rng, size=None):
    """A query, a diagram with what is known and assumed, and a model that keeps to them."""
    diagram = oracle.random_diagram(rng, size or rng.choice((3, 3, 4)), arrows=0.65, arcs=0.35)
    names = diagram.variables
    x, y = sorted(rng.sample(names, 2))
    diagram = diagram._replace(directed=list(dict.fromkeys([*diagram.directed, (x, y)])))
    other = rng.choice([name for name in names if name not in (x, y)])
    template = rng.choice(QUERIES)
    text = template.format(X=x, Y=y, M=other)
    named = {x, y, other} if "{M}" in template else {x, y}
    values = {name: [0, 1] if name in named or rng.random() < 0.8 else [0, 1, 2] for name in names}
    declared = {name: values[name] for name in names if name in named or rng.random() < 0.7}
    hidden = [name for name in names if name not in named and rng.random() < 0.15]
    drawn = f"{diagram}; {x} <-> {y}" if rng.random() < 0.4 else str(diagram)
    graph = sc.Graph(drawn, values=declared, latent=hidden)

    model, assume = oracle.random_model(rng, diagram, values), []
    if rng.random() < 0.3:
        model = make_monotone(model, diagram)
        assume.append(f"{y}_{{{x}=1}} >= {y}_{{{x}=0}}")
    given = "" if other in hidden or rng.random() < 0.5 else f" | {other}"
    responses = rng.choice([f"{y}_{x.lower()}", f"{{{y}_{{{x}=0}}, {y}_{{{x}=1}}}}"])
    exogeneity = read_statement(f"{responses} _||_ {x}{given}", graph.vocabulary).term
    if rng.random() < 0.4 and all(model.holds(exogeneity, {x.lower(): v}) for v in (0, 1)):
        assume.append(f"{responses} _||_ {x}{given}")

    joint = f"P({', '.join(graph.observed)})"
    rest = ", ".join(name for name in graph.observed if name != x)
    choices = [[], [], [joint, f"P({rest} | do({x}))"], [joint, f"P({y} | do({x}))"]]
    choices += [] if "{M}" in template else [[f"P({x}, {y})", f"P({y} | do({x}))"]]
    tables = [sc.Table(model.rows(), count="n"), sc.Table(model.rows([x]), count="n", do=x)]
    return text, graph, {"known": rng.choice(choices), "assume": assume}, model, tables


def check_case(rng):
    text, graph, options, model, tables = random_case(rng)
    query = read_query(text, graph.vocabulary).term
    bounds = sc.bound(text, graph, **options)
    ends = bounds.evaluate(*tables)
    assert ends[0] <= model.value(query) <= ends[1]
    assert sc.bound(text, graph, numeric=True, **options).evaluate(*tables) == ends
    for end, value in zip(("lower", "upper"), ends, strict=True):
        if bounds.sharp and bounds.as_dict()["lower"] != bounds.as_dict()["upper"]:
            check_attained(bounds, end, value, query, graph, options, tables)
    return bounds


def check_attained(bounds, end, value, query, graph, options, tables):
    try:
        attaining = bounds.attaining(end, *tables)
    except sc.Undecided:
        assert len(graph.bidirected) + len(graph.latent) > 0  # other districts are not always built
        return
    assert value_in(attaining, query) == value
    g = graph.structure.project(graph.structure.mask(attaining.variables))
    assert set(attaining.graph.directed) <= set(g.directed())
    assert set(map(frozenset, attaining.graph.bidirected)) <= set(map(frozenset, g.bidirected()))
    for text in options["assume"]:
        assert satisfies(attaining, read_statement(text, graph.vocabulary).term)


@settings(max_examples=60)
@given(oracle.rngs())
def test_the_truth_lies_within_the_bounds_and_sharp_ends_are_attained(rng):
    check_case(rng)


@settings(max_examples=40)
@given(oracle.rngs())
def test_no_bound_is_wider_than_tian_and_pearls_with_the_identified_effects(rng):
    diagram = oracle.random_diagram(rng, 4, arrows=0.6, arcs=0.2)
    x, y = sorted(rng.sample(diagram.variables, 2))
    binary = {name: [0, 1] for name in diagram.variables}
    graph, model = sc.Graph(str(diagram), values=binary), oracle.random_model(rng, diagram, binary)

    def p(text):
        return model.value(read_query(text, graph.vocabulary).term)

    known = [f"P({', '.join(binary)})", f"P({y} | do({x}))"]
    try:
        sc.derive(f"P({y} | do({x}))", graph)
        known = []
    except (sc.NotIdentifiable, sc.Undecided):
        pass
    treated, untreated, seen = (
        p(f"P({y}=1 | do({x}=1))"),
        p(f"P({y}=1 | do({x}=0))"),
        p(f"P({y}=1)"),
    )
    agree = p(f"P({x} = {y})")
    tables = [sc.Table(model.rows(), count="n"), sc.Table(model.rows([x]), count="n", do=x)]
    lower, upper = sc.bound(f"PNS({x}, {y})", graph, known=known).evaluate(*tables)
    assert lower >= max(0, treated - untreated, seen - untreated, treated - seen)
    assert upper <= min(treated, 1 - untreated, agree, treated - untreated + 1 - agree)


def program(levels, rows, objective):
    """Both optima of the instrument's program over every response type, in floating point."""
    zs, xs, ys = (range(each) for each in levels)
    types = list(product(product(xs, repeat=len(zs)), product(ys, repeat=len(xs))))
    total = [sum(row["n"] for row in rows if row["Z"] == z) for z in zs]
    matrix = [[x[r["Z"]] == r["X"] and y[r["X"]] == r["Y"] for x, y in types] for r in rows]
    chances = [row["n"] / total[row["Z"]] for row in rows]
    costs = [objective(x, y) for x, y in types]
    return [
        sign * linprog([sign * c for c in costs], A_eq=matrix, b_eq=chances).fun for sign in (1, -1)
    ]


@pytest.mark.parametrize(
    "levels", [(2, 2, 2), (3, 2, 2), (4, 2, 2), (2, 3, 2), (2, 2, 3), (3, 3, 2)]
)
@pytest.mark.parametrize(
    ("text", "objective"),
    [
        ("TE(X, Y)", lambda x, y: y[1] - y[0]),
        ("P(Y_{X=1} > Y_{X=0})", lambda x, y: int(y[1] > y[0])),
        ("E[Y_{Z=1} * X_{Z=0}]", lambda x, y: y[x[1]] * x[0]),
    ],
)
def test_sharp_ends_equal_an_independent_numeric_program(levels, text, objective):
    values = {name: list(range(count)) for name, count in zip("ZXY", levels, strict=True)}
    graph = sc.Graph("Z -> X -> Y; X <-> Y", values=values)
    bounds = sc.bound(text, graph)
    assert bounds.sharp
    for seed in range(3):
        rows = oracle.random_model(random.Random(seed), graph, values, spare=3).rows()
        ends = bounds.evaluate(sc.Table(rows, count="n"))
        assert list(map(float, ends)) == pytest.approx(program(levels, rows, objective), abs=1e-7)


@settings(max_examples=40)
@given(oracle.rngs())
def test_a_formula_is_right_and_a_refusal_has_a_true_witness(rng):
    check_point(rng)


def check_point(rng):
    text, graph, options, model, tables = random_case(rng, 3)
    try:
        value = sc.derive(text, graph, **options).evaluate(*tables)
    except sc.Undecided:
        return "undecided"
    except sc.NotIdentifiable as refusal:
        first, second = refusal.witness
        query = read_query(text, graph.vocabulary).term
        assert value_in(first, query) != value_in(second, query)
        for known in options["known"] or [f"P({', '.join(graph.observed)})"]:
            term = read_query(known, graph.vocabulary).term
            for values in assignments(free_symbols(term), first.values):
                cell = substitute(term, values)
                assert value_in(first, cell) == value_in(second, cell) > 0
        return "refused"
    assert value == Fraction(model.value(read_query(text, graph.vocabulary).term))
    return "derived"
