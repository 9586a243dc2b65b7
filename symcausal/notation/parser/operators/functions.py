"""Functions of mathematics, fractions, roots and absolute values."""

import re
from fractions import Fraction

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import exact, parted
from symcausal.notation.parser.meanings.numbers import raised, ratio
from symcausal.notation.parser.meanings.phrases import as_number, members
from symcausal.notation.parser.meanings.scripts import read_group
from symcausal.notation.parser.operators.environments import environment_tokens, stacked
from symcausal.notation.parser.operators.sums import read_extreme
from symcausal.notation.source.spellings import BRACKETS, FUNCTIONS
from symcausal.terms.arithmetic import ONE, add, negate, subtract
from symcausal.terms.nodes import Call, Constant, Power, Ratio, Term

_ARGUMENTS = {"Phi2": 3, "pow": 2, "mod": 2, "atan2": 2, "binomial": 2}


def is_function(cursor: Cursor) -> bool:
    token = cursor.token
    if token.kind != "word" or token.text not in FUNCTIONS:
        return False
    if token.text == "gamma" and (token.font == "letter" or cursor.peek().gap):
        return False
    if (
        token.text in ("Phi", "Φ", "phi", "φ", "varphi", "gamma")
        and cursor.peek().kind not in BRACKETS
    ):
        return token.text == "Phi" and _is_bivariate(cursor)
    return token.font == "operator" or not exact(cursor, token.text)


def _is_bivariate(cursor: Cursor) -> bool:
    return [cursor.peek(ahead).text for ahead in (1, 2, 3)] == ["_", "2", "("]


def read_function(cursor: Cursor) -> Term:
    first = cursor.token
    name = FUNCTIONS[first.text]
    if name == "Phi" and _is_bivariate(cursor):
        name = "Phi2"
        cursor.move_to(cursor.position + 2)
    cursor.advance()
    if name == "phi" and cursor.is_chain:
        if not cursor.vocabulary.noise and not re.search("Phi|Φ|sqrt", cursor.text):
            message = f"`{first.text}` is not defined; define it with `let` or `where`"
            raise cursor.error(message, first)
        cursor.note(f"`{first.text}` is not defined, and is read as the standard normal density")
    is_extreme = name in ("max", "min")
    if is_extreme and cursor.token.kind == "_":
        return read_extreme(cursor, name, first)
    if cursor.token.kind in BRACKETS:
        inside = read_group(cursor)
        arguments = stacked(cursor, inside) if is_extreme else [inside]
    elif is_extreme and cursor.token.kind == "begin":
        arguments = stacked(cursor, environment_tokens(cursor))
    elif (
        is_extreme
        or name in _ARGUMENTS
        or first.font != "operator"
        or cursor.token.kind in ("^", "_")
    ):
        raise cursor.unexpected(f"a bracket after `{first.text}`")
    else:
        argument = as_number(cursor, cursor.factor(), first)
        if cursor.token.kind in ("word", "*", "/", "fraction", *BRACKETS):
            cursor.note(f"`{first.text}` is read as taking one factor: `{cursor.since(first)}`")
        return _call(name, argument)
    terms = [
        as_number(cursor, member, tokens[0])
        for tokens in arguments
        for member in members(cursor.within(tokens, cursor.statement))
    ]
    count = len(terms) or 1 if is_extreme or name == "xor" else _ARGUMENTS.get(name, 1)
    if len(terms) != count:
        message = f"`{first.text}` takes {count} argument{'s' * (count > 1)}"
        raise cursor.error(message, first, cursor.previous())
    if name == "pow":
        return raised(cursor, terms[0], terms[1], first)
    return Call(name, tuple(terms)) if count > 1 else _call(name, terms[0])


def _call(name: str, argument: Term) -> Term:
    match name:
        case "sqrt":
            return Power(argument, Constant(Fraction(1, 2)))
        case "expit":
            return Ratio(ONE, add((ONE, Call("exp", (negate(argument),)))))
        case "logit":
            return Call("log", (Ratio(argument, subtract(ONE, argument)),))
    return Call(name, (argument,))


def _argument(cursor: Cursor) -> Term:
    """An argument of `\\frac` or `\\sqrt`: a group, or as in `\\frac12`, one character."""
    first = cursor.token
    if first.kind in ("number", "word") and len(first.text) > 1 and not first.font:
        cursor.replace(1, parted(first, [first.text[0], first.text[1:]]))
    tokens = read_group(cursor) if first.kind in ("{", "(") else [cursor.advance()]
    return as_number(cursor, cursor.within(tokens, cursor.formula), first)


def read_fraction(cursor: Cursor) -> Term:
    first = cursor.advance()
    return ratio(cursor, _argument(cursor), _argument(cursor), first)


def read_root(cursor: Cursor) -> Term:
    first = cursor.advance()
    degree: Term = Constant(2)
    if cursor.token.kind == "[":
        degree = as_number(cursor, cursor.within(read_group(cursor), cursor.expression), first)
    return raised(cursor, _argument(cursor), ratio(cursor, ONE, degree, first), first)


def read_absolute(cursor: Cursor) -> Term:
    first = cursor.advance()
    body = as_number(cursor, cursor.expression(), first)
    cursor.expect("|", "the `|` that closes an absolute value")
    return Call("abs", (body,))
