"""A value or a parameter with its scripts: `x'`, `x_1`, `b^2`, and the outcome `y_x`."""

import re

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import assign, read_slots
from symcausal.notation.parser.meanings.names import (
    DIGITS,
    exact,
    loose,
    remembered,
    spelt_out,
    unknown,
)
from symcausal.notation.parser.meanings.phrases import Outcome, as_number
from symcausal.notation.parser.meanings.scripts import Scripts, skip_unit, spelling
from symcausal.notation.parser.symbols.counterfactuals import sets_a_cause, slots_in, with_powers
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Call, Constant, Symbol, Term, Variable


def marked(cursor: Cursor, symbol: Symbol, accent: str, scripts: Scripts, head: Token) -> Term:
    """A value or a parameter. A value with an intervention on it, `y_x`, is an outcome."""
    name, marks, lower = symbol.name + accent, scripts.marks, list(scripts.lower)
    if lower and (symbol.of is None or _is_index(cursor, lower[0])):
        index = list(lower.pop(0))
        while index[-1].kind in ("'", "*") and len(index) > 1:
            marks += index.pop().kind
        text = spelt_out(spelling(cursor, index))
        if symbol.name in cursor.vocabulary.parameters and not text.isdecimal():
            raise unknown(cursor, f"{name}_{text}", head)
        name += (
            text if scripts.braced and text.isdecimal() and name[-1] not in DIGITS else f"_{text}"
        )
    if lower and symbol.of and not scripts.braced and lower[0][-1].kind == "'" and not marks:
        # TeX sets the prime of `y_x'` on the `y`; in plain text it can only be meant for the `x`.
        if owner_is_head := cursor.is_latex:
            lower[0], marks = lower[0][:-1], "'"
        owner = head.text if owner_is_head else lower[0][0].text
        cursor.note(f"the prime in `{cursor.since(head)}` is read as belonging to `{owner}`")
    value = remembered(cursor, Symbol(name + marks, symbol.of))
    if symbol.of is None:
        if lower:
            raise unknown(cursor, name, head)
        return with_powers(cursor, _constant_or(cursor, value, scripts), scripts.upper, head)
    for script in scripts.upper:
        if [token.kind for token in script] == ["(", "number", ")"]:
            message = f"`{cursor.since(head)}` may be a value or a counterfactual; use a subscript"
            raise cursor.error(message, head, cursor.previous())
    worlds = [script for script in scripts.upper if sets_a_cause(cursor, script, symbol.of)]
    slots = [slot for script in lower + worlds for slot in slots_in(cursor, script)]
    if _is_world_in_brackets(cursor, symbol.of):
        opener = cursor.advance()
        slots += read_slots(cursor)
        cursor.close(opener)
    term: Term = value
    if slots:
        term = Outcome(Variable(symbol.of, assign(cursor, symbol.of, slots, head)), value)
        skip_unit(cursor)
    return with_powers(cursor, term, [each for each in scripts.upper if each not in worlds], head)


def _constant_or(cursor: Cursor, symbol: Symbol, scripts: Scripts) -> Term:
    if symbol.name in cursor.counters:
        return Constant(cursor.counters[symbol.name])
    if symbol.name in cursor.vocabulary.parameters or symbol in cursor.bound:
        return symbol
    if symbol.name == "pi" and cursor.token.kind != "(" and _may_be_pi(cursor):
        if cursor.is_chain:
            cursor.note("`pi` is not defined, and is read as the number 3.14...")
        return Call("pi")
    if symbol.name == "e" and scripts.upper:
        first = scripts.upper[0][0] if scripts.upper[0] else cursor.previous()
        exponent = cursor.within(scripts.upper.pop(0), cursor.expression)
        return Call("exp", (as_number(cursor, exponent, first),))
    return symbol


def _may_be_pi(cursor: Cursor) -> bool:
    """In a derivation on a diagram, `pi` is a share or a score, unless a normal density is near."""
    is_root = re.search(r"sqrt\s*[({]\s*(2\s*\*?\s*\\?(pi|π)|\\?(pi|π)\s*[)}])", cursor.text)
    return not cursor.is_chain or bool(cursor.vocabulary.noise or is_root)


def _is_index(cursor: Cursor, script: list[Token]) -> bool:
    """Whether a subscript tells values apart, as in `x_1` and `h_{max}`, and forces nothing."""
    first = script[0]
    if any(token.kind not in ("'", "*") for token in script[1:]):
        return first.text in cursor.counters
    return first.kind == "number" or (
        first.kind == "word"
        and not loose(cursor, first.text)
        and (len(first.text) == 1 or not all(exact(cursor, letter) for letter in first.text))
    )


def _is_world_in_brackets(cursor: Cursor, variable: str) -> bool:
    """Whether `y(x)`, with nothing but values of its causes in the bracket, is `y_x`."""
    if cursor.token.kind != "(" or cursor.token.gap or cursor.token.font:
        return False
    inside: list[Token] = []
    while (token := cursor.peek(len(inside) + 1)).kind in ("word", "number", ",", "'", "="):
        inside.append(token)
    return token.kind == ")" and sets_a_cause(cursor, inside, variable)
