"""A display is cut into the steps that its author meant, and none is dropped in silence."""

import pytest

import symcausal as sc
from symcausal.elaborate.chains import read_chains, read_definition
from symcausal.elaborate.meanings.context import Scope
from symcausal.elaborate.reading import read_statement
from symcausal.printing.text import to_text

MODEL = sc.Graph("Z -> X -> M -> Y; Z -> Y").vocabulary
TWO_STEPS = ["P(x) = P(y)", "P(y) <= P(z)"]


def claims(text, **options):
    return [claim for chain in read_chains(text, MODEL, **options) for claim in chain.claims]


def steps(text, **options):
    return [to_text(claim.statement) for claim in claims(text, **options)]


def notes(text):
    return " ".join(note for chain in read_chains(text, MODEL) for note in chain.notes)


def align(rows):
    return rf"\begin{{align*}} {rows} \end{{align*}}"


@pytest.mark.parametrize(
    "text",
    [
        "P(x) = P(y) <= P(z)",
        "P(x) = P(y)\r\n     ≤ P(z)",
        "```math\nP(x) = P(y) \\le P(z)\n```",
        align(r"P(x) &= P(y) \\ &\le P(z)"),
        align(r"P(x) =& P(y) \\ \leq& P(z)."),
        align(r"& P(x) \\ ={}& P(y) \\[2pt] \le{}& P(z)"),
        r"$$\begin{aligned} P(x) &= P(y) \\ &\le P(z) \end{aligned}$$",
        r"\begin{equation}\begin{split} P(x) &= P(y) \\ &\le P(z) \end{split}\end{equation}",
        r"\begin{eqnarray*} P(x) &=& P(y) \\ &\le& P(z) \end{eqnarray*}",
        r"\begin{alignat}{2} P(x) &= P(y) &\quad& \text{why} \\ &\le P(z) \end{alignat}",
        r"\[\begin{array}{rcll} P(x) &=& P(y) & (1) \\ &\le& P(z) & \mbox{a = b} \end{array}\]",
        r"\[ P(x) = P(y) \] and by rule 2, for $x \in X$, \[ \le P(z). \]",
        r"P(x) = \dots = P(y) \le P(z) \qed",
    ],
)
def test_each_environment_gives_the_same_steps(text):
    assert steps(text) == TWO_STEPS


@pytest.mark.parametrize(
    "first",
    [
        r"&= P(y) \quad\text{by $a = b$}",
        r"&= P(y) &&\text{rule 2}",
        r"&= P(y) &\text{rule 2}",
        r"&= P(y) \tag{since $Z=z$}",
        r"&\stackrel{(a)}{=} P(y)",
        r"&\overset{(1)}= P(y)",
        r"&\xlongequal{\text{why}} P(y)",
        r"&=_{(1)} P(y)",
        r"&= \underbrace{P(y)}_{=1}",
        r"&= \overbrace{P(y)}^{\text{a} \le b}",
        r"&= P(y) && Y \perp X \mid Z = z",
        r"&= P(y) \\ &\text{and now, by rule 2}",
        r"&= P(y) \\ &[\text{Use } z \text{ here}]",
        r"&= P(y) \\ \text{(rule 2)}",
        r"&= P(y) \label{a=b} \nonumber",
        r"&= {\color{red} P(y)} \pause",
        r"\onslide<2->{&= \alert{P(y)}}",
        "&= P(y) \\\\\n% &= P(m)\n",
        r"&= P(y) \qquad (3.19)",
        r"&= P(y) \quad (A3)",
        r"&= P(y) \quad (Z = z)",
        r"&= P(y), \quad y \in \{0, 1\}",
        r"&= P(y) \quad \leftarrow \text{why}",
    ],
)
def test_annotations_and_clutter_are_no_steps(first):
    joint = "" if first.endswith(("(rule 2)}", "\n")) else r"\\"
    assert steps(align(rf"P(x) {first} {joint} &\le P(z)")) == TWO_STEPS


@pytest.mark.parametrize(
    ("rows", "right"),
    [
        (r"P(y) \\ &\quad + P(z)", "P(y) + P(z)"),
        (r"P(y) \times \\ & P(z)", "P(y) P(z)"),
        (r"P(y) \times \\ &\times P(z)", "P(y) P(z)"),
        (r"P(y) \\ &&- P(z)", "P(y) - P(z)"),
        (r"\sum_z P(y|z) \\ &\phantom{=} \times P(z)", "sum_z P(y | z) P(z)"),
        (r"2\left[P(y) \right. \\ &\left. + P(z)\right]", "2*(P(y) + P(z))"),
    ],
)
def test_a_broken_row_goes_on(rows, right):
    assert steps(align(f"P(x) &= {rows}")) == [f"P(x) = {right}"]


@pytest.mark.parametrize(
    "between",
    [r"\\", ",", r"\qquad", r"\text{ and so }", r"\quad\text{and}\quad", r"\\ \Rightarrow"],
)
def test_a_new_left_side_starts_another_chain(between):
    assert steps(align(f"P(x) = P(y) {between} P(z) = P(m)")) == ["P(x) = P(y)", "P(z) = P(m)"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (align("P(x) &= P(y) && Y = Y_x"), "`Y = Y_x` is read as a reason"),
        (r"P(x) = P(y) \text{ if } P(z) > 0", "neither checked nor assumed"),
        (r"\[P(x) = P(y)\] so $P(z) = 1$.", "stands in the prose"),
        (r"P(x) = \underbrace{P(y)}_{=1}", "`=1` is read as a reason"),
        (r"P(x) = \sqrt{\pi}", "the number 3.14"),
        (r"1 = \log P(y) P(z)", "one factor"),
        ("P(x) = P(y)   (3)", "number of its row"),
    ],
)
def test_what_might_have_been_a_step_is_named_in_a_note(text, said):
    assert len(steps(text)) == 1
    assert said in notes(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("P(x) = P(y) (3)", "number the row"),
        (r"P(x) = \only<1>{P(y)}\only<2>{P(z)}", "overlays"),
        (r"P(x) = P(y) \in [0, 1] = P(z)", "cannot go on with a set"),
        (align(r"P(x) &= P(y) - \\ & - P(z)"), "at the end of one row"),
        ("P(x) =", "no right side"),
        ("P(x) = Q where Q =", "no right side"),
        ("= P(x)", "no left side"),
        ("P(x)", "in no step"),
        ("", "no step"),
        (r"\[P(x) = P(y)\] = P(z)", "outside the mathematics"),
        ("P(x) = Q where Q = R, R = Q", "in terms of itself"),
    ],
)
def test_a_doubtful_display_is_refused(text, words):
    with pytest.raises(sc.InputError, match=words):
        claims(text)


@pytest.mark.parametrize("between", [r"\quad\text{and}\quad", r", \quad", r"\qquad", r"\\"])
def test_two_independences_side_by_side_are_both_read(between):
    text = rf"Y \perp X \mid M = m, Z {between} M \perp Z \mid X, \quad x = 0, 1"
    both = ["Y _||_ X | M = m, Z", "M _||_ Z | X"]
    assert steps(text) == both
    assert [to_text(part) for part in read_statement(text, MODEL).term.parts] == both


@pytest.mark.parametrize("clause", [r"\text{ where } # =", r"\text{ with } # =", r", \quad # :="])
def test_a_name_may_be_defined_after_its_use(clause):
    text = r"E[\pi(Z)] = P(x)" + clause.replace("#", r"\pi(z)") + " P(x|z)"
    assert steps(text) == ["E[P(x | Z)] = P(x)"]


def test_an_interval_is_two_steps():
    assert steps(r"P(x) \in [0, P(y))") == ["P(x) >= 0", "P(x) < P(y)"]


def test_a_step_keeps_its_place_and_its_reason_through_macros():
    text = "\\def\\a{P(y)}\n" + align("\nP(x) &= \\a \\\\\n &\\le P(z) && \\text{why}")
    found = claims(text)
    assert [(each.place.line, each.annotation) for each in found] == [(3, ""), (4, "why")]


def test_an_undefined_name_that_opens_a_chain_is_defined_by_it():
    found = claims(align(r"\tau &:= P(x) \\ \tau(z) &\triangleq P(x|z) \\ \tau &= E[\tau(Z)]"))
    assert [each.defines for each in found] == [True, True, False]
    assert to_text(found[2].statement) == "tau = E[P(x | Z)]"


@pytest.mark.parametrize("name", [r"\mu_#", r"\mu^#", r"\mu_{(#)}"])
def test_a_script_of_a_defined_name_may_be_an_argument(name):
    scope = Scope()
    read_definition(name.replace("#", "x") + "(z) = E[Y | x, z]", MODEL, scope)
    use = name.replace("#", "1")
    assert steps(f"E[{use}(Z)] = 0", scope=scope) == ["E[E[Y | X = 1, Z]] = 0"]


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        (r"\newcommand{\p}[2]{P(#1 \mid #2)}", r"\p{y}{x}"),
        (r"\newcommand*\p[2][x]{P(#2 \mid #1)}", r"\p{y}"),
        (r"\renewcommand{\P}[1]{\Pr\left(#1\right)}", r"\P{y|x}"),
        (r"\def\p#1#2{P(#1|#2)}", r"\p yx"),
        (r"\DeclareMathOperator{\p}{Pr}", r"\p(y|x)"),
        (r"\let\p\Pr \renewcommand{\Pr}{E}", r"\p(y|x)"),
        (r"\newcommand{\p}{P} \providecommand{\p}{E}", r"\p(y|x)"),
        (r"\NewDocumentCommand{\p}{m m}{P(#1|#2)}", r"\p{y}{x}"),
        (r"\DeclarePairedDelimiterXPP\p[2]{P}(){}{#1 \delimsize| #2}", r"\p*{y}{x}"),
    ],
)
def test_each_way_to_define_a_macro_is_followed(definition, use):
    assert steps(rf"{definition} \[ {use} = 1 \]") == ["P(y | x) = 1"]


@pytest.mark.parametrize(
    ("text", "defines"),
    [
        ("ATE = E[Y_{X=1}] - E[Y_{X=0}]", False),
        (r"\tau_{ATE} = E[Y | X=1] - E[Y | X=0]", False),
        ("NDE = E[Y_{X=1}] - E[Y_{X=0}]", False),
        ("ATE := E[Y | X=1] - E[Y | X=0]", True),
        ("TE = E[Y_x - Y_{x*}]", True),
        ("TE = E[Y_{X=1}] / E[Y_{X=0}]", True),
        ("ATE = E[M_{X=1} - M_{X=0}]", True),
        ("NIE = E[Y_{X=1} - Y_{X=1, M_{X=0}}]", True),
    ],
)
def test_a_known_effect_is_defined_anew_only_by_what_looks_like_a_definition(text, defines):
    assert claims(text, treatment="X")[0].defines == defines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("PNS = P(y_x) + P(y_{x'})", "declare binary"),
        ("NIE = E[Y | X=1]", "authors differ"),
        ("P(x) = (P(y) + P(z) P(m)", "never closed"),
        ("P(x) = P(y) - P(z) + P(m))", "closes no bracket"),
    ],
)
def test_what_has_two_readings_is_refused(text, words):
    with pytest.raises(sc.InputError, match=words):
        claims(text, treatment="X")


def test_a_repaired_bracket_is_reported():
    assert steps("P(y | do(x) = P(y)") == ["P(y | do(x)) = P(y)"]
    assert "do not balance" in notes("P(y | do(x) = P(y)")


def test_a_chain_may_end_with_an_interval():
    assert steps(r"P(x) = P(y) \in [0, 1]") == ["P(x) = P(y)", "P(y) >= 0", "P(y) <= 1"]


def test_a_set_lasts_from_one_display_to_the_next():
    scope = Scope()
    read_definition("W = {Z, M}", MODEL, scope)
    assert steps("P(y) = sum_w P(y, W = w)", scope=scope) == ["P(y) = sum_{z, m} P(y, z, m)"]


def test_no_limit_on_an_assumption_is_dropped():
    ordered = read_statement("Y_x >= Y_{x'} for all x > x'", MODEL).term
    assert to_text(ordered) == "x > x' => Y_x >= Y_{x'}"
    with pytest.raises(sc.InputError, match="this condition"):
        read_statement("Y_x >= Y_{x'} for all x, x' with x > x'", MODEL)


@pytest.mark.parametrize(
    "text",
    ["P(x) = P(y) // P(z)", "1. - P(x) = P(y)", "P(x) = sum_x P(y) x P(x)", "P(Z = never) = 0"],
)
def test_what_only_looks_like_a_known_spelling_is_refused(text):
    with pytest.raises(sc.InputError):
        claims(text, treatment="X")


def test_a_negation_leaves_typed_values_alone():
    assert steps("P(y | not X) = P(y)") == ["P(y | not (X = 1)) = P(y)"]


def test_a_name_that_ends_one_chain_is_checked_in_the_next():
    found = claims(r"P(x) =: \tau \\ \tau = P(y)")
    assert [claim.defines for claim in found] == [True, False]


def test_on_a_diagram_an_undefined_pi_is_no_constant():
    assert r"`pi` is not defined, and is read as any number" in notes(r"P(x) = \pi")


def test_a_note_on_a_world_leaves_out_the_factor_after_it():
    assert "`M^1` is read as setting X" in notes("E[M^1 (1 - Z)] = 0")


@pytest.mark.parametrize(
    ("coloured", "plain"),
    [
        (r"{\color{blue}\sum_z P(y|z)} P(z)", r"\sum_z P(y|z) P(z)"),
        (r"{\color{blue} P(x) + P(y)} P(z)", "P(x) + P(y) P(z)"),
        (r"\frac{1}{\color{red} P(x) + P(y)}", "1 / (P(x) + P(y))"),
        (r"{\color{red} P(x) \over P(y)}", "P(x) / P(y)"),
        (r"E[{\color{red} Y}_x] + E[Y_{\color{red} x}]", "E[Y_x] + E[Y_x]"),
    ],
)
def test_braces_that_only_end_a_colour_group_nothing(coloured, plain):
    assert steps(f"1 = {coloured}") == steps(f"1 = {plain}")


def test_other_braces_that_end_a_sum_are_named_in_a_note():
    assert "do not print" in notes(r"P(y) = {\sum_z P(y|z)} P(z)")
