import pickle
from fractions import Fraction

import pytest
from hypothesis import given

from symcausal.errors import InputError, TooLarge
from symcausal.terms.arithmetic import add, multiply, negate, takes
from symcausal.terms.binding import free_symbols, substitute, unfold, without_shadows
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Add,
    Constant,
    Definition,
    Expectation,
    Mul,
    Named,
    Probability,
    Sum,
    Symbol,
    Variable,
)
from symcausal.terms.vocabulary import Vocabulary, as_domains
from symcausal.terms.walks import definitions_in
from symcausal.terms.worlds import counterfactual_form, random_variables
from tests import oracle

a, a2, b, c = Symbol("a", "A"), Symbol("a'", "A"), Symbol("b", "B"), Symbol("c", "C")
A, B, C = takes("A", a), takes("B", b), takes("C", c)


def test_nodes_of_different_kinds_differ():
    assert Add((a, b)) != Mul((a, b))
    assert Add((a, b)) == Add((a, b)) == pickle.loads(pickle.dumps(Add((a, b))))


def test_substitution_renames_an_index_that_would_capture():
    term = Sum((a,), Mul((a, b)))
    assert substitute(term, {b: a}) == Sum((a2,), Mul((a2, a)))
    assert substitute(term, {a: b}) == term


def test_an_index_that_hides_a_free_value_is_primed():
    assert without_shadows(Mul((a, Sum((a,), a)))) == Mul((a, Sum((a2,), a2)))


def test_order_and_index_names_do_not_change_the_canonical_form():
    one = Sum((a, b), Mul((Probability((A, B)), c)))
    other = Sum((b,), Sum((a2,), Mul((c, Probability((B, takes("A", a2)))))))
    assert canonical(one) == canonical(other)
    assert canonical(one) != canonical(Sum((b,), Sum((a2,), Mul((c, Probability((B, A)))))))


def test_builders_flatten():
    assert add([a, add([b, Constant(0)]), add([c, a])]) == Add((a, b, c, a))
    assert negate(negate(multiply([a, b]))) == Mul((a, b))


def doubling(depth):
    part = Definition(Symbol("Q"), (a,), Mul((a, b)))
    for _ in range(depth):
        part = Definition(Symbol("Q"), (a,), Add((Named(part, (a,)), Named(part, (c,)))))
    return Named(part, (a2,))


def test_named_parts_are_walked_without_recursion_and_unfolded_only_when_small():
    assert len(definitions_in(doubling(5000))) == 5001
    assert set(free_symbols(doubling(5000))) == {a2, b, c}
    assert unfold(doubling(1)) == Add((Mul((a2, b)), Mul((c, b))))
    with pytest.raises(TooLarge):
        unfold(doubling(40))


def test_unfolding_does_not_capture_a_free_symbol_of_a_definition():
    part = Named(Definition(Symbol("Q"), (), a))
    assert unfold(Sum((a,), Mul((a, part)))) == Sum((a2,), Mul((a2, a)))


@given(oracle.diagrams(3, 3), oracle.rngs())
def test_moving_do_into_subscripts_keeps_the_value(diagram, rng):
    model = oracle.random_model(rng, diagram)
    nested = Variable("C", (("B", Variable("B")),))
    values = {"a": 1, "b": 0, "c": 1}
    for term in Probability((C,), (B,), (("A", a),)), Expectation(nested, (), (("A", a),)):
        assert model.value(counterfactual_form(term), values) == model.value(term, values)


@given(oracle.diagrams(3, 3), oracle.rngs())
def test_a_bare_variable_is_the_units_own_value(diagram, rng):
    model = oracle.random_model(rng, diagram)
    inner = Expectation(Variable("C"), (A, Variable("B")))
    written_out = Sum((b,), Mul((Expectation(Variable("C"), (A, B)), Probability((B,)))))
    assert random_variables(inner) == (Variable("B"),)
    assert model.value(Expectation(inner), {"a": 0}) == model.value(written_out, {"a": 0})


def test_a_value_never_takes_a_name_that_the_model_uses():
    vocabulary = Vocabulary(["X", "A", "age"], lambda _: (), {}, parameters={"a"})
    assert [vocabulary.value_of(v).name for v in vocabulary.variables] == ["x", "A", "age"]


def test_declared_values_are_exact():
    assert as_domains({"X": [False, 1.0, 0.1, "F"]}, "X") == {"X": (0, 1, Fraction(1, 10), "F")}
    for bad in [], [1, 1.0], "01", [float("nan")], [None]:
        with pytest.raises(InputError):
            as_domains({"X": bad}, "X")
