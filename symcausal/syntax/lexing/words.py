r"""Where a word ends, which the characters alone do not always show.

`blood_pressure` is one word if it is a declared name, and otherwise a word with a subscript. TeX
takes a single character as a script or an argument, so `\sum_zP(z)` and `\frac12` each hide two
tokens in one. And braces that only end a `\color` are no bracket.

>>> from symcausal.syntax.lexing.lexer import tokenize
>>> [token.text for token in tokenize(r"\sum_zP(in_school)", {"in_school"}.__contains__)]
['\\sum', '_', 'z', 'P', '(', 'in_school', ')']
"""

from collections.abc import Callable

from symcausal.syntax.spellings import ACCENTS, CLOSERS
from symcausal.syntax.tokens import Token

MAX_NAME_TOKENS = 40

IsName = Callable[[str], bool]


def with_whole_words(tokens: list[Token], is_name: IsName) -> list[Token]:
    found: list[Token] = []
    position = 0
    while position < len(tokens):
        token, after, count = tokens[position], tokens[position + 1 : position + 2], 1
        if token.kind == "word" and after and after[0].kind == "_":
            token, count = _joined(tokens[position : position + MAX_NAME_TOKENS], is_name)
        if (
            count == 1
            and token.text[1:]
            and found
            and _hides_two(token, found[-1].kind, after, is_name)
        ):
            found += parted(token, [token.text[0], token.text[1:]])
        else:
            found.append(token)
        position += count
    return found


def _joined(tokens: list[Token], is_name: IsName) -> tuple[Token, int]:
    """The longest declared name that some tokens open with, and how many it takes."""
    first, *rest = tokens
    run = [first]
    for token in rest:
        if token.gap or not (token.kind == "_" or token.text.isalnum()):
            break
        run.append(token)
    while len(run) > 1:
        name = "".join("_" if token.kind == "_" else token.text for token in run)
        if is_name(name):
            return Token("word", name, first.start, run[-1].end, first.gap), len(run)
        run.pop()
    return first, 1


def _hides_two(token: Token, before: str, after: list[Token], is_name: IsName) -> bool:
    word = token.text
    if token.font or token.kind not in ("word", "number"):
        return False
    if before in ("fraction", "root"):
        return word.isalnum()
    if before not in ("_", "^") or token.kind != "word" or not word[1].isalpha() or is_name(word):
        return False
    if word[1:] in ("P", "E", "p", "f") and after and after[0].kind in CLOSERS:
        return True
    return word[1].isupper() and word[0].islower() and is_name(word[1:])


def parted(token: Token, pieces: list[str]) -> list[Token]:
    """Tokens for the pieces of one, each in its place."""
    kinds = ["number" if piece.isdecimal() else "word" for piece in pieces]
    gaps = [token.gap, *[0] * (len(pieces) - 1)]
    return [
        Token(kind, piece, token.start, token.end, gap)
        for kind, piece, gap in zip(kinds, pieces, gaps, strict=True)
    ]


def without_colour_braces(tokens: list[Token]) -> list[Token]:
    """Drop the braces of `{\\color ...}`, unless they are an argument, a base or a fraction."""
    dropped: set[int] = set()
    opened: list[tuple[int, bool]] = []
    numerator_end = -2
    for position, token in enumerate(tokens):
        before = tokens[position - 1].kind if position else ""
        if token.kind == "{":
            is_argument = before in ("_", "^", "fraction", "root", *ACCENTS)
            is_argument |= numerator_end == position - 1
            opened.append((position, token.font == "colour" and not is_argument))
        elif token.kind == "over" and opened:
            opened[-1] = opened[-1][0], False
        elif token.kind == "}" and opened:
            start, only_colours = opened.pop()
            if start and tokens[start - 1].kind == "fraction":
                numerator_end = position
            after = [each.kind for each in tokens[position + 1 : position + 2]]
            if only_colours and after not in (["_"], ["^"], ["'"]):
                dropped.update((start, position))
    return [
        token.after_gap(tokens[i - 1].gap) if i - 1 in dropped else token
        for i, token in enumerate(tokens)
        if i not in dropped
    ]
