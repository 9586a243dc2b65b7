"""Whatever is typed, the outcome is a reading or an error of ours with a place in the text."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

import symcausal as sc
from symcausal.elaborate.chains import read_chains
from symcausal.elaborate.reading import read_query, read_statement, read_variables
from symcausal.printing import display
from symcausal.printing.export.symbolic import to_sympy
from symcausal.syntax import spellings
from tests.elaborate.derivations import CASES, model_of

MODELS = [
    sc.Graph("Z -> X -> M -> Y; Z -> Y", values={"X": [0, 1], "Z": ["lo", "hi"]}).vocabulary,
    sc.Graph("L0 -> A0 -> L1 -> A1 -> Y; age -> X -> Y").vocabulary,
]
VOCABULARIES = {name: model_of(case).vocabulary for name, case in CASES.items()}
COMMON = (
    r"P( P( E[ ( ) ) ] { } _ ^ _{ ^{ | , = = + - / ' * x y z m X Y Z 0 1 2 .5 do( do(x) P(y) Y_x "
    r"\sum_z \int dz dF \frac \text{ \\ & \quad \bar \hat a_0 l A_k k K e Q where if else age lo "
    r'$ \[ \] \{ \} \right. \left \begin{align} \end{align} \begin{cases} \end{cases} " ` # % i u '
    r"\begin{array}{l} \end{array} \def\m \newcommand \m #1 \text{if} \text{so} G_ "
    r"\underset ˆ Σ ₁ ²"
)
RARE = sorted(
    {*spellings.SIGNS, *spellings.KEYWORDS, *spellings.CLUTTER, *spellings.OPERATOR_COMMANDS}
    | {*spellings.FUNCTIONS, *spellings.EFFECTS, *spellings.AVERAGES, *spellings.MATH_FONTS}
    | {*spellings.STACKED, *spellings.REMARKS, *spellings.RESPONSE_TYPES}
)
PIECES = st.sampled_from([*COMMON.split(), " ", "\n"]) | st.sampled_from(RARE)


def survives(text, vocabulary):
    def query():
        term = read_query(text, vocabulary).term
        display.text_block(term), display.latex_formula(term), to_sympy(term)

    def chains():
        for chain in read_chains(text, vocabulary):
            for claim in chain.claims:
                display.latex_formula(claim.statement)

    others = (lambda read=read: read(text, vocabulary) for read in (read_statement, read_variables))
    for attempt in (query, chains, *others):
        try:
            attempt()
        except sc.SymcausalError as error:
            assert str(error)
            assert error.place is None or 0 <= error.place.start <= len(text)


@settings(max_examples=200)
@given(st.text(), st.sampled_from(MODELS))
def test_any_text_is_read_or_refused(text, vocabulary):
    survives(text, vocabulary)


@settings(max_examples=600)
@given(st.lists(PIECES, max_size=14), st.sampled_from(["", " "]), st.sampled_from(MODELS))
def test_any_run_of_tokens_is_read_or_refused(pieces, space, vocabulary):
    survives(space.join(pieces), vocabulary)


@settings(max_examples=300)
@given(st.sampled_from(sorted(CASES)), st.data())
def test_a_mistyped_derivation_is_read_or_refused(name, data):
    pieces = re.findall(r"\\[A-Za-z]+|\\.|.", CASES[name]["text"], re.DOTALL)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(pieces)))
        pieces[start : start + data.draw(st.integers(0, 3))] = data.draw(
            st.lists(PIECES, max_size=2)
        )
    survives("".join(pieces), VOCABULARIES[name])
