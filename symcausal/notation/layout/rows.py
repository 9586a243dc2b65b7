"""The rows of a display, each parted into mathematics and the author's reasons for it."""

import re
from itertools import pairwise
from typing import NamedTuple

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import loose, spelt_out
from symcausal.notation.source.spellings import (
    AVERAGES,
    CLOSERS,
    COMPARISONS,
    CONNECTIVES,
    OPERATOR_WORDS,
)
from symcausal.notation.source.tokens import CLOSING, LINE, QUAD, WIDE, Token, nesting, outer

SIGNS = (*COMPARISONS, ":=", "=:")
"""What may stand between the sides of a step."""
ORDERS = ("!=", "<", "<=", ">", ">=")
_QUANTIFIER = re.compile(r",? *(for( all| any| every)?|\\?forall|∀) *")
CLAIMS = ("independent", "dependent", "=>")
OPERATORS = ("+", "-", "*", "/", "**", "|", "and", "or", "if", "else", "in")


class Row(NamedTuple):
    tokens: list[Token]
    reasons: list[Token]
    has_left_side: bool
    """Whether something stands before a relation at the point of alignment."""
    is_indented: bool
    is_in_brackets: bool


def has_sign(tokens: list[Token], kinds: tuple[str, ...] = SIGNS) -> bool:
    return any(tokens[position].kind in kinds for position in outer(tokens))


def read_rows(cursor: Cursor, tokens: list[Token]) -> list[Row]:
    rows: list[Row] = []
    depth = 0
    for line in _lines(tokens):
        pending = [line]
        while pending:
            row, beside = _parted(cursor, pending.pop(), depth)
            depth = max(0, depth + sum(map(nesting, row.tokens)))
            rows.append(row)
            pending += [beside] if beside else []
    return rows


def _lines(tokens: list[Token]) -> list[list[Token]]:
    """Split at each `\\\\`; or, in plain text, at the end of each line."""
    is_plain = not any(token.kind in ("row", "display", "begin") for token in tokens)
    lines: list[list[Token]] = [[]]
    inner: list[bool] = []
    depth = braces = 0
    for token in tokens:
        kind = token.kind
        if kind == "begin":
            follows_max = bool(lines[-1]) and lines[-1][-1].text in ("max", "min")
            is_inner = "cases" in token.text or "matrix" in token.text or follows_max
            inner.append(is_inner or (depth > 0 and bool(lines[-1])))
        is_kept = any(inner)
        if kind == "end" and inner:
            is_kept = inner.pop()
        if kind == "display" and token.text in ("$$", r"\[", r"\]"):
            lines.append([])
        if kind == "display" or (kind in ("begin", "end") and not is_kept):
            continue
        depth += nesting(token)
        braces += (kind == "{") - (kind == "}")
        if kind == "row" and not is_kept and (braces <= 0 or depth > braces):
            lines.append([])
        elif is_plain and token.gap & LINE and lines[-1]:
            lines.append([token])
        else:
            lines[-1].append(token)
    return [line for line in lines if line]


def is_prose(cursor: Cursor, token: Token) -> bool:
    """Whether a token set as text is words, and not a name or an operator."""
    if token.kind != "text" and not (token.kind == "word" and token.font == "text"):
        return token.kind == "remark"
    text = token.text
    return not (text in OPERATOR_WORDS or cursor.defines(spelt_out(text)) or loose(cursor, text))


def _parted(cursor: Cursor, line: list[Token], depth: int) -> tuple[Row, list[Token]]:
    """One row; and the tokens of another, if two equations stand side by side."""
    reasons = [token for token in line if token.kind == "remark"]
    line = line[_opening_number(line) :] if depth <= 0 else line
    line = _with_as_where([token for token in line if token.kind != "remark"])
    line = _with_order_as_premise(line) if depth <= 0 else line
    kept: list[Token] = []
    beside: list[Token] = []
    tabs, environments, has_left_side, is_in_brackets = 0, 0, False, depth > 0
    position = 0
    while position < len(line):
        token = line[position]
        environments += (token.kind == "begin") - (token.kind == "end")
        is_tab = token.kind == "&" and environments <= 0
        if environments <= 0 and _starts_reason(cursor, line, position, kept, depth, tabs):
            end, beside = _end_of_reason(line, position)
            if not beside and end == len(line) and kept:
                end, beside = _before_mathematics(cursor, line, position, kept)
            reasons += [each for each in line[position:end] if each.kind != "&"]
            if beside:
                break
            position = end
            continue
        if is_tab:
            if kept and not tabs and depth <= 0:
                after = line[position + 1 : position + 2]
                has_left_side = kept[0].kind not in SIGNS and any(
                    t.kind in SIGNS for t in (kept[-1], *after)
                )
            tabs += 1
        else:
            kept.append(token)
            depth += nesting(token)
        position += 1
    is_indented = bool(kept) and bool(kept[0].gap & WIDE) and not has_left_side
    return Row(kept, reasons, has_left_side, is_indented, is_in_brackets), beside


def _opening_number(line: list[Token]) -> int:
    """How many tokens number a row from its left, as `2.`, `2)`, `(2)` and `Step 2:` do."""
    kinds = ["step" if token.text.lower() == "step" else token.kind for token in line[:3]]
    for label in (["number", "."], ["number", ")"], ["step", "number", ":"], ["(", "number", ")"]):
        if kinds[: len(label)] == label and (rest := line[len(label) :]):
            is_apart = rest[0].gap & WIDE if "(" in label else rest[0].gap
            return len(label) if is_apart and rest[0].kind not in OPERATORS else 0
    return 0


def _with_order_as_premise(line: list[Token]) -> list[Token]:
    """`Y_x >= Y_w for all x > w` as `x > w => Y_x >= Y_w`."""
    start = next((i for i, token in enumerate(line) if _QUANTIFIER.fullmatch(token.text)), 0)
    claim = [token for token in line[:start] if token.kind != "&"]
    order = [token for token in line[start + 1 :] if token.text not in ("all", "any", "every", ".")]
    kinds = {token.kind for token in order}
    if not claim or not kinds & set(ORDERS) or kinds - {*ORDERS, "word", "number", *"'_^*{}"}:
        return line
    if claim[0].kind in SIGNS or sum(claim[i].kind in SIGNS for i in outer(claim)) != 1:
        return line
    return [*order, line[start].but("=>", "=>"), *(claim[:-1] if claim[-1].kind == "," else claim)]


def _with_as_where(line: list[Token]) -> list[Token]:
    """The word `with` leads to a definition if a name and an `=` follow it."""
    for i, token in enumerate(line[:-2]):
        if token.font == "text" and token.text.strip(", ") == "with":
            is_name = line[i + 1].text not in OPERATOR_WORDS
            if is_name and has_sign(line[i + 1 : i + 20], ("=", ":=")):
                line[i] = token.but("where", token.text)
    return line


def _starts_reason(
    cursor: Cursor, line: list[Token], position: int, kept: list[Token], depth: int, tabs: int
) -> bool:
    token, rest = line[position], line[position + 1 : position + 4]
    awaits_more = bool(kept) and (
        kept[-1].kind in (*SIGNS, *CLAIMS, *OPERATORS, *CLOSERS, "_", "^", "where")
    )
    if token.kind == "&":
        after = next((each for each in rest if each.kind != "&"), None)
        if after is None or not kept or after.kind in (*SIGNS, "+", "-", "*", "/", "where", "if"):
            return False
        if is_prose(cursor, after):
            return kept[-1].kind not in SIGNS
        return (
            not awaits_more
            and (tabs > 0 or rest[0].kind == "&")
            and not (depth > 0 and kept[-1].kind == ",")
        )
    if is_prose(cursor, token):
        if not kept:
            return (
                not rest
                or (token.kind == "text" and depth <= 0 and not _is_left_side(token, rest))
                or token.text[0] in "(["
            )
        is_apart = bool(token.gap & WIDE) or kept[-1].kind in (",", ".")
        if awaits_more:
            return is_apart and not rest and kept[-1].kind not in SIGNS
        return (is_apart or token.kind == "text" or not rest) and (depth <= 0 or not rest)
    if not kept and depth <= 0 and token.kind in ("(", "[") and rest:
        return rest[0].kind == "text" and is_prose(cursor, rest[0])
    if depth > 0 or not kept or awaits_more:
        return False
    if _is_row_number(line, position, kept):
        typed = cursor.typed(token, line[-1])
        if not (token.gap & WIDE or kept[-1].kind in (",", ".")):
            message = f"`{typed}` may number the row or multiply it; remove it, or write `*`"
            raise cursor.error(message, token, line[-1])
        cursor.note(f"`{typed}` is read as the number of its row")
        return True
    return _starts_remark_in_symbols(cursor, line, position, kept)


def _is_left_side(words: Token, rest: list[Token]) -> bool:
    """Whether words that open a row are a name, as `Total effect` may be."""
    after = next((token for token in rest if token.kind != "&"), words)
    return words.text[0].isupper() and after.kind in (*SIGNS, "_", "^", "(")


def _is_row_number(line: list[Token], position: int, kept: list[Token]) -> bool:
    """Whether a row ends with `(3)`, `(3.19)` or `(*)`, after a space."""
    if len(line) - position != 3 or not line[position].gap:
        return False
    opener, inside, closer = line[position:]
    is_label = inside.kind == "*" or (inside.kind == "number" and inside.text[0] not in "0.")
    is_after_end = kept[-1].kind in (*CLOSING, ",", ".") or bool(opener.gap & QUAD)
    return (opener.kind, closer.kind) == ("(", ")") and is_label and is_after_end


def _starts_remark_in_symbols(
    cursor: Cursor, line: list[Token], position: int, kept: list[Token]
) -> bool:
    """`for all x`, `by rule 2`, or after a wide space `(Y _||_ X)` and `[consistency]`."""
    token = line[position]
    if token.kind in ("forall", "because"):
        return True
    if token.kind in ("<-", "dots") and token.gap & WIDE and line[position + 1 :]:
        return line[position + 1].kind not in OPERATORS
    if token.kind == "word" and token.text.lower() in CONNECTIVES and token.gap:
        return not loose(cursor, token.text)
    if token.kind == "if" and token.font == "text":
        kinds = {each.kind for each in line[position:]}
        return "else" not in kinds and not _is_premise(cursor, line[position + 1 :], kept)
    if not token.gap & WIDE or not (token.kind in ("(", "[") or cursor.is_latex):
        return False
    rest = line[position : position + 200]
    if any(each.kind in ("independent", "because") for each in rest[1:]):
        is_next_claim = token.kind == "and" or has_sign(kept, CLAIMS)
        return has_sign(kept) and kept[-1].kind != "," and not is_next_claim
    if (
        token.kind not in ("(", "[")
        or len(rest) < 2
        or [i for i in outer(rest) if rest[i].kind not in ",."] != [0]
    ):
        return False
    inside = rest[1]
    is_aside = len(rest) == 3 or (token.kind == "(" and has_sign(rest[1:]))
    if is_aside and token.gap & QUAD:
        cursor.note(f"`{cursor.typed(token, rest[-1])}` is read as a remark, and not as a factor")
        return True
    is_word = inside.kind == "word" and len(inside.text) > 2 and not inside.font
    return (
        is_prose(cursor, inside)
        or inside.kind in CLOSING
        or (is_word and is_prose(cursor, inside.but("text", inside.text)))
        or (inside.text.lower() in CONNECTIVES and not loose(cursor, inside.text))
    )


def _is_premise(cursor: Cursor, rest: list[Token], kept: list[Token]) -> bool:
    """Whether `if X = x` limits a claim about units, such as `Y_x = Y`, to some of them."""
    tokens = [*kept, *rest]
    return (
        kept[0].kind not in SIGNS
        and sum(kept[position].kind in SIGNS for position in outer(kept)) == 1
        and has_sign(rest)
        and not any(
            token.kind in CLAIMS or is_prose(cursor, token) or token.text in ("P", "E", "Pr")
            for token in tokens
        )
    )


def _before_mathematics(
    cursor: Cursor, line: list[Token], start: int, kept: list[Token]
) -> tuple[int, list[Token]]:
    """An equation that no word such as `since` leads to is a claim, and a term is no reason."""
    first = start
    while line[first].kind == "&" or is_prose(cursor, line[first]):
        first += 1
        if first == len(line):
            _refuse_factor(cursor, line[start:])
            return first, []
    words = [token.text for token in line[start:first] if token.kind != "&"]
    rest = line[first:]
    has_average = any(a.text in AVERAGES and b.kind in CLOSERS for a, b in pairwise(rest))
    said = set(re.findall(r"[a-z]+", " ".join(words).lower()))
    if first > start and has_sign(rest) and rest[0].kind not in ("forall", "because", "if", "<-"):
        is_listed = kept[-1].kind == "," or "and" in said
        is_reason = said & {*CONNECTIVES, "for", "if", "when"} or has_sign(rest, CLAIMS)
        if not is_reason and (has_average or (is_listed and not has_sign(rest, (",",)))):
            return first, [rest[0].but("therefore", ""), *rest]
    elif first > start and has_average:
        is_aside = not words or words[-1].endswith(")")
        if rest[0].kind in ("+", "-", "*", "/") or (is_aside and rest[0].text in AVERAGES):
            message = "this may be a term of the step or part of a reason; put the words last"
            raise cursor.error(message, rest[0], rest[-1])
    return len(line), []


def _refuse_factor(cursor: Cursor, words: list[Token]) -> None:
    """Words that no space sets apart, as in `P(y) \\, \\text{RR}`, may be a factor."""
    first = words[0]
    typed = cursor.text[max(0, first.start - 12) : first.end]
    is_apart = first.gap & QUAD or re.search(r"(\\[,;: ]\s*|~){2}|\{[\s~]|hspace", typed)
    opening = first.text.lower().split()[:1]
    if first.kind == "&" or is_apart or not first.text[:1].isalnum() or opening[0] in CONNECTIVES:
        return
    if opening[0] not in ("for", "if", "a.s.", "almost"):
        message = (
            f"`{first.text}` may be a factor or a reason; define it with `let`, or put `\\quad` "
            "before it"
        )
        raise cursor.error(message, first)


def _end_of_reason(line: list[Token], start: int) -> tuple[int, list[Token]]:
    """A reason runs to the end of its row, unless steps go on after it or stand beside it."""
    rest = line[start:]
    while rest[0].kind == "&":
        rest = rest[1:]
    first = len(line) - len(rest)
    if rest[0].kind == "text" or rest[0].font == "text":
        after = next((each for each in rest[1:3] if each.kind != "&"), None)
        if after is not None and (
            after.kind in (*SIGNS, "where")
            or (start == 0 and has_sign(rest, (*SIGNS, *CLAIMS)) and rest[-1].kind != "text")
        ):
            return first + 1, []
    elif line[start].kind == "&":
        tabs = [i for i, token in enumerate(rest[:-1]) if token.kind == "&" and i]
        if tabs and (rest[tabs[0] + 1].kind in SIGNS or rest[tabs[0] - 1].kind in SIGNS):
            return first, rest
    return len(line), []
