import json
from itertools import compress, product

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import symcausal as sc
from symcausal import strategies
from symcausal.cli.main import commands
from symcausal.elaborate.reading import read_statement
from symcausal.equations.running.units import UnitSolver
from symcausal.equations.structure.twin import TwinNetwork
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Variable
from tests import oracle
from tests.axioms.units import all_units
from tests.tex import compile_latex

SQUAD = "U ~ Bernoulli(p); W ~ Bernoulli(q); C = U; A = C or W; B = C; D = A or B"
HOMEWORK = "X = U_X; H = a*X + U_H; Y = b*X + c*H + U_Y"
CLAIMS = [
    "C_{A=1} >= C_{A=0}",
    "C_{a,b} = C_b",
    "C_{A=1,B=1} - C_{A=0,B=1} = C_{A=1,B=0} - C_{A=0,B=0}",
    "B_a = b => C_{a,b} = C_a",
    "C_{A=1, B_{A=0}} <= C_{A=1}",
    "A = 1 => C_{B=0} = C",
]


@pytest.mark.parametrize(
    "text",
    [
        SQUAD,
        HOMEWORK,
        "X = 1",
        "X = exp(U); Y = log(X) / (X - 1); Z = Y**10 if X > a else sqrt(Y); U ~ Normal(0, s)",
        'G = U; U ~ Categorical({"a b": 1/2, "X": 1/2}); X = G == "X"; Y = "u" if X else "v"',
        "X = U; Y = X + p; U ~ Uniform(2*p, 1); `my var` = Y",
    ],
)
def test_equations_without_feedback_are_proved(text):
    assert [each.verdict for each in sc.check_axioms(text).values()] == ["proved"] * 3


@pytest.mark.parametrize("text", [SQUAD, HOMEWORK])
class TestTheProofFails:
    def test_if_do_ignores_a_variable(self, text, monkeypatch):
        do = sc.SCM.do
        monkeypatch.setattr(sc.SCM, "do", lambda self, to: do(self, dict(list(to.items())[1:])))
        assert sc.check_axioms(text)["effectiveness"].verdict == "refuted"

    def test_if_do_changes_another_equation(self, text, monkeypatch):
        do = sc.SCM.do
        monkeypatch.setattr(sc.SCM, "do", lambda self, to: do(self, {self.variables[-1]: 0, **to}))
        assert "wrong equation" in str(sc.check_axioms(text)["composition"])

    def test_if_the_solver_gives_wrong_values(self, text, monkeypatch):
        solve = UnitSolver.solve
        monkeypatch.setattr(UnitSolver, "solve", lambda s, u: solve(s, dict.fromkeys(u, 0)))
        assert "breaks its equation" in str(sc.check_axioms(text)["composition"])

    def test_if_the_twin_network_drops_an_intervention(self, text, monkeypatch):
        add = TwinNetwork.add

        def forgetful(self, term):
            return add(self, Variable(term.name) if isinstance(term, Variable) else term)

        monkeypatch.setattr(TwinNetwork, "add", forgetful)
        assert sc.check_axioms(text)["effectiveness"].verdict == "unproved"

    def test_if_the_order_is_wrong(self, text):
        model = sc.SCM(text)
        model.equations = dict(reversed(model.equations.items()))
        assert sc.check_axioms(model)["reversibility"].verdict == "unproved"


@given(strategies.finite_models("A -> B -> C; A -> C; A <-> C"), st.sampled_from(CLAIMS))
def test_claims_on_finite_equations_agree_with_the_oracle(model, claim):
    statement, truth = read_statement(claim, model.vocabulary).term, all_units(model)
    holds = all(truth.holds(statement, at) for at in truth.assignments(free_symbols(statement)))
    assert sc.check_axioms(model, claims=claim)[claim].verdict == ("proved" if holds else "refuted")


@pytest.mark.parametrize(
    ("noise", "rare"),
    [
        ("U0 ~ Bernoulli(1/1000000)", "U0"),
        (
            "; ".join(f"U{i} ~ Bernoulli(1/2)" for i in range(40)),
            " and ".join(f"{'not ' * (i % 3 == 0)}U{i}" for i in range(40)),
        ),
        (
            "; ".join(f"U{i} ~ Bernoulli(1/2)" for i in range(20)),
            " + ".join(f"{2**i}*U{i}" for i in range(20)) + " == 777777",
        ),
        (
            "; ".join(f"U{i} ~ Categorical({dict.fromkeys(range(100), 0.01)})" for i in range(3)),
            "U0 == 37 and U1 == 99 and U2 == 5",
        ),
        (
            "; ".join(f"U{i} ~ Categorical({dict.fromkeys(range(100), 0.01)})" for i in range(3)),
            "S == 379905; S = 10000*U0 + 100*U1 + U2",
        ),
    ],
    ids=["improbable", "bits", "binary number", "levels", "decimal number"],
)
def test_a_failure_at_one_unit_in_a_million_is_found(noise, rare):
    model = sc.SCM(f"{noise}; X = 0; R = {rare}; Y = X ^ R; X in {{0, 1}}")
    example = sc.check_axioms(model, claims="Y_{X=1} >= Y_{X=0}")[
        "Y_{X=1} >= Y_{X=0}"
    ].counterexample
    assert model.solve(example.unit)["R"] == 1
    assert [value for _, value in example.sides] == [0, 1]


@given(oracle.rngs(), st.sampled_from(["=", "!=", "<", "<=", ">", ">="]))
def test_a_wide_sum_is_compared_rightly(rng, comparison):
    weights, bound = [rng.randint(-9, 9) or 1 for _ in range(8)], rng.randint(-40, 40)
    total = " + ".join(f"({weight})*U{i}" for i, weight in enumerate(weights))
    noise = "; ".join(f"U{i} ~ Bernoulli(1/2)" for i in range(8))
    sums = {sum(compress(weights, row)) for row in product((0, 1), repeat=8)}
    holds = all(oracle.COMPARISONS[comparison](2 * each, bound) for each in sums)
    claim = f"2*S {comparison} {bound}"
    assert sc.check_axioms(f"S = {total}; {noise}", claims=claim).ok == holds


def test_a_counterexample_has_the_least_noise():
    example = sc.check_axioms(SQUAD, claims="D = 0")["D = 0"].counterexample
    assert example.unit == {"U": 0, "W": 1}


def test_a_claim_with_no_value_is_not_proved():
    claim = "Y_x > 0"
    assert sc.check_axioms("X = 1; Y = 1/X; X in {0, 1}", claims=claim)[claim].verdict == "unproved"


@pytest.mark.parametrize(
    ("text", "claim", "said"),
    [
        ("X = U + 2; Y = X > 3; U ~ Bernoulli(1/2)", "Y_x = 0", "provided that x is one of 2, 3"),
        ("X = U + 2; Y = X > 3; U ~ Bernoulli(1/2)", "Y_x = 0", "unproved"),
        ("X = U + 2; Y = X > 2; U ~ Bernoulli(1/2)", "Y_x = 0", "x = 3"),
        ("X = U; Y = X > 5.5; U ~ Normal(0, 1)", "Y = 0", "refuted"),
        ("Q = -2*R + U_Q; R = Q/3 + U_R", "R = r => Q_r = Q", "proved"),
        ("X = Y; Y = X; X, Y in {0, 1}", "X = 0", "unproved"),
    ],
)
def test_claims_on_variables_of_other_kinds(text, claim, said):
    assert f" {said}" in " " + " ".join(str(sc.check_axioms(text, claims=claim)[claim]).split())


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("models/market.scm", {}, "cannot read the file"),
        ("X = 0; Y = X; X in {0, 1}", {"claims": "Y_{X=2} = 2"}, "no value 2"),
        ("X = 0; Y = X + 1; X, Y in {0, 1}", {"claims": "Y_x > 0"}, "declared"),
        (SQUAD, {"units": [1]}, "for a simulator"),
        (None, {}, "NoneType"),
    ],
)
def test_bad_input_is_named(model, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.check_axioms(model, **options)


def test_claims_on_symbols_and_averages_are_decided():
    claims = ["Y_{x,h} - Y_{x',h} = b*(x - x')", "H_x = h => Y_{x,h} = Y_x", "Y_{X=1} >= Y_{X=0}"]
    report = sc.check_axioms(HOMEWORK, claims=claims)
    assert [report[claim].verdict for claim in claims] == ["proved", "proved", "refuted"]
    assert sc.check_axioms(SQUAD, claims="P(D=1) >= p").ok


@settings(max_examples=15)
@given(
    oracle.diagrams(3, 3),
    st.sampled_from([*CLAIMS, "P(c | do(a)) = P(c | a)", "C_a _||_ A | B"]),
    oracle.rngs(),
)
def test_a_claim_on_a_diagram_holds_in_its_models_or_fails_in_the_one_shown(diagram, claim, rng):
    graph = sc.Graph(str(diagram), values={name: [0, 1] for name in "ABC"})
    finding = sc.check_axioms(graph, claims=claim)[claim]
    statement = read_statement(claim, graph.vocabulary).term
    if finding.verdict == "proved":
        truth = oracle.random_model(rng, diagram, graph.values)
        assert all(truth.holds(statement, at) for at in truth.assignments(free_symbols(statement)))
    else:
        example = finding.counterexample
        assert set(example.model.graph.directed) <= set(graph.directed)
        at = {symbol.name: value for symbol, value in example.values.items()}
        assert not all_units(example.model).holds(statement, at)


def test_a_model_that_refutes_a_claim_on_a_diagram_is_shrunk():
    claim = "Y_{X=1} >= Y_{X=0}"
    model = sc.check_axioms("Z -> X -> Y; Z -> Y; X <-> Y", claims=claim)[
        claim
    ].counterexample.model
    assert not model.noise
    assert model.graph.directed == (("X", "Y"),)


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        (SQUAD, ["A_c = a => D_{c,a} = 0", "P(D=1) = p"]),
        ("X -> Y; X <-> Y", ["P(y | do(x)) = P(y | x)", "Y_x = Y"]),
        ("X = Y; Y = X; Q = a*R + U; R = Q/2", []),
        ("Q = a*R + U; R = Q/2", []),
    ],
)
def test_a_report_compiles_and_shows_in_a_notebook(text, claims, tmp_path):
    report = sc.check_axioms(text, claims=claims)
    compile_latex(report.latex(document=True), tmp_path)
    assert "<math" in report._repr_html_()


def test_the_command_gives_a_status_for_each_verdict():
    def run(*arguments):
        return CliRunner().invoke(commands, ["axioms", *arguments])

    assert run(SQUAD, "--claim", "D_{A=1} >= D_{A=0}").exit_code == 0
    assert run(SQUAD, "--claim", "D_{Z=1} = 1").exit_code == 2
    assert run("X = Y**2; Y = X").exit_code == 3
    result = run("X = Y; Y = X", "--values", "X,Y=0,1", "--json")
    assert result.exit_code == 1
    found = json.loads(result.output)["findings"][-1]["counterexample"]
    assert found["solutions"] == [{"X": 0, "Y": 0}, {"X": 1, "Y": 1}]


def test_a_counterexample_with_parameters_has_the_simplest_numbers():
    claim = "Y_{X=1} >= Y_{X=0}"
    report = sc.check_axioms("X = U_X; H = a*X + U_H; Y = b*X + c*H + U_Y", claims=claim)
    example = report[claim].counterexample
    assert set(example.unit.values()) == {0}
    assert {s.name: value for s, value in example.values.items()} == {"a": 0, "b": -1, "c": 0}
