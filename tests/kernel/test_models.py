"""The kernel's finite models give the oracle's values, and whatever it accepts of them is true."""

import json
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings

import symcausal as sc
from symcausal.budget import Budget
from symcausal.elaborate.reading import read_statement
from symcausal.errors import Fault
from symcausal.finite.equations import tabulated
from symcausal.kernel.evaluation import Evaluation
from symcausal.kernel.hypotheses import Rejected
from symcausal.kernel.models import FiniteModel, Mechanism
from symcausal.kernel.proofs import Checker, Proof
from symcausal.kernel.theorem import Theorem, verified
from symcausal.prove.certifying import checker_for
from symcausal.refute.counterexamples import listed_models
from symcausal.refute.counterexamples.trials import Trial
from symcausal.terms import nodes as n
from symcausal.terms.binding import free_symbols
from symcausal.terms.elimination import Undefined
from symcausal.theory.theory import Theory
from tests import oracle
from tests.checking import claims

BOW = "X -> Y; X <-> Y"
NO_CONFOUNDING = "P(y | do(x)) = P(y | x)"


def finite(model):
    mechanisms = {}
    for name, (*inputs, own) in model.inputs.items():
        levels, table = range(len(model.noise[own])), model.tables[name]
        rows = {row[:-1]: tuple(table[*row[:-1], level] for level in levels) for row in table}
        parents = tuple(each for each in inputs if isinstance(each, str))
        mechanisms[name] = Mechanism(parents, tuple(inputs[len(parents) :]), rows)
    return FiniteModel(model.domains, mechanisms, model.noise)


def listed(model):
    inputs = {v: [*m.parents, *m.shared, (v,)] for v, m in model.mechanisms.items()}
    tables = {
        v: {(*row, level): x for row, own in m.table.items() for level, x in enumerate(own)}
        for v, m in model.mechanisms.items()
    }
    return oracle.Model(model.domains, model.weights, inputs, tables)


def mutated(rng, model):
    """One response, or one weight, is changed."""
    name = rng.choice(list(model.mechanisms))
    if rng.random() < 0.3:
        weights = [rng.randint(1, 3) for _ in model.weights[name,]]
        return model._replace(weights={**model.weights, (name,): weights})
    mechanism = model.mechanisms[name]
    row = rng.choice(list(mechanism.table))
    responses = tuple(rng.sample(mechanism.table[row], len(mechanism.table[row])))
    changed = mechanism._replace(table={**mechanism.table, row: responses})
    return model._replace(mechanisms={**model.mechanisms, name: changed})


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (Undefined, ZeroDivisionError):
        return None


def by_name(values):
    return {symbol.name: value for symbol, value in values.items()}


def some_values(rng, term, model):
    return {symbol: rng.choice(model.domains[symbol.of]) for symbol in free_symbols(term)}


def refuted(statement, diagram, model, values=(), assume=()):
    graph = sc.Graph(diagram)
    claim, *assumed = (read_statement(s, graph.vocabulary).term for s in (statement, *assume))
    stated = tuple((symbol, dict(values)[symbol.name]) for symbol in free_symbols(claim))
    data = tabulated(sc.SCM(model)).data()
    checker = checker_for(claim, Theory(graph, assumed))
    return Theorem(checker, Proof("counterexample", data, stated), "fails")


@pytest.mark.parametrize("engine", [Evaluation, listed_models.ListedModel])
@settings(max_examples=60)
@given(oracle.diagrams(2, 3), oracle.rngs())
def test_values_and_truths_are_the_oracles(engine, diagram, rng):
    model = oracle.random_model(rng, diagram)
    evaluation = engine(finite(model), Budget())
    mean = claims.average(rng, diagram.variables)
    values = some_values(rng, mean, model)
    assert outcome(evaluation.value, mean, values) == outcome(model.value, mean, by_name(values))
    claim = rng.choice(claims.KINDS)(rng, diagram.variables)
    values = some_values(rng, claim, model)
    assert outcome(evaluation.holds, claim, values) == outcome(model.holds, claim, by_name(values))


@pytest.mark.parametrize(
    "text",
    [
        "E[C_{A=0, B_{A=1}}] = 0",
        "E[C_{A=C}] = 0",
        "E[sum_a C_a * P(a | B)] = 0",
        "E[E[C | do(A=1), B] / P(A | B)] = 0",
        "P(C_{B=max(A, B)} = 1 | C <= A) = 0",
    ],
)
def test_nested_worlds_and_averages_have_the_oracles_values(text):
    diagram = oracle.Diagram([*"ABC"], [("A", "B"), ("A", "C"), ("B", "C")], [("A", "C")])
    term = read_statement(text, sc.Graph(str(diagram)).vocabulary).term.left
    for seed in range(4):
        model = oracle.random_model(random.Random(seed), diagram, dict.fromkeys("ABC", (0, 1, 2)))
        assert Evaluation(finite(model), Budget()).value(term, {}) == model.value(term)


def test_an_accepted_counterexample_is_one_and_most_are_accepted():
    tally = Counter()
    for rng in map(random.Random, range(120)):
        diagram = oracle.random_diagram(rng, rng.choice((2, 3)))
        stated = diagram if rng.random() < 0.7 else oracle.random_diagram(rng, len(diagram[0]))
        model = oracle.random_model(rng, diagram)
        claim = rng.choice(claims.KINDS)(rng, diagram.variables)
        values = some_values(rng, claim, model)
        proof = Proof("counterexample", finite(model).data(), tuple(values.items()))
        fits = {*diagram[1]} <= {*stated[1]} and {*diagram[2]} <= {*stated[2]}
        is_one = fits and outcome(model.holds, claim, by_name(values)) is False
        try:
            Theorem(checker_for(claim, Theory(sc.Graph(str(stated)))), proof, "fails")
            tally["accepted", is_one] += 1
        except Rejected:
            tally["rejected", is_one] += 1
    assert not tally["accepted", False]
    assert tally["accepted", True] > 10 * tally["rejected", True] + 10


@pytest.mark.parametrize(
    ("diagram", "query", "known"),
    [
        (BOW, "P(y | do(x))", None),
        ("X -> Y", "P(Y_x = y, Y_{x'} = y')", ["P(X, Y)", "P(Y | do(X))"]),
        ("Z -> X -> Y; Z -> Y", "P(y | do(x))", ["P(Y | X, Z)"]),
        ("U -> X -> Y; U -> Y; latent U", "P(y | do(x))", None),
    ],
)
def test_a_changed_witness_is_accepted_only_if_it_still_is_one(diagram, query, known):
    with pytest.raises(sc.NotIdentifiable) as refusal:
        sc.derive(query, diagram, known=known)
    theorem = verified(json.loads(json.dumps(refusal.value.theorem.certificate())))
    assert (theorem.claim, theorem.oracles) == ("is not identifiable", ())
    first, second, stated = theorem.proof.details
    one, rejected = listed(FiniteModel.from_data(first)), 0
    for rng in map(random.Random, range(40)):
        changed = mutated(rng, FiniteModel.from_data(second))
        checker = Checker(theorem.hypotheses, theorem.statement, Budget())
        try:
            Theorem(checker, Proof("witness", first, changed.data(), stated), theorem.claim)
        except Rejected:
            rejected += 1
            continue
        other, values = listed(changed), by_name(dict(stated))
        assert one.value(theorem.statement, values) != other.value(theorem.statement, values)
        for each in theorem.hypotheses.known:
            for cell in one.assignments(free_symbols(each)):
                assert one.value(each, cell) == other.value(each, cell)
    assert rejected >= 5


CONFOUNDED = "X = xor(U, V); Y = xor(U, W); U ~ Bernoulli(1/2); V, W ~ Bernoulli(1/4)"
AT_ONES = {"x": 1, "y": 1}


def test_a_confounded_model_refutes_that_seeing_is_doing():
    assert refuted(NO_CONFOUNDING, BOW, CONFOUNDED, AT_ONES).oracles == ()


@pytest.mark.parametrize(
    ("statement", "diagram", "model", "assume", "why"),
    [
        (NO_CONFOUNDING, "X -> Y", CONFOUNDED, [], "another diagram"),
        (NO_CONFOUNDING, BOW + "; Y in {0, 1, 2}", CONFOUNDED, [], "other values"),
        (NO_CONFOUNDING, BOW, CONFOUNDED, ["Y_x _||_ X"], "breaks an assumption"),
        (NO_CONFOUNDING, BOW, "X = U; Y = U; U ~ Bernoulli(1/2)", [], "no chance"),
        ("P(y | do(x)) = P(y)", BOW, CONFOUNDED, [], "holds in the model"),
        ("P(Y = 2) > 0", BOW, CONFOUNDED, [], "not defined"),
        ("P(Y = x + 1) > 0", BOW, CONFOUNDED, [], "not defined"),
        ("(E[X] - E[Y]) * (1 / (E[X] - E[Y])) = 1", BOW, CONFOUNDED, [], "not defined"),
        ("P(z) = 0", BOW + "; Z", CONFOUNDED, [], "lacks a variable"),
        (NO_CONFOUNDING, "U -> X; U -> Y; latent U; U in {0, 1}", CONFOUNDED, [], "diagram"),
    ],
)
def test_a_model_outside_the_hypotheses_refutes_nothing(statement, diagram, model, assume, why):
    with pytest.raises(Rejected, match=why):
        refuted(statement, diagram, model, AT_ONES | {"z": 1}, assume)


def test_data_that_are_no_model_are_rejected():
    theorem = refuted(NO_CONFOUNDING, BOW, CONFOUNDED, AT_ONES)
    (weights, (x, y)), stated = theorem.proof.details
    for data in [
        (weights, (x, x, y)),
        (weights, (x, (*y[:4], y[4][1:]))),
        (weights, (x, (*y[:4], ((0, 7), *y[4][1:])))),
        (weights, (x, (y[0], y[1], ("Y",), *y[3:]))),
        (weights, (x, (*y[:3], (("X",),), y[4]))),
        (tuple((noise, (-1, 3)) for noise, _ in weights), (x, y)),
        (weights[1:], (x, y)),
        "model",
    ]:
        checker = Checker(theorem.hypotheses, theorem.statement, Budget())
        with pytest.raises(Rejected):
            Theorem(checker, Proof("counterexample", data, stated), "fails")


def test_the_cost_follows_the_width_and_not_the_units():
    names = [f"V{i}" for i in range(300)]
    copy = {(0,): (0, 1), (1,): (1, 0)}
    mechanisms = {v: Mechanism((u,), (), copy) for u, v in pairwise(names)}
    mechanisms = {"V0": Mechanism((), (), {(): (0, 1)}), **mechanisms}
    model = FiniteModel(dict.fromkeys(names, (0, 1)), mechanisms, {(v,): (3, 1) for v in names})
    zeros = n.Probability(tuple(n.Relation(n.Variable(v), "=", n.Constant(0)) for v in names))
    evaluation = Evaluation(model, Budget())
    assert evaluation.value(zeros, {}) == Fraction(3, 4) ** 300
    assert evaluation.value(n.Expectation(n.Variable("V299")), {}) == (1 - Fraction(1, 2**300)) / 2


@pytest.mark.parametrize(
    ("statement", "model", "oracles"),
    [
        (NO_CONFOUNDING, BOW, ()),
        (NO_CONFOUNDING, CONFOUNDED, ()),
        ("X _||_ Y", CONFOUNDED, ()),
        ("E[Y_{X=5}] = 0", "X = U; Y = X + V; U, V ~ Bernoulli(1/3)", ()),
        ("E[exp(Y)] = exp(E[Y])", BOW, ("SymPy's arithmetic on irrational numbers",)),
        ("E[Y_x] = x", "X = U; Y = 2 * X + V; U, V ~ Normal(0, 1)", ("closed forms",)),
    ],
)
def test_a_counterexample_carries_its_theorem(statement, model, oracles):
    theorem = sc.check(statement, model).steps[0].counterexample.theorem
    stored = verified(json.loads(json.dumps(theorem.certificate())))
    assert (stored.claim, stored.oracles) == ("fails", oracles)


def test_a_wrong_search_is_a_fault_and_prints_nothing(monkeypatch):
    monkeypatch.setattr(
        "symcausal.refute.counterexamples.search.trials", lambda *_: [Trial(False, {})]
    )
    with pytest.raises(Fault, match="holds in the model"):
        sc.check("E[Y] <= 99", BOW)


def test_a_model_too_large_to_check_says_so(monkeypatch):
    monkeypatch.setattr("symcausal.kernel.evaluation.MAX_STATES", 0)
    report = sc.check(NO_CONFOUNDING, BOW)
    assert report.steps[0].counterexample.theorem.oracles
    assert "too large for the kernel to check" in report.text()
