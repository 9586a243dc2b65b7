"""Tokens."""

from symcausal.syntax.spellings import CLOSERS, RELATIONS

MAX_CHARACTERS = 2_000_000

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

    def after_gap(self, gap: int) -> "Token":
        """The same token with more space before it."""
        return Token(self.kind, self.text, self.start, self.end, self.gap | gap, self.font)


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


def has_sign(tokens: list[Token], kinds: tuple[str, ...] = RELATIONS) -> bool:
    return any(tokens[position].kind in kinds for position in outer(tokens))
