"""Environments within a formula: cases, and the stacked arguments of `\\max`."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.phrases import as_event, as_quantity
from symcausal.notation.source.tokens import WIDE, Token, outer
from symcausal.terms.nodes import Cases, Term


def read_environment(cursor: Cursor) -> Term:
    """`cases`, or an environment that only breaks a formula into lines."""
    first, tokens = cursor.token, environment_tokens(cursor)
    if "cases" not in first.text:
        if first.text.rstrip("*") not in ("aligned", "split", "gathered", "multlined", "array"):
            raise cursor.error(
                f"cannot read the environment `{first.text}` inside a formula", first
            )
        return cursor.within(_unbroken(tokens[1:-1]), cursor.statement)
    branches, otherwise = [], None
    for row in _rows(tokens):
        tabs = [i for i, token in enumerate(row) if token.kind in ("&", "if", "else")]
        if not tabs or otherwise is not None:
            raise cursor.error(
                "each case needs a condition, and `otherwise` comes last", row[0], row[-1]
            )
        split = min(set(outer(row)).intersection(tabs), default=tabs[0])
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


def environment_tokens(cursor: Cursor) -> list[Token]:
    """The tokens from a `\\begin` to its `\\end`, with both."""
    first, start, depth = cursor.token, cursor.position, 0
    while (token := cursor.advance()).kind != "stop":
        depth += (token.kind == "begin") - (token.kind == "end")
        if depth == 0:
            return cursor.tokens[start : cursor.position]
    raise cursor.error(f"this `{first.text}` environment never ends", first)


def stacked(cursor: Cursor, tokens: list[Token]) -> list[list[Token]]:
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
    return [_unbroken(row[:-1] if row[-1].kind == "," else row) for row in arguments]


def _rows(tokens: list[Token]) -> list[list[Token]]:
    """The rows of an environment. One that goes on with an operator is joined to the last."""
    rows: list[list[Token]] = [[]]
    breaks = set(outer(tokens[1:-1]))
    for position, token in enumerate(tokens[1:-1]):
        if token.kind == "row" and position in breaks:
            rows.append([])
        else:
            rows[-1].append(token)
    return [row for row in rows if any(token.kind != "&" for token in row)]


def _unbroken(tokens: list[Token]) -> list[Token]:
    """Tokens without the line breaks and tabs that belong to no inner environment."""
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        depth += (token.kind == "begin") - (token.kind == "end")
        is_repeated = kept and token.kind == "*" == kept[-1].kind and token.gap
        if depth or not (token.kind in ("&", "row") or is_repeated):
            kept.append(token)
    return kept


def _trimmed(tokens: list[Token]) -> list[Token]:
    return tokens[:-1] if tokens and tokens[-1].kind in (",", ".") else tokens
