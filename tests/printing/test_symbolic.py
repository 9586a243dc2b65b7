import pickle

import pytest
import sympy
from hypothesis import given, settings

import symcausal as sc
from symcausal.errors import InputError, TooLarge
from symcausal.printing.export.symbolic import from_sympy, to_sympy
from symcausal.printing.text import to_text
from symcausal.terms.arithmetic import add, multiply, takes
from symcausal.terms.nodes import (
    Call,
    Constant,
    Definition,
    Expectation,
    Named,
    Power,
    Probability,
    Sum,
    Symbol,
    Variable,
)
from symcausal.terms.vocabulary import Vocabulary
from tests import oracle
from tests.printing import formulas as f

a, b, c, m, p, q, x, y = sympy.symbols("a b c m p q x y")
BINARY = dict.fromkeys("XMY", (0, 1))


@pytest.mark.parametrize("term", f.QUANTITIES, ids=to_text)
def test_importing_undoes_exporting_and_so_does_pickling(term):
    expr = to_sympy(term, BINARY)
    assert to_sympy(from_sympy(expr, as_is=True), BINARY) == expr
    assert pickle.loads(pickle.dumps(expr)) == expr


def test_the_order_of_events_does_not_matter():
    assert to_sympy(f.P("y w", "x z", do="m g")) == to_sympy(f.P("w y", "z x", do="g m"))
    assert to_sympy(f.P("y", "x")) != to_sympy(f.P("y", do="x"))


def test_a_probability_is_a_function_of_its_values():
    at_one = Probability(f.events("y"), (takes("X", Constant(1)),))
    assert to_sympy(f.P("y", "x")).subs(x, 1) == to_sympy(at_one)
    assert to_sympy(f.FRONT_DOOR).free_symbols == {x, y}


def test_substitution_neither_touches_nor_is_captured_by_an_index():
    expr = to_sympy(f.FRONT_DOOR)
    assert expr.subs(m, 1) == expr
    assert expr.subs(x, m).free_symbols == {m, y}


def test_a_sum_runs_over_the_declared_values_and_over_no_others():
    term = Sum(f.values("x"), f.value("x"))
    assert to_sympy(term, {"X": (1, 5, 10)}).doit() == 16
    assert to_sympy(term).doit() == sympy.simplify(to_sympy(term)) == to_sympy(term)


def test_a_sum_can_be_differentiated_and_compiled():
    expr = to_sympy(f.total("x", Power(f.a, f.TWO), f.value("x"), f.P("x")), {"X": (1, 3)})
    function = sympy.lambdify(a, expr.diff(a), modules=[{"P_X": {1: 0.25, 3: 0.75}.get}, "math"])
    assert function(2) == 10


def test_names_never_reach_generated_code():
    expr = to_sympy(Probability((takes("print(1) or 'x'", f.a),)))
    assert type(expr).__name__.isidentifier()


@settings(max_examples=8)
@given(oracle.rngs())
def test_a_round_trip_with_doit_keeps_the_value(rng):
    arrows = (("Z", "X"), ("X", "M"), ("M", "Y"), ("W", "Y"))
    model = oracle.random_model(rng, oracle.Diagram(tuple("WZXMY"), arrows, ()), spare=0)
    values = {name: model.domains[name.upper()][0] for name in "wzxmy"}
    for term in (f.FRONT_DOOR, f.NAPKIN, f.QUANTITIES[9], f.QUANTITIES[16]):
        back = from_sympy(to_sympy(term, model.domains).doit())
        try:
            expected = model.value(term, values)
        except ZeroDivisionError:
            continue
        assert model.value(back, values) == expected


def test_the_normal_distribution_has_its_values():
    def number(name, *arguments):
        return float(to_sympy(Call(name, arguments)))

    assert number("Phi", Constant(1)) == pytest.approx(0.8413447460685429)
    assert number("phi", Constant(1)) == pytest.approx(0.24197072451914337)
    assert number("Phi2", Constant(0), Constant(0), f.HALF) == pytest.approx(1 / 3)


def test_a_max_keeps_each_of_hundreds_of_terms():
    terms = tuple(add((f.P(f"v{i % 20}"), f.P(f"w{i // 20}"))) for i in range(400))
    assert len(to_sympy(Call("max", terms)).args) == 400


def test_named_parts_are_written_out_or_refused():
    assert to_sympy(Named(f.PART, f.values("x"))) == to_sympy(f.PART.body)
    part = f.a
    for i in range(60):
        part = Named(Definition(Symbol(f"Q_{i}"), (), multiply((add((part, f.b)), part))))
    with pytest.raises(TooLarge):
        to_sympy(part)


def test_a_tower_of_powers_is_refused():
    nine = Constant(9)
    with pytest.raises(TooLarge):
        to_sympy(Power(nine, Power(nine, nine)))


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (a * c + b, "b + a*c"),
        (-p + 1, "1 - p"),
        (sympy.factor(q * (1 - p) / (1 - (1 - p) * (1 - q))), "q*(1 - p) / (p + q - p*q)"),
        (x * (x - 1), "x*(x - 1)"),
        (sympy.Symbol("U_Y") + b * sympy.Symbol("X"), "b*X + U_Y"),
        (sympy.Piecewise((a, (x > 1) & (y < 2)), (b, True)), "a if x > 1 and y < 2 else b"),
        (sympy.Mod(x, 2) + sympy.floor(y) + abs(a), "abs(a) + floor(y) + mod(x, 2)"),
        (0.1 * x, "1/10*x"),
        (to_sympy(multiply((f.P("w"), f.P("z", "w"), f.P("y", "z")))), "P(y | z) P(z | w) P(w)"),
    ],
)
def test_an_expression_is_written_as_a_person_would(expr, expected):
    assert to_text(from_sympy(expr)) == expected


def test_a_vocabulary_tells_variables_from_values_and_parameters():
    vocabulary = Vocabulary({"X": None, "A": None}, lambda _: (), {}, parameters=("a",))
    term = from_sympy(a * x * sympy.Symbol("X"), vocabulary)
    assert term == multiply((Symbol("a"), Symbol("x", "X"), Variable("X")))


def test_a_label_is_no_symbol():
    expr = to_sympy(Expectation(f.Y, (takes("G", Constant("F")),)))
    assert not expr.free_symbols
    assert str(expr) == 'E[Y | G = "F"]'


@pytest.mark.parametrize("expr", [sympy.I, sympy.zoo, sympy.Sum(x**x, (x, 1, m)), sympy.Tuple(a)])
def test_what_is_no_formula_is_refused(expr):
    with pytest.raises(InputError):
        from_sympy(expr)


def test_a_condition_on_an_undefined_value_is_refused():
    result = sc.derive("Y_{X=0}", "X = U; Y = (a >= [U, -3][U]); U ~ Normal(0, 1)")
    with pytest.raises(sc.Undecided, match="SymPy has no form"):
        _ = result.formula
