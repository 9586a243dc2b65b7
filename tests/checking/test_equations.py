"""Verdicts on models given by equations, against the oracle and against sums over paths."""

from fractions import Fraction

from hypothesis import given, settings

import symcausal as sc
from symcausal import methods
from symcausal.equations.tables import from_tables
from symcausal.theory.theory import Theory
from tests import oracle
from tests.checking import claims

HOMEWORK = sc.SCM(
    "X = U_X; H = a*X + U_H; Y = b*X + c*H + U_Y;"
    "U_X ~ Normal(0, 1); U_H ~ Normal(0, 1); U_Y ~ Normal(0, 1)"
)


def as_equations(model):
    names = {noise: "U_" + "".join(noise) for noise in model.noise}
    noise = {
        names[term]: {level: Fraction(w, sum(weights)) for level, w in enumerate(weights)}
        for term, weights in model.noise.items()
    }
    mechanisms = {
        v: ([names.get(i, i) for i in model.inputs[v]], t) for v, t in model.tables.items()
    }
    return from_tables(noise, mechanisms, model.domains)


def judged_on_finite_equations(rng):
    diagram = oracle.random_diagram(rng, rng.choice((2, 3)), 0.7, 0.25)
    model = oracle.random_model(rng, diagram, spare=rng.randint(0, 1))
    statement = rng.choice(claims.KINDS)(rng, diagram.variables)
    verdict = methods.verdict_on(statement, Theory(as_equations(model)))
    if verdict.verdict == "proved":
        assert False not in claims.truths(model, statement)
    if verdict.verdict == "refuted":
        values = {symbol.name: value for symbol, value in verdict.counterexample.values.items()}
        assert not model.holds(statement, values)
    return verdict


@settings(max_examples=30)
@given(oracle.rngs())
def test_a_verdict_on_finite_equations_is_the_oracles(rng):
    judged_on_finite_equations(rng)


def linear_model(rng):
    diagram = oracle.random_diagram(rng, rng.choice((3, 4)), 0.7, 0)
    slopes = {(a, b): f"k{a}{b}".lower() for a, b in diagram.directed}
    lines = [
        " + ".join([f"{v} = U_{v}", *(f"{k}*{a}" for (a, b), k in slopes.items() if b == v)])
        + f"; U_{v} ~ Normal(0, 1)"
        for v in diagram.variables
    ]
    return diagram.variables, slopes, sc.SCM("; ".join(lines))


def paths(slopes, start, end):
    if start == end:
        return ["1"]
    steps = [(b, k) for (a, b), k in slopes.items() if a == start]
    return [f"{k}*{rest}" for b, k in steps for rest in paths(slopes, b, end)]


@settings(max_examples=8)
@given(oracle.rngs())
def test_a_linear_effect_or_covariance_needs_every_path(rng):
    names, slopes, model = linear_model(rng)
    cause, effect = rng.choice(names[:-1]), names[-1]
    treks = [
        f"{one}*{other}"
        for top in names
        for one in paths(slopes, top, cause)
        for other in paths(slopes, top, effect)
    ]
    for query, terms in (
        (f"E[{effect}_{{{cause}=1}} - {effect}_{{{cause}=0}}]", paths(slopes, cause, effect)),
        (f"Cov({cause}, {effect})", treks),
    ):
        kept = [term for term in terms if rng.random() < 0.8]
        (step,) = sc.check(f"{query} = {' + '.join(kept) or 0}", model).steps
        assert step.verdict == ("proved" if kept == terms else "refuted")


def verdict_on(text, model, assume=()):
    (step,) = sc.check(text, model, assume=assume).steps
    return step


def test_paths_that_cancel_give_independence_where_all_is_normal():
    assert verdict_on("X _||_ Y", HOMEWORK).verdict == "refuted"
    assert verdict_on("X _||_ Y", HOMEWORK, ["a = 1", "b = -2", "c = 2"]).verdict == "proved"
    assert verdict_on("X _||_ {Y, H}", HOMEWORK, ["a = 1", "b = -2", "c = 2"]).verdict == "refuted"


def test_a_covariance_of_zero_is_not_independence():
    model = sc.SCM("X = U_X; Y = X**2 + U_Y; U_X ~ Normal(0, 1); U_Y ~ Normal(0, 1)")
    assert verdict_on("X _||_ Y", model).verdict != "proved"


def test_a_counterexample_keeps_to_what_is_assumed_of_parameters():
    step = verdict_on("E[Y_{X=1} - Y_{X=0}] = b", HOMEWORK, ["a < 0", "c > 1"])
    values = {symbol.name: value for symbol, value in step.counterexample.values.items()}
    assert values["a"] < 0 and values["c"] > 1


def test_equations_need_not_be_positive():
    model = sc.SCM("X = U; Y = X; U ~ Bernoulli(1/2)")
    assert verdict_on("P(X=1, Y=0) > 0", model).verdict == "refuted"


def test_impossible_evidence_spoils_only_its_own_step():
    model = sc.SCM("X = U; Y = X; U ~ Bernoulli(1/2)")
    report = sc.check("P(X=1 | X=0, Y=1) = P(X=1) = 1/2", model)
    assert [step.verdict for step in report.steps] == ["unproved", "proved"]
