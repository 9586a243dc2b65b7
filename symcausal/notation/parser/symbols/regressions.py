"""Moments by letter: `\\sigma_{XY}`, `\\rho_{XY}` and the slope `\\beta_{YX \\cdot Z}`."""

import re
from fractions import Fraction

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import variable_of
from symcausal.notation.parser.meanings.names import loose, spelt_out
from symcausal.notation.parser.meanings.scripts import Scripts, read_scripts, spelling
from symcausal.notation.source.spellings import MOMENTS
from symcausal.terms.arithmetic import subtract
from symcausal.terms.nodes import Constant, Covariance, Mul, Power, Ratio, Term, Variable

MAX_CONTROLS = 3
_HALF = Constant(Fraction(1, 2))


def is_moment(cursor: Cursor) -> bool:
    """Whether such a letter is next, with variables below it, and is no name of the model's."""
    if cursor.peek().kind not in ("_", "^"):
        return False
    letter = spelt_out(cursor.token.text)
    if letter not in MOMENTS or loose(cursor, letter):
        return False
    scripts = cursor.ahead(1, read_scripts)
    pair, controls = _variables(cursor, scripts)
    if not pair or loose(cursor, f"{letter}_{spelling(cursor, scripts.lower[0])}"):
        return False
    is_pair = len(pair) == 2 or (len(pair) == 1 and letter == "sigma")
    powers = [spelling(cursor, script) for script in scripts.upper]
    is_plain = not scripts.marks and powers in ([], ["2"] if letter != "R" else [])
    return is_pair and is_plain and len(controls) <= MAX_CONTROLS


def _variables(cursor: Cursor, scripts: Scripts) -> tuple[list[Variable], list[Variable]]:
    """The variables before the dot, and those after it."""
    if len(scripts.lower) != 1:
        return [], []
    text = "".join(
        "." if t.kind == "*" else t.text + " " * (t.kind == ",") for t in scripts.lower[0]
    )
    groups = []
    for part in text.replace("_", "").partition(".")[::2]:
        words = part.replace(",", " ").split()
        if len(words) == 1 and not loose(cursor, words[0]):
            words = re.findall(r".\d*", words[0])
        names = [variable_of(found) if (found := loose(cursor, word)) else None for word in words]
        if None in names:
            return [], []
        groups.append([Variable(name) for name in names if name])
    return groups[0], groups[1]


def read_moment(cursor: Cursor) -> Term:
    first = cursor.advance()
    scripts = read_scripts(cursor)
    pair, controls = _variables(cursor, scripts)
    letter, left, right = spelt_out(first.text), pair[0], pair[-1]
    term = _partial(left, right, controls)
    if letter == "rho":
        spreads = _partial(left, left, controls), _partial(right, right, controls)
        term, words = Ratio(term, Power(Mul(spreads), _HALF)), "a correlation"
    elif letter != "sigma":
        term = Ratio(term, _partial(right, right, controls))
        words = f"the slope of {right.name} in a regression of {left.name}"
    else:
        words = (
            "a covariance"
            if pair[1:]
            else "a variance"
            if scripts.upper
            else "a standard deviation"
        )
    cursor.note(f"`{cursor.since(first)}` is read as {words}")
    if not pair[1:]:
        return term if scripts.upper else Power(term, _HALF)
    return Power(term, Constant(2)) if scripts.upper else term


def _partial(left: Variable, right: Variable, controls: list[Variable]) -> Term:
    """The covariance of two residuals from linear regression on the controls."""
    if not controls:
        return Covariance(left, right)
    *rest, last = controls
    shared = Mul((_partial(left, last, rest), _partial(right, last, rest)))
    return subtract(_partial(left, right, rest), Ratio(shared, _partial(last, last, rest)))
