"""The subscripts, superscripts, primes and stars on a letter, before they are given a meaning."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import NAMES, exact, join_underscores, meaning, parted
from symcausal.notation.source.spellings import CLOSERS, COMPARISONS
from symcausal.notation.source.tokens import Token

_UNITS = ("u", "U", "omega", "ω")
_STARS = ("*", "∗", "⋆", r"\ast", r"\star")
_JOINERS = (",", "|", "/", "->", "versus", "if", "else", "and", "or")
_AFTER_STAR = (*CLOSERS.values(), *COMPARISONS, *_JOINERS, "stop")


class Scripts:
    __slots__ = ("braced", "lower", "marks", "upper")

    def __init__(self) -> None:
        self.marks = ""
        self.lower: list[list[Token]] = []
        self.upper: list[list[Token]] = []
        self.braced = False
        """Whether the first subscript is in braces."""


def read_scripts(cursor: Cursor, powers: bool = True) -> Scripts:
    """Everything attached to the token just read. Without `powers`, stop at a true superscript."""
    scripts = Scripts()
    while True:
        if mark := read_mark(cursor):
            scripts.marks += mark
        elif cursor.accept("_"):
            scripts.braced = scripts.braced or (cursor.token.kind == "{" and not scripts.lower)
            scripts.lower.append(read_script(cursor, lower=True))
        elif powers and cursor.accept("^"):
            scripts.upper.append(read_script(cursor))
        else:
            return scripts


def read_mark(cursor: Cursor) -> str:
    """A prime or a star, raised or not."""
    token = cursor.token
    if token.kind == "'":
        cursor.advance()
        return "'"
    if token.kind == "*" and _is_star(cursor):
        cursor.advance()
        return "*"
    if token.kind == "**" and cursor.peek().kind in _AFTER_STAR:
        return cursor.advance().kind
    if token.kind != "^":
        return ""
    braced = cursor.peek().kind == "{"
    ahead, marks = 1 + braced, ""
    while (mark := _as_mark(cursor.peek(ahead))) and (braced or not marks):
        ahead, marks = ahead + 1, marks + mark
    if not marks or (braced and cursor.peek(ahead).kind != "}"):
        return ""
    cursor.move_to(cursor.position + ahead + braced)
    return marks


def _as_mark(token: Token) -> str:
    if token.text in (r"\dagger", r"\dag", "†"):
        return "***"
    return token.kind if token.kind in ("'", "**") or token.text in _STARS else ""


def _is_star(cursor: Cursor) -> bool:
    """In plain text, `x*` is a starred value if no factor can follow."""
    token, after = cursor.token, cursor.peek()
    if token.gap or token.text not in _STARS:
        return False
    return after.kind in (*_AFTER_STAR, "+", "'", "*") or (after.kind == "-" and bool(after.gap))


def read_script(cursor: Cursor, lower: bool = False) -> list[Token]:
    """The tokens of a script: a group, or one name or number."""
    if cursor.token.kind in ("{", r"\{", "("):
        return read_group(cursor, keep=cursor.token.kind != "{")
    found = []
    while cursor.token.kind in ("-", "hat", "bar", "tilde", "underline", "stack"):
        found.append(cursor.advance())
    if cursor.token.kind == "{":
        return found + read_group(cursor, keep=True)
    if cursor.token.kind not in (*NAMES, "number", "infinity"):
        raise cursor.unexpected("a subscript" if lower else "a superscript")
    if lower:
        join_underscores(cursor)
    token = cursor.token
    if token.kind == "word" and not token.font and _runs_on(cursor, token.text):
        cursor.replace(1, parted(token, [token.text[0], token.text[1:]]))
    found.append(cursor.advance())
    if lower and token.kind == "word":
        if cursor.token.kind == "_" and cursor.peek().kind == "number":
            found += [cursor.advance(), cursor.advance()]
        while cursor.token.kind == "'" or (cursor.token.kind == "*" and _is_star(cursor)):
            found.append(cursor.advance())
    return found


def _runs_on(cursor: Cursor, word: str) -> bool:
    """Whether only the first letter is the script, as TeX would have it in `\\sum_zP(z)`."""
    if len(word) < 2 or not word[1].isalpha() or meaning(cursor, word):
        return False
    rest = word[1:]
    if rest in ("P", "E", "p", "f") and cursor.peek().kind in CLOSERS:
        return True
    return rest[0].isupper() and word[0].islower() and exact(cursor, rest) is not None


def read_group(cursor: Cursor, keep: bool = False) -> list[Token]:
    """The tokens within a bracket, and with `keep` the bracket too."""
    opener, start, depth = cursor.token, cursor.position, 0
    closer = CLOSERS[opener.kind]
    for position in range(start, len(cursor.tokens)):
        kind = cursor.tokens[position].kind
        depth += (kind == opener.kind) - (kind == closer)
        if depth == 0:
            cursor.move_to(position + 1)
            return (
                cursor.tokens[start : position + 1] if keep else cursor.tokens[start + 1 : position]
            )
    raise cursor.error(f"this `{opener.text}` is never closed", opener)


def spelling(cursor: Cursor, script: list[Token]) -> str:
    """A script as part of a name: `{X,Y}` is `X_Y`, and `{k-1}` is `0` while `k` is 1."""
    texts = [token.text for token in script if token.kind not in ("{", "}")]
    if texts.count(":") == 1 and cursor.counters:
        colon = next(i for i, token in enumerate(script) if token.text == ":")
        return f"{spelling(cursor, script[:colon])}:{spelling(cursor, script[colon + 1 :])}"
    if texts and texts[0] in cursor.counters:
        if len(texts) == 1:
            return str(cursor.counters[texts[0]])
        if (
            len(texts) == 3
            and script[1].kind in ("+", "-")
            and texts[2].isdecimal()
            and len(texts[2]) < 6
        ):
            return str(cursor.counters[texts[0]] + int(script[1].kind + texts[2]))
    return "".join(texts).replace(",", "_").replace(r"\_", "_")


def without_unit(cursor: Cursor, script: list[Token]) -> list[Token]:
    """A subscript less the `i` that indexes units, as in `Y_i` and `Y_{1i}`."""
    if not script or not any(token.text[:1] == "i" for token in (script[0], script[-1])):
        return script
    if (
        exact(cursor, "i")
        or "i" in cursor.counters
        or any(token.kind == "=" for token in script[-2:])
    ):
        return script
    first = script[0]
    if first.kind == "word" and first.text[0] == "i" and first.text[1:].isdecimal():
        return [first.but("number", first.text[1:]), *script[1:]]
    if first.text == "i":
        return script[2:] if script[1:2] and script[1].kind == "," else script[1:]
    if script[-1].text == "i" and script[-2].kind != "_":
        return script[:-2] if script[-2].kind == "," else script[:-1]
    return script


def skip_unit(cursor: Cursor) -> bool:
    """Pass over the `(u)` of `Y_x(u)`."""
    if cursor.token.kind != "(" or cursor.peek().text not in _UNITS or cursor.peek(2).kind != ")":
        return False
    vocabulary = cursor.vocabulary
    letter = cursor.peek().text
    if letter != "u" and vocabulary.has(letter):
        return False
    if any(name in vocabulary.variables and name not in vocabulary.hidden for name in "uU"):
        return False
    cursor.move_to(cursor.position + 3)
    return True
