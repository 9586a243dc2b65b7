"""What `derive` and `bound` print is read back, and each step of it is proved."""

import itertools
from contextlib import suppress

import pytest
from hypothesis import given, settings

import symcausal as sc
from symcausal.printing.text import to_text
from tests import oracle
from tests.identify import queries

STYLES = [
    {"counterfactuals": counterfactuals, "events": events, **more}
    for counterfactuals, events, more in itertools.product(
        ("subscript", "function", "superscript"),
        ("usual", "short", "full"),
        (
            {},
            {"probability": r"\Pr", "expectation": r"\mathbb{E}", "width": 18},
            {"integrals": True, "stacked": True, "width": None},
        ),
    )
]
BINARY = dict.fromkeys("XYZ", (0, 1))
HOMEWORK = (
    "X = U_X; H = a*X + U_H; Y = b*X + c*H + U_Y;"
    "U_X ~ Normal(0, 1); U_H ~ Normal(0, 1); U_Y ~ Normal(0, 1)"
)
SQUAD = "C = U; A = C or W; B = C; D = A or B; U ~ Bernoulli(p); W ~ Bernoulli(q)"


def assert_proved(text, model, assume=()):
    report = sc.check(text, model, assume=assume)
    assert report.steps and report.ok, f"{text}\n{report}"


def assert_reads_back(result, model, styles, assume=()):
    assert_proved(result.text(steps=True), model, assume)
    for style in styles:
        assert_proved(result.latex(steps=True, **style), model, assume)
        assert_proved(result.latex(**style), model, assume)


def random_derivation(rng):
    while True:
        diagram = oracle.random_diagram(rng, rng.choice((3, 4, 5)), 0.55, rng.choice((0.2, 0.4)))
        values = dict.fromkeys(diagram.variables, (0, 1)) if rng.random() < 0.25 else None
        graph = sc.Graph(str(diagram), values=values)
        query = to_text(rng.choice(queries.KINDS)(rng, diagram.variables))
        with suppress(sc.SymcausalError):
            return graph, sc.derive(query, graph)


@settings(max_examples=12)
@given(oracle.rngs())
def test_a_derivation_on_a_diagram_is_proved(rng):
    graph, derivation = random_derivation(rng)
    assert_reads_back(derivation, graph, [rng.choice(STYLES)])


DERIVED = [
    ("NDE(X, M, Y)", sc.Graph("X -> M -> Y; X -> Y; C -> M; C -> Y"), []),
    ("ETT(X, Y)", sc.Graph("X -> M -> Y; X <-> Y"), []),
    ("P(y | do(x))", sc.Graph("Z -> X -> Y; Z -> Y; X <-> Y"), ["Y_x _||_ X | Z"]),
    ("PN(X, Y)", sc.Graph("X -> Y; Z", values=BINARY), ["Y_{X=1} >= Y_{X=0}"]),
    ("E[Y_x | H=h]", sc.SCM(HOMEWORK), []),
    ("Var(Y_x | H=h)", sc.SCM(HOMEWORK), []),
    ("P(D_{A=0} = 0 | D = 1)", sc.SCM(SQUAD), []),
    ("E[Y_{X=1} - Y_{X=0}]", sc.Graph("Z -> X -> Y; X <-> Y"), ["linear"]),
]
BOUNDED = [
    ("PNS(X, Y)", "X -> Y; X <-> Y; Z", ["P(X, Y)", "P(Y | do(X))"], []),
    ("PN(X, Y)", "X -> Y; X <-> Y; Z", ["P(X, Y)", "P(Y | do(X))"], []),
    ("PS(X, Y)", "X -> Y; Z", [], []),
    ("TE(X, Y)", "X -> Y; X <-> Y; Z", [], ["Y_{X=1} >= Y_{X=0}"]),
    ("P(Y_{X=1} = 1)", "Z -> X -> Y; X <-> Y", [], []),
    ("TE(X, Y)", "Z -> X -> Y; X <-> Y", [], ["X_{Z=1} >= X_{Z=0}"]),
    ("PNS(X, Y)", "W -> X -> Y; W -> Y; Z", [], []),
]


@pytest.mark.parametrize("number", range(len(DERIVED)))
def test_a_derivation_from_assumptions_or_equations_is_proved(number):
    query, model, assume = DERIVED[number]
    derivation = sc.derive(query, model, assume=assume)
    assert_reads_back(derivation, model, STYLES[3 * number + 1 :][:1], assume)


@pytest.mark.parametrize("number", range(len(BOUNDED)))
def test_bounds_and_their_proofs_are_proved(number):
    query, edges, known, assume = BOUNDED[number]
    graph = sc.Graph(edges, values=BINARY)
    bounds = sc.bound(query, graph, known=known, assume=assume)
    assert_reads_back(bounds, graph, STYLES[4 * number :][:1], assume)
