"""Which mathematics of a paper a `check` comment points to."""

import re

from symcausal.checking.documents_files import MARKDOWN, MATH_FENCE, Comment
from symcausal.errors import InputError, Place
from symcausal.notation.displays import ENVIRONMENTS, find_math, where_clause
from symcausal.notation.parser.tokens import argument_at

_BLANK = r"(?:\s|%[^\n]*+|<!--(?s:.*?)-->|^[ \t]*>)*+"
_NEXT_CHECK = re.compile(
    r"(?:%|<!--)\s*symcausal\s*:\s*(?:check|model)\b|\\(?:sub)*section\b|^#+ ", re.I | re.M
)
_END = rf"\\end\s*\{{(?:{ENVIRONMENTS})\*?\}}|\\\]"


def display_after(comment: Comment) -> Place:
    """The next display, with its `where` clause; or inline mathematics that follows at once."""
    text = comment.place.text
    start = re.compile(_BLANK, re.MULTILINE).match(text, comment.end).end()  # type: ignore[union-attr]
    if comment.file.lower().endswith(MARKDOWN):
        if fenced := _fenced(text, start):
            return fenced
        text = _without_quotation(text, start)
    if whole := _whole_environment(comment, text, start):
        return whole
    following = _NEXT_CHECK.search(text, start)
    limit = following.start() if following else len(text)
    inline = None
    for math in find_math(text, start):
        prose = re.sub(r"(?m)^[ \t]*%.*\n", "", text[start : math.start])
        if math.start > limit or len(re.findall(r"\n\s*\n", prose)) > 1:
            break
        if re.search(_END, prose):
            break
        if not math.is_inline or (
            math.start == start and _has_relation(text[math.start : math.end])
        ):
            return Place(
                text, math.start, [math, *where_clause(text, math, max(limit, math.end))][-1].end
            )
        if (
            inline is None
            and _has_relation(text[math.start : math.end])
            and not re.search(r"\n\s*\n", prose)
        ):
            inline = Place(text, math.start, math.end)
    if inline is None:
        raise InputError("no display follows this comment; put it just before one", comment.place)
    return inline


def _has_relation(math: str) -> bool:
    return re.search(r"[=<>≤≥⊥]|\\(?:[lg]eq?|perp|indep)", math) is not None


def _fenced(text: str, start: int) -> Place | None:
    fence = re.compile(r"(`{3,}|~{3,})([^\n]*)\n").match(text, start)
    if fence is None or not MATH_FENCE.fullmatch(fence[2]):
        return None
    end = text.find(fence[1], fence.end())
    return Place(text, fence.end(), len(text) if end < 0 else end)


def _without_quotation(text: str, start: int) -> str:
    """The text with spaces for the `>` marks of the block quotation at `start`, if there is one."""
    line = text.rfind("\n", 0, start) + 1
    block = re.compile(r"(?:[ \t]*>[^\n]*\n?)+").match(text, line)
    if block is None:
        return text
    blanked = re.sub(r"(?m)^[ \t>]+", lambda marks: " " * len(marks[0]), block[0])
    return text[:line] + blanked + text[block.end() :]


def _whole_environment(comment: Comment, text: str, start: int) -> Place | None:
    """`subequations`, or a display between macros such as `\\be` and `\\ee`."""
    opener = re.compile(r"\\begin\{subequations\}|\\[A-Za-z]+").match(text, start)
    if opener is None:
        return None
    closers = [r"\\end\{subequations\}"]
    if not opener[0].endswith("}"):
        bodies = {name: macro.body or "" for name, macro in comment.macros.items()}
        body = bodies.get(opener[0], "")
        if not re.match(rf"\s*(\\begin\{{({ENVIRONMENTS})|\\\[)", body):
            return None
        closers = [
            re.escape(name) + "(?![A-Za-z])" for name in bodies if re.search(_END, bodies[name])
        ]
        if re.search(_END, body) and text.startswith("{", opener.end()):
            return Place(text, start, argument_at(text, opener.end())[2])
        closers += [] if closers else [_END]
    closer = re.compile("|".join(closers)).search(text, opener.end())
    if closer is None:
        raise InputError(f"this `{opener[0]}` is never closed", Place(text, *opener.span()))
    return Place(text, start, closer.end())
