import pytest
from hypothesis import given
from hypothesis import strategies as st

from symcausal.errors import InputError
from symcausal.printing import display
from symcausal.printing.display import Row
from symcausal.printing.latex import to_latex
from symcausal.printing.names import escaped, latex_name
from symcausal.printing.style import Style, style_from
from symcausal.printing.text import to_text
from symcausal.prove.answers import Proposal
from symcausal.syntax.escapes import unescaped
from symcausal.terms.arithmetic import add, multiply, takes
from symcausal.terms.nodes import (
    Call,
    Cases,
    Constant,
    Definition,
    Expectation,
    Named,
    Probability,
    Relation,
    Symbol,
    Variable,
)
from tests.printing import formulas as f
from tests.tex import compile_latex

EFFECT = f.P("y", do="x")


def test_the_front_door_formula_looks_as_it_does_in_print():
    assert to_text(f.FRONT_DOOR) == "sum_m P(m | x) sum_{x'} P(y | m, x') P(x')"
    assert to_latex(f.FRONT_DOOR) == r"\sum_m P(m \mid x) \sum_{x'} P(y \mid m, x') \, P(x')"


@pytest.mark.parametrize(
    ("manner", "expected"),
    [
        ("subscript", "Y_{x, M_{x^*}}"),
        ("function", r"Y\bigl(x, M(x^*)\bigr)"),
        ("superscript", "Y^{x, M^{x^*}}"),
    ],
)
def test_counterfactuals_follow_the_style(manner, expected):
    assert to_latex(f.NESTED, Style(counterfactuals=manner)) == expected


def test_only_the_variables_named_are_integrated():
    term = f.total("w z", f.P("w z"))
    assert to_latex(term, Style(integrals=["Z"])) == r"\sum_w \int P(w, z) \,dz"


def test_a_value_of_another_variable_is_never_shortened():
    assert to_text(Probability((takes("X", f.value("y")), takes("A", f.a)))) == "P(X = y, A = a)"


def test_an_authors_symbol_for_a_variable_gives_one_for_its_values():
    smoking = Symbol("smoking'", "smoking")
    term = Expectation(Variable("cancer", (("smoking", smoking),)), f.events("z"))
    style = Style(symbols={"smoking": "S", "cancer": "C", "Z": r"\mathbf{Z}"})
    assert to_latex(term, style) == r"E[C_{s'} \mid \mathbf{Z} = z]"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("X12", "X_{12}"),
        ("beta_XY", r"\beta_{XY}"),
        ("θ", r"\theta"),
        ("U_smoking", r"U_{\mathit{smoking}}"),
        ("blood_pressure", r"\mathit{blood\_pressure}"),
    ],
)
def test_names_are_set_as_letters_where_they_can_be(name, expected):
    assert latex_name(name) == expected


def test_two_names_never_look_alike():
    first, second = to_latex(add((Variable("X1"), Variable("X_1")))).split(" + ")
    assert first != second


@given(st.text(), st.booleans())
def test_escaping_loses_nothing(text, unicode):
    assert unescaped(escaped(text, unicode)) == text


def test_a_number_of_any_length_prints():
    assert to_text(Constant(10**5000)) == "1" + "0" * 5000


@pytest.mark.parametrize(
    "options",
    [{"counterfactual": "function"}, {"events": "long"}, {"width": 2}, {"symbols": ["S"]}],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        style_from(**options)


def test_a_chain_shows_its_left_side_once_with_a_reason_beside_each_step():
    steps = [
        Proposal(EFFECT, "=", f.P("y", "x"), "rule 2", ("no back door",)),
        Proposal(f.P("y", "x"), "<=", Constant(1), "order"),
    ]
    assert display.text_block(display.chain(steps)).splitlines() == [
        "P(y | do(x)) = P(y | x)   # rule 2: no back door",
        "             <= 1         # order",
    ]
    assert r"&\le 1 && \text{order}" in display.latex_block(display.chain(steps))


def test_named_parts_are_defined_once_after_their_use_however_deep():
    part = Named(f.PART, f.values("x"))
    for i in range(2, 1500):
        part = Named(Definition(Symbol(f"Q_{i}"), (), multiply((part, part))))
    lines = display.text_block([Row(EFFECT, "=", part)]).splitlines()
    assert lines[1] == "where"
    assert [line.split(" = ")[0].strip() for line in lines[2:]] == [
        *(f"Q_{i}" for i in range(1499, 1, -1)),
        "Q_1(x)",
    ]


@pytest.mark.parametrize("columns", [60, 88])
@pytest.mark.parametrize("term", f.long_formulas())
def test_no_line_of_text_is_too_long(term, columns):
    rows = [Row(EFFECT, "=", term, ("because ", term)), Row(term, "<=", term)]
    lines = display.text_block(rows, Style(columns=columns)).splitlines()
    assert max(map(len, lines)) <= columns


def test_nothing_is_broken_without_a_width():
    for term in f.long_formulas()[:-1]:
        assert display.latex_formula(term, Style(width=None)) == to_latex(term)


def test_every_kind_of_output_compiles_with_no_overfull_line(tmp_path):
    styles = [
        Style(),
        Style(counterfactuals="function", integrals=True, stacked=True, probability=r"\mathbb{P}"),
        Style(counterfactuals="superscript", events="full", expectation=r"\operatorname{E}"),
    ]
    words = ("so X <-> Y & `50%` of #1_a^b {c} hold, as ", f.STATEMENTS[2], ", and ") * 3
    parts = []
    for style in styles:
        rows = [Row(term, "=", term, words) for term in f.QUANTITIES]
        rows += [Row(None, "", statement) for statement in f.STATEMENTS]
        parts.append(display.latex_block(rows, style))
        parts.append(display.latex_block([Row(EFFECT, "=", f.a, ("short",))], style))
        for term in f.long_formulas(26):
            parts.append(display.latex_block([Row(EFFECT, "=", term, (*words, term))], style))
            parts.append(display.latex_paragraph((*words, term), style))
        parts += [f"\\[{display.latex_formula(t, style)}\\]" for t in f.long_formulas(8)]
        for name in f.ODD_NAMES:
            event = takes(Variable(name, f.forced("x")), Constant(name))
            parts.append(
                display.latex_block([Row(None, "", Probability((event,)), (name,))], style)
            )
    compile_latex(display.document(parts), tmp_path)


def test_every_character_compiles_in_a_name(tmp_path):
    characters = [chr(code) for code in (*range(0x400), *range(0x2010, 0x2030), 0x20AC, 0x1F600)]
    compile_latex(display.document(f"${latex_name(f'a{c}b')}$" for c in characters), tmp_path)


def test_what_joins_two_stacks_opens_a_line_and_their_arguments_stand_deeper():
    first, second = Call("min", (f.P("x"), f.P("y"))), Call("min", (f.P("z"), f.P("w")))
    term = add([multiply([first, second]), first])
    assert display.text_block(term, Style(stacked=True)).splitlines() == [
        "min(P(x),",
        "        P(y))",
        "    * min(P(z),",
        "        P(w))",
        "    + min(P(x),",
        "        P(y))",
    ]


def test_the_other_values_of_a_lower_case_variable_print_as_a_negation():
    other = Relation(Variable("drug"), "!=", Symbol("drug", "drug"))
    assert to_text(Probability((other,))) == "P(not drug)"
    assert to_latex(Probability((other,))) == r"P(\lnot \mathit{drug})"
    assert to_latex(Probability((other,)), Style(symbols={"drug": "D"})) == r"P(D \ne d)"


@pytest.mark.parametrize("symbols", [{"X": "Z"}, {"X": "A", "Z": "A"}, {"x": "z"}])
def test_symbols_may_not_make_two_names_look_alike(symbols):
    events = tuple(Relation(Variable(name), "=", Symbol(name.lower(), name)) for name in "XZ")
    with pytest.raises(InputError, match="would both print as"):
        to_latex(Probability(events), Style(symbols=symbols))


def test_cases_within_a_condition_are_in_brackets():
    inner = Cases(((Variable("A"), Variable("B")),), Variable("C"))
    outer = Cases(((Constant(1), inner),), Constant(2))
    assert to_text(outer) == "1 if (A if B else C) else 2"
