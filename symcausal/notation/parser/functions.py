"""Functions of mathematics, fractions, indicators, and values by cases."""

from fractions import Fraction

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.names import exact, parted
from symcausal.notation.parser.numbers import raised, ratio
from symcausal.notation.parser.phrases import as_event, as_events, as_number, as_quantity, members
from symcausal.notation.parser.scripts import read_group, read_script
from symcausal.notation.parser.sums import read_extreme
from symcausal.notation.source.spellings import BRACKETS, CLOSERS, COMPARISONS, FUNCTIONS
from symcausal.notation.source.tokens import WIDE, Token
from symcausal.terms.arithmetic import ONE, add, negate, subtract
from symcausal.terms.nodes import (
    Call,
    Cases,
    Constant,
    Indicator,
    Power,
    Ratio,
    Relation,
    Symbol,
    Term,
)

_ARGUMENTS = {"Phi2": 3, "pow": 2, "mod": 2, "atan2": 2, "binomial": 2}


def is_function(cursor: Cursor) -> bool:
    token = cursor.token
    if token.kind != "word" or token.text not in FUNCTIONS:
        return token.text in ("Φ", "φ") and cursor.peek().kind in BRACKETS
    if token.text == "gamma" and (token.font == "letter" or cursor.peek().gap):
        return False
    if token.text in ("Phi", "phi", "varphi", "gamma") and cursor.peek().kind not in BRACKETS:
        return token.text == "Phi" and _is_bivariate(cursor)
    return token.font == "operator" or not exact(cursor, token.text)


def _is_bivariate(cursor: Cursor) -> bool:
    return [cursor.peek(ahead).text for ahead in (1, 2, 3)] == ["_", "2", "("]


def read_function(cursor: Cursor) -> Term:
    first = cursor.token
    name = FUNCTIONS[{"Φ": "Phi", "φ": "phi"}.get(first.text, first.text)]
    if name == "Phi" and _is_bivariate(cursor):
        name = "Phi2"
        cursor.move_to(cursor.position + 2)
    cursor.advance()
    if name == "phi" and cursor.is_chain:
        cursor.note(f"`{first.text}` is not defined, and is read as the standard normal density")
    is_extreme = name in ("max", "min")
    if is_extreme and cursor.token.kind == "_":
        return read_extreme(cursor, name, first)
    if cursor.token.kind in BRACKETS:
        inside = read_group(cursor)
        arguments = _stacked(cursor, inside) if is_extreme else [inside]
    elif is_extreme and cursor.token.kind == "begin":
        arguments = _stacked(cursor, _environment(cursor))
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


def _environment(cursor: Cursor) -> list[Token]:
    """The tokens from a `\\begin` to its `\\end`, with both."""
    first, start, depth = cursor.token, cursor.position, 0
    while (token := cursor.advance()).kind != "stop":
        depth += (token.kind == "begin") - (token.kind == "end")
        if depth == 0:
            return cursor.tokens[start : cursor.position]
    raise cursor.error(f"this `{first.text}` environment never ends", first)


def _rows(tokens: list[Token]) -> list[list[Token]]:
    """The rows of an environment. One that goes on with an operator is joined to the last."""
    rows: list[list[Token]] = [[]]
    depth = 0
    for token in tokens[1:-1]:
        depth += (token.kind in (*CLOSERS, "begin")) - (token.kind in (*CLOSERS.values(), "end"))
        if token.kind == "row" and depth == 0:
            rows.append([])
        else:
            rows[-1].append(token)
    return [row for row in rows if any(token.kind != "&" for token in row)]


def unbroken(tokens: list[Token]) -> list[Token]:
    """Tokens without the line breaks and tabs that belong to no inner environment."""
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        depth += (token.kind == "begin") - (token.kind == "end")
        is_repeated = kept and token.kind == "*" == kept[-1].kind and token.gap
        if depth or not (token.kind in ("&", "row") or is_repeated):
            kept.append(token)
    return kept


def _stacked(cursor: Cursor, tokens: list[Token]) -> list[list[Token]]:
    """The arguments of a `\\max`, which may stand one above another."""
    if not tokens or tokens[0].kind != "begin" or tokens[-1].kind != "end":
        return [tokens]
    rows = _rows(tokens)
    has_commas = any(row[-1].kind == "," for row in rows[:-1])
    arguments: list[list[Token]] = []
    for row in rows:
        opening = next(token for token in row if token.kind != "&")
        last = arguments[-1][-1].kind if arguments else ","
        is_indented = opening.gap & WIDE and opening.kind in ("+", "-")
        if last != "," and (
            has_commas or last in ("+", "-", "*") or opening.kind in ("+", "*") or is_indented
        ):
            arguments[-1] += row
        else:
            arguments.append(row)
    return [unbroken(row[:-1] if row[-1].kind == "," else row) for row in arguments]


def read_environment(cursor: Cursor) -> Term:
    """`cases`, or an environment that only breaks a formula into lines."""
    first, tokens = cursor.token, _environment(cursor)
    if "cases" not in first.text:
        if first.text.rstrip("*") not in ("aligned", "split", "gathered", "multlined", "array"):
            raise cursor.error(
                f"cannot read the environment `{first.text}` inside a formula", first
            )
        return cursor.within(unbroken(tokens[1:-1]), cursor.statement)
    branches, otherwise = [], None
    for row in _rows(tokens):
        tabs = [i for i, token in enumerate(row) if token.kind in ("&", "if", "else")]
        if not tabs or otherwise is not None:
            raise cursor.error(
                "each case needs a condition, and `otherwise` comes last", row[0], row[-1]
            )
        split = _own_tab(row, tabs)
        value = as_quantity(cursor, cursor.within(_trimmed(row[:split]), cursor.formula), row[0])
        condition = _trimmed([token for token in row[split:] if token.kind != "&"])
        if condition and (condition[0].kind == "if" or condition[0].text == "for"):
            del condition[0]
        if len(condition) == 1 and condition[0].kind == "else":
            otherwise = value
        else:
            branches.append(
                (value, as_event(cursor, cursor.within(condition, cursor.statement), row[split]))
            )
    if not branches:
        raise cursor.error("there are no cases", first)
    return Cases(tuple(branches), otherwise)


def _own_tab(row: list[Token], tabs: list[int]) -> int:
    depth = 0
    for position, token in enumerate(row):
        depth += (token.kind == "begin") - (token.kind == "end")
        if depth == 0 and position in tabs:
            return position
    return tabs[0]


def _trimmed(tokens: list[Token]) -> list[Token]:
    return tokens[:-1] if tokens and tokens[-1].kind in (",", ".") else tokens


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


def is_indicator(cursor: Cursor) -> bool:
    """`I(...)`, or a 1 before a bracket that holds an event."""
    token, after = cursor.token, cursor.peek()
    if token.text not in ("1", "I") or after.kind not in (*BRACKETS, "_"):
        return False
    if token.text == "1" and token.kind != "number":
        return False
    if token.font in ("operator", "bold") or after.kind == "_":
        return token.text == "1" or token.font == "operator" or not cursor.vocabulary.has("I")
    if token.text == "I":
        return not cursor.vocabulary.has("I")
    start = cursor.position
    cursor.advance()
    inside = read_group(cursor)
    cursor.move_to(start)
    depth = 0
    for each in inside:
        depth += (each.kind in CLOSERS) - (each.kind in CLOSERS.values())
        if depth == 0 and each.kind in (*COMPARISONS, "in", "and", "or", "not"):
            return True
    return False


def read_indicator(cursor: Cursor) -> Term:
    first = cursor.advance()
    is_lowered = cursor.accept("_")
    tokens = read_script(cursor) if is_lowered else read_group(cursor)
    start = tokens[0] if tokens else first
    content = cursor.within(tokens, cursor.statement)
    if not is_lowered or cursor.token.kind != "(" or not isinstance(content, Symbol | Constant):
        return Indicator(as_events(cursor, content, start))
    subject = cursor.within(read_group(cursor), cursor.statement)
    cursor.note(f"`{cursor.since(first)}` is read as 1 where its bracket equals its subscript")
    return Indicator((Relation(as_number(cursor, subject, first), "=", content),))


def read_absolute(cursor: Cursor) -> Term:
    first = cursor.advance()
    body = as_number(cursor, cursor.expression(), first)
    cursor.expect("|", "the `|` that closes an absolute value")
    return Call("abs", (body,))


def opens_absolute(cursor: Cursor) -> bool:
    """Whether a `\\left|` after a factor has its `\\right|`, and so is no conditioning bar."""
    if cursor.token.font != r"\left":
        return False
    depth = 0
    for position in range(cursor.position + 1, len(cursor.tokens)):
        token = cursor.tokens[position]
        depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
        if depth < 0 or (depth == 0 and token.kind == "|"):
            return depth == 0
    return False
