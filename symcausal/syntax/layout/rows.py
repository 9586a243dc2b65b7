"""The rows of a display, each parted into mathematics and the author's reasons for it."""

import re
from typing import NamedTuple

from symcausal.syntax.layout.annotations import end_of_reason, starts_reason
from symcausal.syntax.source import Source
from symcausal.syntax.spellings import OPERATOR_WORDS, OPERATORS, ORDERS, RELATIONS
from symcausal.syntax.tokens import LINE, WIDE, Token, nesting, signs_in, trimmed

_QUANTIFIER = re.compile(r",? *(for( all| any| every)?|\\?forall|∀) *")


class MathRow(NamedTuple):
    tokens: list[Token]
    reasons: list[Token]
    has_left_side: bool
    """Whether something stands before a relation at the point of alignment."""
    is_indented: bool
    is_in_brackets: bool
    column: int = 0
    """How many other chains stand to its left."""


def read_rows(source: Source, tokens: list[Token]) -> list[MathRow]:
    rows: list[MathRow] = []
    depth, has_columns = 0, False
    for line in _lines(tokens):
        column = 0
        while line:
            row, line = _parted(source, line, depth, has_columns)
            depth = max(0, depth + sum(map(nesting, row.tokens)))
            rows.append(row._replace(column=column))
            column += 1
            has_columns |= bool(line) and line[0].kind != "therefore"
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


def _parted(
    source: Source, line: list[Token], depth: int, has_columns: bool
) -> tuple[MathRow, list[Token]]:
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
        if environments <= 0 and starts_reason(source, line, position, kept, depth, tabs):
            end, beside = end_of_reason(source, line, position, kept)
            reasons += [each for each in line[position:end] if each.kind != "&"]
            if beside:
                break
            position = end
            continue
        if is_tab and tabs and has_columns and depth <= 0 and _opens_column(line, position):
            beside = line[position + 1 :]
            break
        if is_tab:
            if kept and not tabs and depth <= 0:
                after = line[position + 1 : position + 2]
                has_left_side = kept[0].kind not in RELATIONS and any(
                    t.kind in RELATIONS for t in (kept[-1], *after)
                )
            tabs += 1
        else:
            kept.append(token)
            depth += nesting(token)
        position += 1
    is_indented = bool(kept) and bool(kept[0].gap & WIDE) and not has_left_side
    return MathRow(kept, reasons, has_left_side, is_indented, is_in_brackets), beside


def _opens_column(line: list[Token], tab: int) -> bool:
    """Whether a tab is the first of the `& &=` with which a chain goes on in a later column."""
    kinds = [token.kind for token in line[tab + 1 : tab + 3]]
    return len(kinds) == 2 and kinds[0] == "&" and kinds[1] in RELATIONS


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
    is_one_relation = claim[0].kind not in RELATIONS and len(signs_in(claim)) == 1
    return [*order, line[start].but("=>", "=>"), *trimmed(claim)] if is_one_relation else line


def _with_as_where(line: list[Token]) -> list[Token]:
    """The word `with` leads to a definition if a name and an `=` follow it."""
    for i, token in enumerate(line[:-2]):
        if token.font == "text" and token.text.strip(", ") == "with":
            is_name = line[i + 1].text not in OPERATOR_WORDS
            if is_name and signs_in(line[i + 1 : i + 20], ("=", ":=")):
                line[i] = token.but("where", token.text)
    return line
