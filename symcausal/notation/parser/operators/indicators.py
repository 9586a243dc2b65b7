"""Indicators of events."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.phrases import as_events, as_number
from symcausal.notation.parser.meanings.scripts import read_group, read_script
from symcausal.notation.source.spellings import BRACKETS, COMPARISONS
from symcausal.notation.source.tokens import outer
from symcausal.terms.nodes import Constant, Indicator, Relation, Symbol, Term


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
    inside = cursor.ahead(1, read_group)
    return any(inside[i].kind in (*COMPARISONS, "in", "and", "or", "not") for i in outer(inside))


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
