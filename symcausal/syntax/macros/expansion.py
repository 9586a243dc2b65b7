"""Users' TeX macros: reading their definitions, and expanding them without losing our place."""

import re
from bisect import bisect_right
from collections.abc import MutableMapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from symcausal.errors import InputError, Place, TooLarge
from symcausal.syntax.arguments import argument_at

MAX_EXPANDED_TOKENS = 300_000

DEFINER = (
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator"
    r"|DeclarePairedDelimiter(?:X|XPP)?|(?:New|Renew|Provide|Declare)DocumentCommand"
    r"|[gex]?def|let)(?![A-Za-z])"
)
_COMMAND = r"\\(?:[A-Za-z]+|.)"
_TEX_TOKEN = re.compile(rf"{_COMMAND}|%[^\n]*|#\d|.", re.DOTALL)
_OPTION = re.compile(r"\s*\[([^\]]{0,500})\]")


class Macro(NamedTuple):
    body: str | None
    """None if the definition is of a kind that we cannot expand."""
    parameters: int = 0
    default: str | None = None
    """For the first argument, if that is optional."""
    is_final: bool = False
    """Whether the body is a command as TeX itself defines it, whatever is redefined later."""
    is_delimiter: bool = False


Macros = MutableMapping[str, Macro]


class _Piece(NamedTuple):
    text: str
    start: int
    end: int


class Expansion(NamedTuple):
    """Text without macros. For each of its pieces, where it starts and what it came from."""

    text: str
    starts: Sequence[int]
    pieces: Sequence[_Piece]

    def origin(self, start: int, end: int) -> tuple[int, int]:
        first, last = (bisect_right(self.starts, at) - 1 for at in (start, max(start, end - 1)))
        return self.pieces[first].start, max(self.pieces[first].end, self.pieces[last].end)


def define(text: str, position: int, macros: Macros) -> int:
    """Add the macro whose definition starts at `position`, and say where that ends."""
    _, position, _ = argument_at(text, start := position)
    definer = text[start:position]
    position += text.startswith("*", position)
    name, position = _argument(text, position)
    if "def" in definer:
        macro, position = _plain_definition(text, position)
    elif definer == r"\let":
        position = re.compile(r"\s*=?").match(text, position).end()  # type: ignore[union-attr]
        other, position = _argument(text, position)
        macro = macros.get(other) or Macro(other, is_final=True)
    elif "Delimiter" in definer:
        macro, position = _paired_delimiter(text, position, definer)
    elif "Document" in definer:
        kinds, position = _argument(text, position)
        body, position = _argument(text, position)
        macro = Macro(None if kinds.strip("m ") else body, kinds.count("m"))
    else:
        count, position = _count(text, position)
        default = _OPTION.match(text, position)
        body, position = _argument(text, default.end() if default else position)
        body = rf"\operatorname{{{body}}}" if "Operator" in definer else body
        macro = Macro(body, count, default[1] if default and count else None)
    if not ("provide" in definer.lower() and name in macros):
        macros[name] = _as_sign(macro)
    return position


def _argument(text: str, position: int) -> tuple[str, int]:
    start, end, after = argument_at(text, position)
    content = text[start:end]
    return content if content.rstrip().endswith("\\") else content.strip(" "), after


def _count(text: str, position: int) -> tuple[int, int]:
    """The `[2]` that says how many arguments a macro has."""
    option = _OPTION.match(text, position)
    if option is None:
        return 0, position
    if option[1].strip() not in tuple("0123456789"):
        raise InputError("a macro has from 0 to 9 arguments", Place(text, *option.span(1)))
    return int(option[1]), option.end()


def _paired_delimiter(text: str, position: int, definer: str) -> tuple[Macro, int]:
    """The three forms of mathtools: brackets; with a body; and with text before and after."""
    count, position = _count(text, position) if "X" in definer else (1, position)
    names = ["left", "right", "body"] if "X" in definer else ["left", "right"]
    if "PP" in definer:
        names = ["before", "left", "right", "after", "body"]
    parts = {"before": "", "after": "", "body": "#1"}
    for name in names:
        parts[name], position = _argument(text, position)
    body = r"{before}\left{left} {body}\right{right} {after}".format_map(parts)
    return Macro(body, count, is_delimiter=True), position


def _plain_definition(text: str, position: int) -> tuple[Macro, int]:
    brace = text.find("{", position, position + 100)
    if brace < 0:
        raise InputError("this definition has no body", Place(text, position, position + 1))
    pattern = text[position:brace].strip()
    body, position = _argument(text, brace)
    return Macro(body if re.fullmatch(r"(#\d)*", pattern) else None, pattern.count("#")), position


def _as_sign(macro: Macro) -> Macro:
    """Authors draw the sign of independence in many ways, with boxes, kerns and rotations."""
    body = macro.body or ""
    is_drawn = re.search(r"\\(perp|bot)(?![A-Za-z])|\\rotatebox.*\\(models|vDash)", body)
    has_operands = re.search(r"[#_|]|\\mid|\b[A-Z]\b", re.sub(_COMMAND + "(?<!mid)", " ", body))
    if not is_drawn or has_operands:
        return macro
    is_negated = re.search(r"\\(not|centernot|cancel|slashed)(?![A-Za-z])", body)
    return Macro(r"\nperp" if is_negated else r"\perp", is_final=True)


def expand(text: str, start: int, end: int, macros: Macros) -> Expansion:
    """Expand `text[start:end]`. Definitions within it are added to `macros`, and left out."""
    pending = [_Piece(m[0], *m.span()) for m in _TEX_TOKEN.finditer(text, start, end)][::-1]
    done = [_Piece("", start, start)]
    budget = MAX_EXPANDED_TOKENS
    while pending:
        piece = pending.pop()
        if piece.text in macros:
            macro = macros[piece.text]
            replacement = _replacement(text, piece, macro, pending)
            budget -= len(replacement) + 1
            if budget < 0:
                message = (
                    f"`{piece.text}` expands without end, or past the limit of "
                    f"{MAX_EXPANDED_TOKENS:,} tokens"
                )
                raise TooLarge(message, Place(text, piece.start, piece.end))
            if not macro.is_final:
                pending += reversed(replacement)
                continue
            done += replacement
        elif (
            piece.text[0] == "\\"
            and re.fullmatch(DEFINER, piece.text)
            and text.startswith(piece.text, piece.start)
        ):
            after = define(text, piece.start, macros)
            while pending and pending[-1].start < after:
                pending.pop()
        else:
            done.append(piece)
    texts = [piece.text for piece in done]
    for i in range(1, len(texts)):
        # A command must not run into a letter that an expansion has put after it.
        if texts[i][:1].isalpha() and texts[i - 1][:1] == "\\" and texts[i - 1][1:].isalpha():
            texts[i - 1] += " "
    return Expansion("".join(texts), [0, *accumulate(map(len, texts[:-1]))], done)


def _replacement(text: str, use: _Piece, macro: Macro, pending: list[_Piece]) -> list[_Piece]:
    place = Place(text, use.start, use.end)
    if macro.body is None:
        raise InputError(f"cannot expand `{use.text}`; define it with \\newcommand", place)

    def pieces(body: str) -> list[_Piece]:
        found = _TEX_TOKEN.findall(body)
        return [
            _Piece(each.replace("\n", " "), use.start, use.end) for each in found if each[0] != "%"
        ]

    arguments = []
    if macro.is_delimiter and pending and pending[-1].text == "*":
        pending.pop()
    if macro.default is not None or macro.is_delimiter:
        optional = _take(pending, "[]", place) if _next(pending) == "[" else None
        if macro.default is not None:
            arguments.append(pieces(macro.default) if optional is None else optional)
    while len(arguments) < macro.parameters:
        if _next(pending) in ("", "}"):
            raise InputError(f"`{use.text}` lacks an argument", place)
        arguments.append(
            _take(pending, "{}", place) if pending[-1].text == "{" else [pending.pop()]
        )
    by_name = {f"#{i + 1}": argument for i, argument in enumerate(arguments)}
    replacement: list[_Piece] = []
    for piece in pieces(macro.body):
        replacement += by_name.get(piece.text, [piece])
        if len(replacement) > MAX_EXPANDED_TOKENS:
            break
    return replacement


def _next(pending: list[_Piece]) -> str:
    while pending and (pending[-1].text.isspace() or pending[-1].text[0] == "%"):
        pending.pop()
    return pending[-1].text if pending else ""


def _take(pending: list[_Piece], pair: str, place: Place) -> list[_Piece]:
    """What stands within the bracket that is next."""
    taken: list[_Piece] = []
    depth = 0
    while pending:
        taken.append(pending.pop())
        depth += (taken[-1].text == pair[0]) - (taken[-1].text == pair[1])
        if depth == 0:
            return taken[1:-1]
    raise InputError("an argument of this macro is never closed", place)
