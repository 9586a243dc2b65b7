"""The tokens of mathematics, and how to find those that stand outside all brackets."""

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

    def with_gap(self, gap: int) -> "Token":
        """The same token with other space before it."""
        return Token(self.kind, self.text, self.start, self.end, gap, self.font)

    def after_gap(self, gap: int) -> "Token":
        return self.with_gap(self.gap | gap)


def nesting(token: Token) -> int:
    return (token.kind in CLOSERS or token.kind == "begin") - (
        token.kind in CLOSING or token.kind == "end"
    )


def outer(tokens: list[Token]) -> list[int]:
    """The positions of the tokens that stand in no bracket."""
    found, depth = [], 0
    for position, token in enumerate(tokens):
        change = nesting(token)
        if depth <= 0 and change >= 0:
            found.append(position)
        depth += change
    return found


def signs_in(tokens: list[Token], kinds: tuple[str, ...] = RELATIONS) -> list[int]:
    """The positions of the signs of some kinds that stand in no bracket."""
    return [position for position in outer(tokens) if tokens[position].kind in kinds]


def trimmed(tokens: list[Token]) -> list[Token]:
    """The tokens without a final comma or full stop."""
    return tokens[:-1] if tokens and tokens[-1].kind in (",", ".") else tokens
