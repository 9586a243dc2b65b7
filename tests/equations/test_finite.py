"""Inference over finite noise, against listing the units."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

import symcausal as sc
from symcausal.elaborate.reading import read_query
from symcausal.equations.queries.inference import answer
from tests import oracle
from tests.equations.finite_models import Finite

SQUAD = "C = U; A = C or W; B = C; D = A or B; U ~ Bernoulli(p); W ~ Bernoulli(q)"
COLLEGE = "X = U1; Z = a*X + U2; Y = b*Z; U1 ~ Bernoulli(p); U2 ~ Bernoulli(q)"
SEXES = """
G ~ Categorical({"F": p, "M": 1 - p}); S = G
Y = U1 if S == "F" else U2; U1 ~ Bernoulli(a); U2 ~ Bernoulli(b)
"""


def text_of(query, equations, **options):
    return sc.derive(query, sc.SCM(equations), **options).as_dict()["formula"]


def compare_with_listing(rng, symbolic):
    """The formula and the right side of each step have the value that the units give."""
    finite = Finite(rng, rng.randint(2, 4), symbolic)
    model, text = sc.SCM(finite.text), finite.query()
    query = read_query(text, model.vocabulary).term
    try:
        truth = finite.oracle.value(query)
    except ZeroDivisionError:
        if not symbolic:
            with pytest.raises(sc.InputError, match="impossible"):
                answer(query, model)
        return
    found = answer(query, model)
    for term in (found.result(), *(step.right for step in found.steps())):
        assert finite.oracle.value(term, finite.values) == truth, (text, finite.text)


@settings(max_examples=150)
@given(oracle.rngs())
def test_numbers_and_steps_equal_those_of_listing_the_units(rng):
    compare_with_listing(rng, symbolic=False)


@settings(max_examples=40)
@given(oracle.rngs())
def test_a_symbolic_formula_and_its_steps_hold_at_any_point(rng):
    compare_with_listing(rng, symbolic=True)


@pytest.mark.parametrize(
    ("query", "equations", "text"),
    [
        ("P(D_{A=0} = 0 | D = 1)", SQUAD, "q*(1 - p) / (1 - (1 - p)*(1 - q))"),
        ("Cov(A, B)", SQUAD, "p*(1 - p)*(1 - q)"),
        ("Var(Y)", COLLEGE, "b**2*(q*(1 - q) + a**2*p*(1 - p))"),
        ("E[Y_{X=0} | Z = 1]", COLLEGE, "b*q*(1 - p) / (p*(1 - q) + q*(1 - p)) if a = 1 else b"),
        ('P(S = "F" | Y = 1)', SEXES, "a*p / (a*p + b*(1 - p))"),
    ],
)
def test_results_are_written_as_a_person_writes_them(query, equations, text):
    assert text_of(query, equations) == text


def test_no_case_is_listed_that_the_others_rule_out():
    cases = sc.derive("P(Y > 1)", sc.SCM(COLLEGE)).formula
    p, q = sympy.symbols("p q")
    assert p * (1 - q) + q * (1 - p) not in [value for value, _ in cases.args]
    assert "a*b" not in text_of("P(Y = 0)", COLLEGE)


def test_an_assumption_on_a_parameter_chooses_among_cases():
    derivation = sc.derive("E[Y_{X=0} | Z = 1]", sc.SCM(COLLEGE), assume="a > 1")
    assert derivation.formula == sympy.Symbol("b")
    assert "a > 1" in derivation.conditions[0]


@pytest.mark.parametrize("assumption", ["p > 2", ["a > 1", "a < 0"]])
def test_an_assumption_that_cannot_hold_is_refused(assumption):
    with pytest.raises(sc.InputError, match="contradicts"):
        sc.derive("E[Y]", sc.SCM(COLLEGE), assume=assumption)


def test_an_assumption_that_the_equations_break_is_refused():
    model = sc.SCM("X = U1; Y = X xor U2; U1, U2 ~ Bernoulli(1/3)")
    with pytest.raises(sc.InputError, match="contradict"):
        sc.derive("PNS(X, Y)", model, assume="Y_{X=1} >= Y_{X=0}")


@pytest.mark.parametrize("query", ['P(S = "f")', 'P(Y = 1 | do(S="Q"))', "TE(S, Y)"])
def test_a_label_that_the_model_lacks_is_refused(query):
    with pytest.raises(sc.InputError, match='"F", "M"'):
        text_of(query, SEXES)


def test_symbolic_masses_must_add_up_to_one():
    derivation = sc.derive("E[X]", sc.SCM("X = U; U ~ Categorical(p, q, r)"))
    assert derivation.conditions == ("p + q + r = 1",)


def test_a_unit_with_no_value_matters_only_if_the_evidence_allows_it():
    equations = "X = U; Y = 1/X; U ~ Bernoulli(p)"
    assert text_of("E[Y | X = 1]", equations) == "1"
    with pytest.raises(sc.InputError, match="divides by zero"):
        text_of("E[Y]", equations)


def parity_chain(size):
    lines = (f"V{i} = V{i - 1} xor U{i}; U{i} ~ Bernoulli(p{i})" for i in range(1, size + 1))
    return sc.SCM("\n".join(["V0 = U0; U0 ~ Bernoulli(1/2)", *lines]))


def test_a_long_symbolic_formula_grows_with_the_model_and_has_the_right_value():
    short, long = (sc.derive(f"P(V{n}_{{V0=0}} = 1)", parity_chain(n)) for n in (200, 400))
    assert len(long.text()) < 2.3 * len(short.text())
    value = long.evaluate(values={f"p{i}": Fraction(1, 3) for i in range(1, 401)})
    assert value == (1 - Fraction(1, 3) ** 400) / 2


def test_an_intervention_breaks_a_feedback_loop():
    equations = "Q = -2*R + U; R = Q/3; S = Q + R; U ~ Bernoulli(p)"
    assert text_of("E[S]", equations) == "4/5*p"
    assert text_of("E[S_{R=1} | Q > 0]", equations) == "0"


def test_a_sign_that_shows_in_the_form_makes_no_case():
    equations = "Y = (U < expit(a)) + (U + exp(a) + b**2 > 0); U ~ Bernoulli(p)"
    assert sc.derive("E[Y]", equations).as_dict()["formula"] == "2 - p"


def test_cases_with_one_value_are_one_and_drop_idle_bounds():
    college = "X = U1; Z = a*X + U2; Y = b*Z; U1 ~ Bernoulli(p); U2 ~ Bernoulli(q)"
    assert sc.derive("E[Y | do(X=1), Z=1]", college).as_dict()["formula"] == "b if a = 1 or a = 0"
    votes = "A = U1; Y = A + U2 + U3 >= k; U1, U2, U3 ~ Bernoulli(p)"
    assert sc.derive("PN(A, Y)", votes).as_dict()["formula"].startswith("0 if k <= 0 else")
