from fractions import Fraction
from itertools import combinations

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import symcausal as sc
from symcausal.axioms.feedback import minors
from symcausal.printing.text import to_text
from tests.axioms.solutions import Network
from tests.oracle import rngs

networks = st.builds(
    Network, rngs(), st.integers(2, 4), st.integers(2, 3), sparse=st.sampled_from((0, 0.5, 0.8))
)


def verdicts(text, **options):
    report = sc.check_axioms(text, **options)
    assert report["composition"].verdict == report["effectiveness"].verdict == "proved"
    return report["reversibility"].verdict, report["uniqueness"].verdict


def verdict(holds):
    return "proved" if holds else "refuted"


@settings(max_examples=30)
@given(networks)
def test_verdicts_on_finite_feedback_agree_with_brute_force(network):
    model = sc.SCM(str(network))
    if not model.loops:
        return
    report = sc.check_axioms(model)
    assert report["reversibility"].verdict == verdict(network.is_reversible())
    assert report["uniqueness"].verdict == verdict(network.counts() == {1})
    if example := report["uniqueness"].counterexample:
        (do,), name = example.interventions, example.remarks[0][1].name
        found = network.solutions(example.unit["U"], do, network.ancestors(name, do))
        assert min(len(found), 2) == len(example.solutions) != 1


@settings(max_examples=100)
@given(networks, rngs())
def test_derive_answers_just_where_solutions_are_unique(network, rng):
    do, name = rng.choice(list(network.interventions())), rng.choice(network.names)
    do.pop(name, None)
    forced = ", ".join(f"{key}={value}" for key, value in do.items())
    query = f"P({name}=1 | do({forced}))" if do else f"P({name}=1)"
    found = [network.solutions(u, do, network.ancestors(name, do)) for u in (0, 1)]
    try:
        answer = sc.derive(query, sc.SCM(str(network))).formula
    except sc.Undecided as error:
        assert "solution" in str(error)
        # A loop upstream may have several solutions, of which a later loop leaves just one.
        upstream = (network.ancestors(each, do) for each in network.ancestors(name, do))
        assert any(len(network.solutions(u, do, part)) != 1 for part in upstream for u in (0, 1))
    else:
        (low,), (high,) = found
        assert answer == Fraction(2 * (low[name] == 1) + (high[name] == 1), 3)


@given(networks, rngs())
def test_a_claim_under_feedback_agrees_with_brute_force(network, rng):
    if network.counts() != {1}:
        return
    x, y = rng.sample(network.names, 2)
    claim = f"{y}_{{{x}=1}} >= {y}_{{{x}=0}}"
    pairs = [[network.solutions(u, {x: v})[0][y] for v in (1, 0)] for u in (0, 1)]
    report = sc.check_axioms(str(network), claims=claim)
    assert report[claim].verdict == verdict(all(high >= low for high, low in pairs))


@given(rngs(), st.integers(2, 5))
def test_verdicts_on_linear_feedback_agree_with_all_minors(rng, size):
    slopes = sympy.Matrix(size, size, lambda i, j: (i != j) * rng.choice((0, 0, 1, -1, 2, -2)))
    rows = (
        "".join(f"({slopes[i, j]})*V{j} + " for j in range(size) if slopes[i, j])
        for i in range(size)
    )
    model = sc.SCM("\n".join(f"V{i} = {row}U{i}" for i, row in enumerate(rows)))
    if not model.loops:
        return
    parts = (list(part) for k in range(size) for part in combinations(range(size), k + 1))
    regular = all((sympy.eye(size) - slopes)[part, part].det() for part in parts)
    assert verdicts(model) == (verdict(regular), verdict(regular))


@given(rngs(), st.integers(2, 4), st.booleans())
def test_derive_solves_linear_feedback_as_the_inverse_matrix_does(rng, size, is_normal):
    slopes = sympy.Matrix(size, size, lambda i, j: (i != j) * rng.choice((1, -1, 2, -2)))
    law = "Normal(1/2, 1)" if is_normal else "Bernoulli(1/2)"
    rows = ("".join(f"({slopes[i, j]})*V{j} + " for j in range(size)) for i in range(size))
    text = "\n".join(f"V{i} = {row}U{i} + {i}; U{i} ~ {law}" for i, row in enumerate(rows))
    if (system := sympy.eye(size) - slopes).det():
        means = system.solve(sympy.Matrix([i + sympy.S.Half for i in range(size)]))
        assert sc.derive("E[V0]", text).formula == means[0]
    else:
        with pytest.raises(sc.Undecided, match="solution"):
            sc.derive("E[V0]", text)


def test_a_loop_with_many_cycles_is_solved_without_trying_every_state():
    lines = (f"V{i} = V{(i + 1) % 60} ^ (V{(i - 1) % 60} and {int(i > 0)})" for i in range(60))
    model = sc.SCM("; ".join(lines), values={f"V{i}": [0, 1] for i in range(60)})
    with pytest.raises(sc.Undecided, match="2 solutions"):
        model.solve()


@pytest.mark.parametrize(
    ("text", "reversibility", "uniqueness"),
    [
        ("X = Y; Y = X; X, Y in {0, 1}", "refuted", "refuted"),
        ("X = Y; Y = 1 - X; X, Y in {0, 1}", "proved", "refuted"),
        ("X = Y // 2; Y = X; X, Y in {0, 1, 2, 3}", "proved", "proved"),
        ("X = Y + 1; Y = X // 2; X, Y in {0, 1}", "proved", "refuted"),
        ("X = X; X in {0, 1}", "refuted", "refuted"),
        ('X = Y; Y = X; X, Y in {"war", "peace"}', "refuted", "refuted"),
        ("X = Y and U; Y = X and not U; U ~ Bernoulli(p); X, Y in {0, 1}", "proved", "proved"),
        ("X = Y and U > 2; Y = X and U < 1; U ~ Normal(0, 1)", "proved", "proved"),
        ("X = Y and U > 2; Y = X and U < 2.001; U ~ Normal(0, 1)", "refuted", "refuted"),
        ("X = Y and U > 2; Y = X and U > 0; U ~ Uniform(0, 1)", "proved", "proved"),
        ("X = Y and Z > 3; Y = X; Z = 2; Y in {0, 1}", "refuted", "refuted"),
        ("X = Y or U; Y = X; U ~ Bernoulli(1/2)", "refuted", "refuted"),
        ("X = U1 if U else Y; Y = X if U else U2; X, Y in {0, 1}", "proved", "proved"),
        ("X = Y; Y = X", "refuted", "refuted"),
        ("X = Y + 1; Y = X", "proved", "refuted"),
        ("X = Y + U + 7; Y = X", "refuted", "refuted"),
        ("X = Y + U; Y = X; U ~ Categorical({1: 1/2, 2: 1/2})", "proved", "refuted"),
        ("X = a*Y + U; Y = X/a", "refuted", "refuted"),
        ("X = U*Y; Y = X/7", "refuted", "refuted"),
        ("X = U*Y + 1; Y = X/2; U ~ Bernoulli(1/2)", "proved", "proved"),
        ("X = (Y if U > 0 else 0) + U - 17; Y = X", "refuted", "refuted"),
        ("X = sqrt(2)*Y + U; Y = X", "proved", "proved"),
        ("X = Y + Z + U1; Y = X + Z + U2; Z = X + U3", "refuted", "refuted"),
        ("X = Y**2; Y = X", "unproved", "unproved"),
    ],
)
def test_loops_of_each_kind(text, reversibility, uniqueness):
    assert verdicts(text) == (reversibility, uniqueness)


def test_a_fault_may_lie_in_a_submodel_alone():
    model = sc.SCM("X = Y and Z; Y = X; Z = 0; X, Y, Z in {0, 1}")
    assert model.solve() == {"X": 0, "Y": 0, "Z": 0}
    assert sc.check_axioms(model)["uniqueness"].counterexample.interventions == ({"Z": 1},)


def test_a_counterexample_forces_nothing_that_it_need_not():
    report = sc.check_axioms("X = Y + Z; Y = X; Z = U")
    assert report["uniqueness"].counterexample[:2] == ({"U": 0}, ({},))


def test_symbolic_coefficients_give_a_condition_for_each_minor():
    report = sc.check_axioms("X = a*Y + c*Z + U1; Y = b*X + U2; Z = d*X + U3")
    finding = report["uniqueness"]
    assert (finding.verdict, report.ok) == ("unproved", False)
    assert {*map(to_text, finding.conditions)} == {"a*b != 1", "c*d != 1", "a*b + c*d != 1"}


def test_values_that_were_not_declared_are_stated():
    finding = sc.check_axioms("X = S > 2; S = X + U; U ~ Bernoulli(1/2)")["uniqueness"]
    assert [*map(to_text, finding.conditions)] == ["S is forced only to 0, 1, 2"]


def test_declared_values_are_no_proviso():
    model = "X = S > 2; S = X + U; U ~ Bernoulli(1/2)"
    assert not sc.check_axioms(model).ok
    assert sc.check_axioms(model, values={"S": [0, 1, 2]}).ok
    assert sc.check_axioms("X = U if Y > 1 else 0; Y = X; X, Y in {0, 1}").ok


def ring(size, last):
    """It has one solution in each submodel unless every switch `U` is on."""
    lines = [f"V{i} = V{i - 1} and U{i}; U{i} ~ Bernoulli(1/2)" for i in range(1, size)]
    return "\n".join([*lines, f"V0 = V{size - 1} and {last}"])


def test_one_faulty_unit_is_found_in_a_large_loop():
    report = sc.check_axioms(ring(50, "1"))
    assert set(report["reversibility"].counterexample.unit.values()) == {1}
    assert sc.check_axioms(ring(50, "not U7")).ok


def test_a_large_market_with_weak_feedback_needs_no_minors():
    others = (" + ".join(f"V{j}/40" for j in range(30) if j != i) for i in range(30))
    assert sc.check_axioms("\n".join(f"V{i} = {row} + U{i}" for i, row in enumerate(others))).ok


def test_past_the_limit_the_verdict_says_so(monkeypatch):
    monkeypatch.setattr(minors, "share", lambda fraction: 3)
    report = sc.check_axioms("X = 2*Y + U1; Y = 3*X + U2")
    assert report["reversibility"].verdict == "unproved"
    assert "limit" in str(report)


def test_derive_solves_a_market_and_refuses_a_singular_one():
    assert sc.derive("E[Q]", "Q = -2*R + 5; R = Q/3").formula == 3
    with pytest.raises(sc.Undecided, match="solution"):
        sc.derive("E[Q]", "Q = 3*R + U; R = Q/3; U ~ Normal(0, 1)")
