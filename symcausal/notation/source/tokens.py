"""Tokens, and the arguments of TeX commands."""

import re

from symcausal.errors import InputError, Place, TooLarge
from symcausal.notation.source.spellings import CLOSERS

MAX_CHARACTERS = 2_000_000
MAX_NESTING = 60

SPACE, WIDE, LINE, QUAD = 1, 2, 4, 8
"""What may stand before a token: any space, a wide one, the end of a line, and a `\\quad`."""

CLOSING = frozenset(CLOSERS.values())


class Token:
    """`kind` is `word`, `number`, `quoted`, `name` (in backticks), `text`, `command`, `remark`,
    `begin`, `end`, `stop`, or the meaning of a sign in `spellings.SIGNS`."""

    __slots__ = ("end", "font", "gap", "kind", "start", "text")

    def __init__(
        self, kind: str, text: str, start: int, end: int, gap: int = 0, font: str = ""
    ) -> None:
        self.kind = kind
        self.text = text
        self.start = start
        self.end = end
        self.gap = gap
        self.font = font

    def but(self, kind: str, text: str) -> "Token":
        """Another token in the same place."""
        return Token(kind, text, self.start, self.end, self.gap, self.font)


def argument_at(text: str, position: int) -> tuple[int, int, int]:
    """A TeX argument: where its content starts and ends, and where the text goes on."""
    while text[position : position + 1].isspace():
        position += 1
    if not text.startswith("{", position):
        if position >= len(text):
            raise InputError("an argument is missing", Place(text, position - 1, position))
        end = position + 1
        if text[position] == "\\":
            end += 1
            while text[position + 1 : end + 1].isalpha() and end < len(text):
                end += 1
        return position, end, end
    depth = 0
    for match in re.compile(r"\\.|[{}]|%[^\n]*").finditer(text, position):
        depth += (match[0] == "{") - (match[0] == "}")
        if depth == 0:
            return position + 1, match.start(), match.end()
        if depth > MAX_NESTING:
            message = f"braces are nested deeper than the limit of {MAX_NESTING}"
            raise TooLarge(message, Place(text, *match.span()))
    raise InputError("this `{` is never closed", Place(text, position, position + 1))


def nesting(token: Token) -> int:
    return (token.kind in CLOSERS or token.kind == "begin") - (
        token.kind in CLOSING or token.kind == "end"
    )


def outer(tokens: list[Token], depth: int = 0) -> list[int]:
    """The positions of the tokens that stand in no bracket."""
    found = []
    for position, token in enumerate(tokens):
        change = nesting(token)
        if depth <= 0 and change >= 0:
            found.append(position)
        depth += change
    return found
