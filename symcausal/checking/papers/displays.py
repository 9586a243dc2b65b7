"""Which mathematics of a paper a `check` comment points to."""

import re

from symcausal.checking.papers.instructions import Instruction
from symcausal.errors import InputError, Place
from symcausal.syntax.delimiters import ENVIRONMENTS
from symcausal.syntax.documents.mathematics import inline_at, with_definitions
from symcausal.syntax.documents.parts import Comment, Display, in_file

_DELIMITER = rf"\\(?:begin|end)\s*\{{(?:{ENVIRONMENTS}|subequations)\*?\}}|(?<!\\)\\[\[\]]|\$\$"
_BLANK = re.compile(r"(?:\s|%[^\n]*+|-->|^[ \t]*>)*+", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n[ \t>]*+\n[\s>]*+")
_ENVIRONMENT = re.compile(
    rf"(?!{_DELIMITER})\\begin\{{(?!verbatim|comment)(\w+\*?)\}}[^$]{{0,5000}}?\\end\{{\1\}}"
)


def checked_by(check: Instruction, comment: Comment, following: Display | None) -> Display:
    """The next display, or inline mathematics that follows at once.

    `following` is the next display, if nothing that a `check` stops at comes first.
    """
    text, _, end = check.place
    line = text[text.rfind("\n", 0, end) + 1 : end]
    is_beside = re.search(rf"(?i)(?:{_DELIMITER}|\$[.,]?\s*(?=%|<!--)).*symcausal", line)
    if is_beside or comment.is_in_display:
        message = "put this comment on a line of its own, before the display"
        raise InputError(message, check.place)
    start = _BLANK.match(text, end).end()  # type: ignore[union-attr]
    is_here = following is not None and following.file == check.file
    prose = text[start : following.place.start] if following and is_here else "\n\n"
    is_alone = not is_here or re.search(r"[.:]\$?\s*?\n\s*\n", prose)
    if is_alone and (inline := inline_at(text, start)):
        return Display(check.file, inline, comment.around)
    if following is None or len(_PARAGRAPH.findall(prose)) > 1:
        message = "no display follows this comment; put it just before one"
        raise InputError(message, check.place)
    if unknown := _ENVIRONMENT.search(re.sub(r"(?<!\\)%.*", "", prose)):
        raise InputError(f"`{unknown[1]}` is not known as a display; use `align`", check.place)
    for opener in _entered(comment, following):
        what = f"`{text_at}`" if (text_at := _text(opener)) else "an indented block"
        message = f"the next display is inside {what}; move this comment to the one meant"
        raise InputError(message, check.place)
    with in_file(following.file):
        return following._replace(place=with_definitions(following))


def _entered(comment: Comment, display: Display) -> list[Place]:
    """The asides and the undecided conditionals that hold the display, and not the comment."""
    here, there = comment.around, display.around
    asides = [each for each in there.asides if each not in here.asides]
    return asides + [each[0] for each in there.branches if each not in here.branches]


def _text(place: Place) -> str:
    return place.text[place.start : place.end]
