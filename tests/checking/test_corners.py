"""Steps at the edges of the semantics, where a careless prover would go wrong."""

import pytest

import symcausal as sc
from tests.checking.claims import assert_refutes

BOW = "X -> Y; X <-> Y"
BINARY = {"X": [0, 1], "Y": [0, 1]}
ONE_SIDED = "Y_{X=0} = 0"


def verdict_on(text, edges, values=None, assume=(), latent=()):
    graph = sc.Graph(edges, values=values, latent=latent)
    (step,) = sc.check(text, graph, assume=assume).steps
    if step.verdict == "refuted":
        assert_refutes(step, graph)
    return step.verdict


@pytest.mark.parametrize(
    ("text", "assume"),
    [
        ("P(y | X=0, X=1) = P(y | X=1, X=0) + 0", []),
        ("P(Y=1 | X=0, X=1) = 0", []),
        ("P(Y=1) / (P(X=1) - P(X=1)) = 1", []),
        ("P(Y_{X=1} = 1 | X=0, Y=1) = 0", [ONE_SIDED]),
        ("E[X | Y_{X=1} < Y_{X=0}] = 0", ["Y_{X=1} >= Y_{X=0}"]),
        ("P(Y=1) = 2", ["P(X=1) = 1/2", "P(X=1) = 1/3"]),
        ("P(Y=1) <= -1", ["Y = 0", "Y = 1"]),
    ],
)
def test_what_is_undefined_or_has_no_model_gets_no_verdict(text, assume):
    assert verdict_on(text, BOW, BINARY, assume) == "unproved"


def test_an_empty_stratum_of_no_weight_does_no_harm():
    assert (
        verdict_on("sum_y P(Y_x = y | x, y) P(x, y) = P(x)", BOW, BINARY, [ONE_SIDED]) == "proved"
    )


def test_an_empty_stratum_does_not_excuse_a_step_where_it_stands():
    edges, values = "X -> Y -> W", BINARY
    claim = "sum_y P(w | x, y) P(y | x) = P(w | x) + (1 - x) / 2"
    assert verdict_on(claim, edges, values, [ONE_SIDED]) == "refuted"


def test_an_assumption_may_take_away_positivity():
    assert verdict_on("P(X=0, Y=1) > 0", BOW, BINARY) == "proved"
    assert verdict_on("P(X=0, Y=1) > 0", BOW, BINARY, [ONE_SIDED]) == "refuted"


def test_positivity_says_nothing_across_worlds():
    assert verdict_on("P(Y_{X=1} = 1, X = 0) > 0", BOW, BINARY) != "proved"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("P(X=x, X=x') = 0", "refuted"),
        ("P(X=x, X=x') = I(x = x') P(x)", "proved"),
        ("P(y | X=x, X=x') = P(y | x)", "proved"),
        ("P(Y_x = y, Y_{x'} = y') = P(Y_x = y) P(Y_{x'} = y')", "refuted"),
        ("P(x) + P(x') <= 1", "refuted"),
        ("x != x' => P(x) + P(x') <= 1", "proved"),
        ("x = x' => P(x) = 1", "refuted"),
        ("P(Y_x = y | x') = P(y | x)", "refuted"),
    ],
)
def test_two_free_values_may_be_the_same(text, verdict):
    assert verdict_on(text, BOW) == verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("P(x) sum_x P(y | x) P(x) = P(x) P(y)", "proved"),
        ("P(x) sum_x P(y | x) P(x) = sum_x P(x) P(y | x) P(x)", "refuted"),
        ("sum_x P(x) sum_x P(x, y) = P(y)", "proved"),
        ("sum_x P(y) = P(y)", "refuted"),
    ],
)
def test_an_inner_index_hides_an_outer_one(text, verdict):
    assert verdict_on(text, BOW) == verdict


def test_the_values_of_a_hidden_variable_are_kept_to():
    edges, values = "U -> X; U -> Y; X -> Y", {"U": [0, 1, 2]}
    two = "P(y | do(x)) = P(y | x, U=0) P(U=0) + P(y | x, U=1) P(U=1)"
    assert verdict_on(two, edges, values, latent="U") == "refuted"
    assert verdict_on(f"{two} + P(y | x, U=2) P(U=2)", edges, values, latent="U") == "proved"
    assert verdict_on("P(y | do(x)) = P(y | x)", edges, values, latent="U") == "refuted"
    assert verdict_on("P(y | do(x)) = P(y | x)", edges, {"U": [0]}, latent="U") != "refuted"


def test_an_exclusion_at_one_value_is_not_one_at_all_values():
    edges, claim = "Z -> X -> Y; Z -> Y", "Y_{Z=1, x} = Y_{Z=0, x}"
    values = {"X": [0, 1], "Z": [0, 1]}
    assert verdict_on(claim, edges, values, ["Y_{Z=1, X=1} = Y_{Z=0, X=1}"]) == "refuted"
    assert verdict_on("Y_{z, x} = Y_x", edges, values, [claim]) == "proved"
    assert verdict_on("Y_{z, x} = Y_x", edges, {"Z": [0, 1, 2]}, [claim]) == "refuted"


def test_an_exclusion_at_the_natural_value_of_a_parent_is_not_one_at_all_its_values():
    edges, values = "Z -> Y; W -> Y; W <-> Y", {"Z": [0, 1], "W": [0, 1], "Y": [0, 1]}
    assert verdict_on("Y_{z, w} = Y_w", edges, values, ["Y_z = Y"]) != "proved"


def test_a_number_outside_the_domain_is_no_instance_of_an_assumption():
    assert verdict_on("P(X = x + 1) = 1/2", BOW, BINARY, ["P(x) = 1/2"]) == "refuted"


def test_an_assumed_separation_must_be_in_the_diagram():
    cut = r"(Y \perp X)_{G_{\underline{X}}}"
    (step,) = sc.check("P(y | do(x)) = P(y)", sc.Graph("X -> Y"), assume=cut).steps
    assert step.verdict == "refuted"
    with pytest.raises(sc.SymcausalError, match="false in the diagram"):
        sc.check("P(y | do(x)) = P(y | x)", sc.Graph(BOW), assume=cut)


def test_a_shifted_treatment_is_adjusted_for():
    left = "sum_{x'} E[Y_{X = x' + q} | x'] P(x')"
    assert (
        verdict_on(f"{left} = sum_{{x', z}} E[Y | X = x' + q, z] P(x', z)", "Z -> X -> Y; Z -> Y")
        == "proved"
    )
    (step,) = sc.check(f"{left} = sum_{{x'}} E[Y | X = x' + q] P(x')", "Z -> X -> Y; Z -> Y").steps
    assert step.verdict == "refuted"


def test_an_independence_given_a_descendant_is_used():
    edges, assume = "X -> Y -> W; X <-> Y; X <-> W; Y <-> W", ["Y_{X=1} _||_ X | W"]
    left, right = (f"sum_w P(Y_{{X=1}} = 1 | X={x}, w) P(X=0, w)" for x in (0, 1))
    assert verdict_on(f"{left} = {right}", edges, {"X": [0, 1, 2], "Y": [0, 1]}, assume) == "proved"


def test_an_event_of_probability_zero_has_none_in_any_stratum():
    edges, assume = "W -> Y; X -> Y; W <-> X", ["P(Y_{X=1} = 0, Y_{X=0} = 1) = 0"]
    claim = "P(Y_{X=0} = 1, Y_{X=1} = 0 | X=1, W=0) = 0"
    assert verdict_on(claim, edges, BINARY | {"W": [0, 1]}, assume) == "proved"


BACK_DOOR = "Z -> X -> Y; Z -> Y"
TRIANGLE = "X -> Y; X <-> Y; X <-> Z; Z <-> Y"
COVARIATE = "Z -> X -> Y; W -> X; W -> Y"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("E[X Y / P(X | Z)] = E[Y_{X=1}]", "refuted"),
        ("E[(1 - X) Y / P(X=0 | Z)] = E[Y_{X=0}]", "proved"),
        ("sum_z P(y | X=1, z) P(z) = P(y | do(X=1))", "unproved"),
        ("sum_z P(y | X=0, z) P(z) = P(y | do(X=0))", "proved"),
    ],
)
def test_no_proof_rests_on_positivity_that_an_assumption_rules_out(text, verdict):
    assert verdict_on(text, BACK_DOOR, dict.fromkeys("ZX", (0, 1)), ["X_{Z=0} = 0"]) == verdict


@pytest.mark.parametrize(
    ("larger", "smaller"),
    [
        (r"\log P(y | do(x))", r"\sum_z P(z) \log P(y | x, z)"),
        (r"\sum_y P(y | x) \log(P(y | x) / P(y))", "0"),
        (r"E[\exp(Y)]", r"\exp(E[Y])"),
        ("sum_z P(z) P(y | x, z)^2", "P(y | do(x))^2"),
        ("E[1 / P(x | Z)]", "1 / P(x)"),
        ("E[Y^4]", "E[Y^2]^2"),
    ],
)
def test_jensens_inequality_holds_in_one_direction(larger, smaller):
    verdicts = [
        sc.check(f"{larger} {sign} {smaller}", BACK_DOOR).steps[0].verdict for sign in (">=", "<=")
    ]
    assert verdicts == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("text", "edges", "assume"),
    [
        (r"P(y_x) = \sum_{z : P(z) > 0} P(x, y, z) / P(x | z)", BACK_DOOR, []),
        ("E[Y_x] = b*x + c*E[W]", COVARIATE, ["Y = b*X + c*W"]),
    ],
)
def test_what_follows_from_positivity_is_proved(text, edges, assume):
    assert verdict_on(text, edges, None, assume) == "proved"


@pytest.mark.parametrize(
    ("text", "edges", "assume"),
    [
        ("E[Y^3] >= E[Y]^3", BOW, []),
        ("E[Y^2] >= E[Y]", BOW, []),
        ("Var(Y) <= 0.99", "Y; Y in {0, 1, 2}", []),
        ("P(Y_{X=1} = 1) <= 0.9999", BOW, []),
        ("P(y_x) = P(y | x)", TRIANGLE, ["Y_x _||_ X | Z"]),
        ("Cov(X, Y) = b Var(X)", COVARIATE, ["Y = b*X + c*W"]),
        ("E[Y_{X=2}] - E[Y_{X=0}] = b", BOW, ["Y_x = Y_{X=0} + b*x"]),
        ("E[Y | X=1] - E[Y | X=0] = b", BACK_DOOR, ["E[Y | x, z] = a + b*x + c*z"]),
    ],
)
def test_a_step_that_few_models_break_is_refuted(text, edges, assume):
    assert verdict_on(text, edges, None, assume) == "refuted"


def test_a_wrong_step_with_a_shifted_dose_is_refuted_by_a_linear_model():
    (step,) = sc.check("E[Y_{X=X+q}] = E[Y]", BACK_DOOR).steps
    (shift,) = (value for symbol, value in step.counterexample.values.items() if symbol.name == "q")
    model = sc.SCM(str(step.counterexample))
    assert sc.derive(f"E[Y_{{X=X+({shift})}}] - E[Y]", model).formula != 0


@pytest.mark.parametrize(
    ("text", "assume", "verdict"),
    [
        ("E[Y_x] = P(Y_x = 1)", r"Y \in \{0, 1\}", "proved"),
        ("E[Y_x] = P(Y_x = 1)", r"Y \in [0, 1]", "refuted"),
        ("E[Y_x] <= E[Y | x] P(x) + 1 - P(x)", r"Y \in [0, 1]", "proved"),
    ],
)
def test_an_assumed_range_holds_under_intervention(text, assume, verdict):
    assert verdict_on(text, BOW, None, [assume]) == verdict
