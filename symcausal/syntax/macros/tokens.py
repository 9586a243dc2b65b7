"""TeX's tokens with their places, and a stream from which arguments can be taken."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symcausal.errors import InputError, Place, TooLarge

MAX_UNCLOSED_TOKENS = 500_000


class Source(NamedTuple):
    name: str
    text: str


class Token(NamedTuple):
    """A command, a sign, or a run of ordinary characters. `\\begin{name}` is one token."""

    kind: str
    """The name of a group in `TEX`, unless another kind of document made the token."""
    text: str
    source: Source
    start: int
    end: int
    """A token from a macro's body has the place of the macro's use."""
    reach: int = 0
    """Where the arguments of that use end."""
    within: frozenset[str] = frozenset()
    """The macros whose expansion gave it."""

    @property
    def place(self) -> Place:
        return Place(self.source.text, self.start, self.end)

    @property
    def is_instruction(self) -> bool:
        """Whether it is a comment that speaks to us, and so must not be lost."""
        return self.kind == "comment" and "symcausal" in self.text.lower()

    def but(self, kind: str, text: str) -> "Token":
        """Another token in the same place."""
        return Token(kind, text, *self[2:])


Tokens = Sequence[Token]

COMMENT = r"%[^\n]*+(?:\n[ \t]*+%[^\n]*+)*+"
COMMANDS = (
    r"(?P<begin>\\begin\s*+\{[\w*@: -]++\})|(?P<end>\\end\s*+\{[\w*@: -]++\})"
    r"|(?P<command>\\(?:(?:cs|tl)_[a-z_]++:[A-Za-z]*+|[A-Za-z@]++|[\s\S]))|(?P<parameter>#[#\d])"
    r"|(?P<paragraph>\n[ \t]*+(?=\n))|(?P<space>[ \t]++|\n)"
)
TEX = re.compile(
    rf"(?P<comment>{COMMENT})"
    r"|(?P<verbatim>\\begin\s*+\{(?P<name>(?:[BL]?[vV]erbatim|lstlisting|minted|filecontents)\*?)\}"
    r"[\s\S]*?(?:\\end\s*+\{(?P=name)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z@\s{\[])[^\n]{0,500}?(?P=fence)"
    r"|\\(?:url|href|lstinline)\{[^{}\n#]*+\})"
    rf"|{COMMANDS}|(?P<sign>[{{}}$&\[\]])|(?P<text>[\s\S][^\\{{}}$&\[\]%#\n]{{0,200}}+)"
)
BLANKS = ("space", "paragraph", "comment")


def tokens_in(source: Source, start: int, end: int) -> Iterator[Token]:
    return (token_of(found, source) for found in TEX.finditer(source.text, start, end))


def token_of(found: re.Match[str], source: Source) -> Token:
    kind, text = found.lastgroup or "", found[0]
    if kind in ("begin", "end"):
        text = rf"\{kind}{{{text[text.index('{') + 1 : -1].strip()}}}"
    return Token(kind, text, source, *found.span())


def tex(text: str, at: Token | None = None) -> list[Token]:
    """The tokens of a text of ours, in the place of some other token."""
    tokens = tokens_in(Source("", text), 0, len(text))
    return [at.but(token.kind, token.text) if at else token for token in tokens]


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens if token.kind != "comment")


def environment_of(token: Token) -> str:
    return token.text[token.text.index("{") + 1 : -1]


class Stream:
    """The tokens still to be read, of one file or one argument."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._rest = iter(tokens)
        self._pending: list[Token] = []
        self.last: Token | None = None
        """The latest token taken as part of an argument."""
        self.instructions: list[Token] = []
        """Those that stood before an argument, and are still to be handed on."""
        self.stop: int | None = None
        """Where `\\endinput` has made the file end."""
        self._unclosed = 0

    def pop(self) -> Token | None:
        if self._pending:
            return self._pending.pop()
        token = next(self._rest, None)
        return None if token and self.stop is not None and token.start >= self.stop else token

    def push(self, tokens: Tokens) -> None:
        self._pending += reversed(tokens)

    def peek(self) -> str:
        """The text of the next token that is not blank."""
        seen = []
        while (token := self.pop()) and token.kind in BLANKS:
            seen.append(token)
        self.push([*seen, token] if token else seen)
        return token.text if token else ""

    def skip_spaces(self) -> None:
        while (token := self.pop()) and token.kind == "space":
            pass
        self.push([token] if token else [])

    def single(self, *, blank: bool = False) -> Token | None:
        """The next command or single character, which is not blank unless that is asked for."""
        while (token := self.pop()) and token.kind in (("comment",) if blank else BLANKS):
            self.instructions += [token] * token.is_instruction
        if token and token.kind == "text" and len(token.text) > 1:
            cut = token.start + 1
            size = 1 if token.text[1] != " " else len(token.text) - len(token.text[1:].lstrip(" "))
            rest = [token.but("space", token.text[1:size]), token.but("text", token.text[size:])]
            token = token.but("text", token.text[0])
            if not token.within:
                gap = token.start + size
                rest = [rest[0]._replace(start=cut, end=gap), rest[1]._replace(start=gap)]
                token = token._replace(end=cut)
            self.push([each for each in rest if each.text])
        self.last = token or self.last
        return token

    def take(self, character: str) -> bool:
        """Pass this character, if it is next."""
        return self.peek().startswith(character) and self.single() is not None

    def argument(self, command: Token) -> list[Token]:
        if self.peek() in ("", "}"):
            raise InputError(f"`{command.text}` lacks an argument", command.place)
        first = self.single()
        assert first is not None
        return self.until(["}"], command, first) if first.text == "{" else [first]

    def option(self, command: Token) -> list[Token] | None:
        return self.until(["]"], command, self.single()) if self.peek() == "[" else None

    def until(self, closer: Sequence[str], command: Token, opener: Token | None) -> list[Token]:
        """All before the first `closer` outside braces. If there is none, nothing is taken."""
        taken: list[Token] = []
        depth, size = 0, len(closer)
        is_cut = any(len(each) == 1 and each not in "}]" for each in closer)
        while depth >= 0 and (token := self.single(blank=True) if is_cut else self.pop()):
            taken.append(token)
            if depth == 0 and [each.text.strip() for each in taken[-size:]] == closer:
                self.last = token
                return taken[:-size]
            depth += (token.text == "{") - (token.text == "}")
        self.push([opener, *taken] if opener else taken)
        self._unclosed += len(taken)
        if self._unclosed > MAX_UNCLOSED_TOKENS:
            message = f"arguments that never close pass the limit of {MAX_UNCLOSED_TOKENS:,} tokens"
            raise TooLarge(message, command.place)
        raise InputError(f"an argument of `{command.text}` is never closed", command.place)
