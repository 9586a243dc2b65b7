"""Break a printed formula into lines, at the places that the printer marked.

A line ends at the place that lies in the fewest brackets, and at a plus or a comma before a
product. The operator opens the next line, as it does in displayed mathematics.

>>> marked = f"alpha{BREAK}+ {OPEN}(b{BREAK}+ c){CLOSE}"
>>> broken(marked, 12, 12, len, "* ")
['alpha', '+ (b + c)']
"""

import re
from collections.abc import Callable
from typing import NamedTuple

OPEN, CLOSE = "\x01", "\x02"
"""Around what is in brackets."""
BREAK = "\x03"
"""A space at which a line may end."""
FORCE = "\x04"
"""A space at which a line must end."""
TIMES = "\x05"
"""On both sides of what parts two factors. If a line ends there, a sign of product replaces it."""

_PLACE = re.compile(f"({BREAK}|{FORCE}|{TIMES}[^{TIMES}]*{TIMES})")
_NO_BRACKETS = bytes(byte for byte in range(256) if chr(byte) not in (OPEN, CLOSE))
_PLAIN = str.maketrans({OPEN: None, CLOSE: None, TIMES: None, BREAK: " ", FORCE: " "})


def unmarked(printed: str) -> str:
    return printed.translate(_PLAIN)


class _Piece(NamedTuple):
    """What stands between two places where a line may end."""

    joined: str
    """As it is printed within a line."""
    leading: str
    """As it is printed at the start of a line."""
    cost: int
    """Of ending a line before it; negative where a line must end."""


def stacked_parts(printed: str, times: str) -> list[tuple[int, str]]:
    """What must open a line, each with its level of indentation: 0, 1, or 2 for an inner stack.

    What joins one stack to the next, as in `min(...) * min(...)`, opens a line too.
    """
    if FORCE not in printed:
        return [(0, printed)]
    opening, *parts = printed.split(FORCE)
    depth, found = _deepening(opening), []
    for part in parts:
        start, depth = depth, depth + _deepening(part)
        cut, least = None, 2 * min(start, depth)
        inner, position = start, 0
        for mark in _PLACE.finditer(part) if _leaves_and_enters(part) else ():
            inner, position = inner + _deepening(part[position : mark.start()]), mark.start()
            if (cost := 2 * inner + (mark[0] != BREAK)) < least:
                cut, least = mark, cost
        found.append((start, part[: cut.start()] if cut else part))
        if cut:
            found.append((least // 2, times * (cut[0] != BREAK) + part[cut.end() :]))
    outermost = min(depth for depth, _ in found)
    return [(0, opening), *((1 + (depth > outermost), part) for depth, part in found)]


def _leaves_and_enters(part: str) -> bool:
    """Whether it closes a bracket that it did not open, and then leaves another open."""
    brackets = part.encode(errors="ignore").translate(None, _NO_BRACKETS).decode()
    while OPEN + CLOSE in brackets:
        brackets = brackets.replace(OPEN + CLOSE, "")
    return CLOSE + OPEN in brackets


def _deepening(printed: str) -> int:
    return printed.count(OPEN) - printed.count(CLOSE)


def _pieces(printed: str, times: str) -> list[_Piece]:
    first, *rest = _PLACE.split(printed)
    pieces = [_Piece(unmarked(first), unmarked(first), 0)]
    depth = _deepening(first)
    for mark, marked in zip(rest[::2], rest[1::2], strict=True):
        text = marked.replace(OPEN, "").replace(CLOSE, "")
        if mark[0] == TIMES:
            pieces.append(_Piece(mark[1:-1] + text, times + text, 2 * depth + 1))
        else:
            pieces.append(_Piece(" " + text, text, -1 if mark == FORCE else 2 * depth))
        depth += _deepening(marked)
    return pieces


def broken(
    printed: str, first: float, later: float, width: Callable[[str], float], times: str
) -> list[str]:
    """The lines of a marked formula, given the room on the `first` line and on `later` ones."""
    pieces = _pieces(printed, times)
    lines: list[str] = []
    start = 0
    while start < len(pieces):
        end = _line_end(pieces, start, later if lines else first, width)
        lines.append(pieces[start].leading + "".join(p.joined for p in pieces[start + 1 : end]))
        start = end
    return lines


def _line_end(pieces: list[_Piece], start: int, room: float, width: Callable[[str], float]) -> int:
    used = width(pieces[start].leading)
    best, least = start + 1, float("inf")
    for end in range(start + 1, len(pieces)):
        piece = pieces[end]
        if piece.cost < 0:
            return end
        # A line left nearly empty is as bad as a break within two more brackets.
        cost = piece.cost + (4 if used < room / 4 else 0)
        if cost <= least:
            best, least = end, cost
        used += width(piece.joined)
        if used > room:
            return best
    return len(pieces)
