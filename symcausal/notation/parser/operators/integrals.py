"""Integrals, which are read as sums over a whole domain."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import exact, loose, meaning, parted
from symcausal.notation.parser.operators.indices import (
    Index,
    as_indices,
    placed,
    read_indices,
    read_limits,
)
from symcausal.notation.parser.operators.sums import read_body
from symcausal.notation.source.spellings import BRACKETS, COMPARISONS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import add, multiply, negate
from symcausal.terms.nodes import Probability, Relation, Sum, Term


def read_integral(cursor: Cursor) -> Term:
    """`\\int ... dz`, `\\int_z ...` or `\\int ... dF(z | x)`: a sum over the whole domain."""
    first, signs, named = cursor.token, 0, []
    while cursor.token.kind == "integral":
        signs += {r"\iint": 2, "∬": 2, r"\iiint": 3}.get(cursor.advance().text, 1)
        named += _region(cursor)
    cursor.integrals += 1
    indices, weights = _read_differentials(cursor, signs)
    body = [] if weights and cursor.token.kind in ("stop", "+", "-") else [read_body(cursor, ())]
    if not indices:
        indices, weights = _read_differentials(cursor, signs if cursor.integrals > 1 else None)
    cursor.integrals -= 1
    if not (indices := indices or named):
        raise cursor.error(
            "the integral needs a differential, such as `dz`, after its product", first
        )
    indices, term = placed(cursor, indices, multiply((*body, *weights)), first)
    cursor.densities.update({index.symbol.of: None for index in indices if index.symbol.of})
    return Sum(tuple(dict.fromkeys(index.symbol for index in indices)), term)


def _region(cursor: Cursor) -> list[Index]:
    lower, upper = read_limits(cursor)
    kinds = [token.kind for token in (*lower, *upper) if token.kind != "+"]
    if not kinds or kinds == ["-", "infinity", "infinity"]:
        return []
    if upper or any(kind in (*COMPARISONS, "number") for kind in kinds[:2]):
        first, last = (lower or upper)[0], (upper or lower)[-1]
        raise cursor.error(
            "an integral must run over the whole domain; use an indicator for limits", first, last
        )
    if lower[0].font in ("set", "operator") or lower[0].text == "Omega":
        return []
    return cursor.within(lower, lambda: read_indices(cursor, []))[0]


def at_differential(cursor: Cursor) -> bool:
    token, after = cursor.token, cursor.peek()
    if token.kind != "word":
        return (
            token.kind in BRACKETS and after.text in ("dF", "dP") and not exact(cursor, after.text)
        )
    if token.text[0] != "d":
        return _at_measure(cursor)
    if token.text == "d":
        is_value = exact(cursor, "d") is not None and not token.font
        return after.kind in ("word", "name", "text", "bar", "{") and not (
            is_value and cursor.peek(2).kind in BRACKETS
        )
    rest = token.text[1:]
    known = (
        rest in ("F", "P")
        or meaning(cursor, rest)
        or rest.capitalize() in cursor.sets
        or meaning(cursor, f"{rest}_{cursor.peek(2).text}")
    )
    return bool(known) and not loose(cursor, token.text)


def _at_measure(cursor: Cursor) -> bool:
    """Whether `P(dz)` is next, which is `dP(z)`."""
    bracket = 3 if cursor.peek().kind == "_" else 1
    opener, inside = cursor.peek(bracket), cursor.peek(bracket + 1)
    if cursor.token.text not in ("P", "F") or opener.kind != "(" or inside.text[:1] != "d":
        return False
    if inside.text == "d":
        return cursor.peek(bracket + 2).kind == "word"
    return not loose(cursor, inside.text) and meaning(cursor, inside.text[1:]) is not None


def _read_differentials(cursor: Cursor, most: int | None) -> tuple[list[Index], list[Term]]:
    indices: list[Index] = []
    weights: list[Term] = []
    count = 0
    while count != most and at_differential(cursor):
        count += 1
        if cursor.token.kind in BRACKETS:
            index, weight = _signed_measure(cursor)
            indices, weights = [*indices, *index], [*weights, weight]
            continue
        if cursor.token.text[0] != "d":
            *law, inside = (cursor.peek(i) for i in range(5 if cursor.peek().kind == "_" else 3))
            value = [inside.but("word", inside.text[1:])] if inside.text != "d" else []
            cursor.replace(len(law) + 1, [law[0].but("word", "d"), *law, *value])
        elif cursor.token.text != "d":
            cursor.replace(1, parted(cursor.token, ["d", cursor.token.text[1:]]))
        cursor.advance()
        first = cursor.token
        if first.text in ("F", "P") and cursor.peek().kind in (*BRACKETS, "_"):
            cursor.replace(1, [Token("word", "P", first.start, first.end, 0, "operator")])
        elif first.text in ("mu", "nu", "lambda") and cursor.peek().kind == "(":
            cursor.note(f"`{cursor.typed(first)}` is read as the measure that densities refer to")
            cursor.advance()
        term = cursor.factor()
        if isinstance(term, Probability):
            weights.append(term)
            for event in term.events:
                indices += as_indices(
                    cursor, event.right if isinstance(event, Relation) else event, first
                )
        else:
            indices += as_indices(cursor, term, first)
    return indices, weights


def _signed_measure(cursor: Cursor) -> tuple[list[Index], Term]:
    """A difference such as `{dF(m | 1) - dF(m | 0)}`."""
    opener = cursor.advance()
    cursor.descend()
    indices, terms = _read_differentials(cursor, 1)
    while cursor.token.kind in ("+", "-"):
        sign = cursor.advance()
        others, weights = _read_differentials(cursor, 1)
        if others != indices or not weights or not terms:
            raise cursor.error("each term must be a distribution of the same value", sign)
        terms += map(negate, weights) if sign.kind == "-" else weights
    cursor.close(opener)
    cursor.depth -= 1
    return indices, add(terms)
