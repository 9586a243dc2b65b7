"""Whatever is printed reads back as the same formula."""

from fractions import Fraction
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcausal.elaborate.reading import read_query, read_statement
from symcausal.printing import display
from symcausal.printing.export.symbolic import to_sympy
from symcausal.printing.latex import to_latex
from symcausal.printing.style import Style
from symcausal.printing.text import to_text
from symcausal.terms.arithmetic import negate, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import (
    Add,
    Call,
    Constant,
    Expectation,
    Mul,
    Power,
    Probability,
    Ratio,
    Sum,
    Symbol,
    Variable,
)
from symcausal.terms.vocabulary import Vocabulary
from tests.printing import formulas as f

STYLES = [
    Style(),
    Style(counterfactuals="function", integrals=True, probability=r"\Pr", stacked=True),
    Style(counterfactuals="superscript", events="short", expectation=r"\mathbb{E}"),
    Style(events="full", width=20, columns=45),
]


def vocabulary(*variables, parameters="abcpq"):
    return Vocabulary(dict.fromkeys(variables), lambda _: (), {}, parameters=tuple(parameters))


MODEL = vocabulary(*"GWZXMY", *(f"V{i}" for i in range(41)))


def printings(term, style):
    yield to_text(term, style)
    yield to_latex(term, style)
    yield display.text_block(term, style)
    yield display.latex_formula(term, style)


def assert_reads_back(term, style, model=MODEL):
    expected = to_sympy(term)
    for printed in printings(term, style):
        assert to_sympy(read_query(printed, model).term) == expected, printed


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("term", f.QUANTITIES, ids=to_text)
def test_each_kind_of_quantity_reads_back(term, style):
    assert_reads_back(term, style)


@pytest.mark.parametrize("style", STYLES[:3])
@pytest.mark.parametrize("term", f.STATEMENTS, ids=to_text)
def test_each_kind_of_statement_reads_back(term, style):
    for printed in printings(term, style):
        assert read_statement(printed, MODEL).term == term, printed


@pytest.mark.parametrize("style", STYLES[:2])
@pytest.mark.parametrize("term", f.long_formulas(30))
def test_a_formula_broken_over_lines_reads_back(term, style):
    if to_text(term).count("_||_"):
        assert all(read_statement(text, MODEL).term == term for text in printings(term, style))
        return
    for printed in (display.text_block(term, style), display.latex_formula(term, style)):
        assert to_sympy(read_query(printed, MODEL).term) == to_sympy(term), printed


LIKE_NOTATION = (
    "U_X L1 alpha θ E P I sum in_school do Σ dF x1 X' X₁ 1 P_value E12 [U+0041] max TE obs"
)


@pytest.mark.parametrize("name", [*f.ODD_NAMES, *LIKE_NOTATION.split()])
def test_any_name_reads_back(name):
    model = vocabulary("X", name, "Y", parameters="")
    value = model.value_of(name)
    outcome = Expectation(Variable("Y", ((name, value),)))
    own = Probability((takes(Variable(name, f.forced("x")), value),), (takes("Y", Constant(name)),))
    term = Sum((value,), Mul((outcome, own, Probability((takes(name, value),)))))
    for style in STYLES[:3]:
        assert_reads_back(term, style, model)


def test_a_treatment_may_go_unnamed():
    style = Style(counterfactuals="function", treatment=("X",))
    term = Expectation(Add((f.Y_1, negate(f.Y_0))))
    assert to_latex(term, style) == r"E\bigl[Y(1) - Y(0)\bigr]"
    assert read_query(to_latex(term, style), MODEL, treatment=("X",)).term == term


def _combined(terms):
    several = st.lists(terms, min_size=2, max_size=4).map(tuple)
    return st.one_of(
        several.map(Add),
        several.map(Mul),
        terms.map(negate),
        st.builds(Ratio, terms, terms),
        st.builds(Power, terms, st.sampled_from([f.TWO, f.HALF, f.b, negate(f.c)])),
        st.builds(Sum, st.sampled_from([f.values("z"), f.values("w z")]), terms),
        st.builds(Call, st.sampled_from(["max", "min"]), several),
        st.builds(Call, st.sampled_from(["exp", "abs"]), st.tuples(terms)),
    )


_NUMBERS = [Constant(n) for n in (1, 2, -3, Fraction(2, 3), Fraction(-1, 2))]
_ATOMS = [f.P("y", "x z"), f.P("z", "w"), Expectation(f.Y_x), f.a, f.p, *f.values("x x* z")]
ARITHMETIC = st.recursive(st.sampled_from(_ATOMS + _NUMBERS), _combined, max_leaves=14)


def value_of(term, scope):
    """A complex number for a term, each sum running over two values. It shares no printing."""
    match term:
        case Constant(number):
            return complex(number)
        case Symbol(name):
            return scope.get(name, 0.3 + sum(map(ord, name)) / 97)
        case Add(parts) | Mul(parts) | Call(_, parts):
            found = [value_of(part, scope) for part in parts]
            if isinstance(term, Call):
                return sum((i + len(term.function)) * v for i, v in enumerate(found)) + 0.7j
            return sum(found) if isinstance(term, Add) else prod(found)
        case Ratio(above, below):
            return value_of(above, scope) / value_of(below, scope)
        case Power(base, exponent):
            return (abs(value_of(base, scope)) + 0.1) ** value_of(exponent, scope)
        case Sum((index, *rest), body):
            inner = Sum(tuple(rest), body) if rest else body
            return sum(value_of(inner, scope | {index.name: n}) for n in (0.4, 1.9))
    return len(repr(term)) / 300 + sum(value_of(s, scope) for s in free_symbols(term))


@settings(max_examples=150)
@given(ARITHMETIC, st.sampled_from(STYLES))
def test_brackets_keep_the_value_of_any_arithmetic(term, style):
    try:
        expected = value_of(term, {})
    except (ZeroDivisionError, OverflowError):
        return
    for printed in printings(term, style):
        assert value_of(read_query(printed, MODEL).term, {}) == pytest.approx(expected), printed


@pytest.mark.parametrize("first", ["<", "<=", ">", ">=", "=", "!="])
@pytest.mark.parametrize("second", ["<", "<=", ">", ">=", "=", "!="])
@pytest.mark.parametrize("ends", ["a {} b and b {} c", "b {} a and b {} c", "b {} c and a {} b"])
def test_two_comparisons_keep_their_meaning_when_chained(first, second, ends):
    term = read_query(f"p if {ends.format(first, second)} else q", MODEL).term
    assert_reads_back(term, Style())
