"""Which mathematics of a paper a `check` comment points to."""

import re
from collections.abc import Mapping

from symcausal.checking.papers.instructions import Instruction
from symcausal.checking.papers.walk import CLOSER, OPENER, Mark, in_file, is_markdown
from symcausal.errors import InputError, Place
from symcausal.syntax.arguments import argument_at
from symcausal.syntax.delimiters import Math, find_math, where_clause
from symcausal.syntax.macros import Macro

_BLANK = re.compile(r"(?:\s|%[^\n]*+|-->|^[ \t]*>)*+", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n[ \t>]*+\n[\s>]*+")
_ENVIRONMENT = re.compile(
    rf"(?!{OPENER})\\begin\{{(?!verbatim|comment)(\w+\*?)\}}[^$]{{0,5000}}?\\end\{{\1\}}"
)
_ASIDES = (r"\footnote", r"\marginpar", r"\todo", r"\deleted", r"\note")
_BOOKDOWN_LABEL = re.compile(r"\(\\#eq:[\w/-]+\)")
_INSTRUCTION = re.compile(r"symcausal\s*:|\Z", re.IGNORECASE)


def checked_by(check: Instruction, following: Mark | None) -> tuple[str, Place]:
    """The file and the place of the next display, or of inline mathematics that follows at once.

    `following` is the next display, if nothing that a `check` stops at comes first.
    """
    text, _, end = check.place
    line = text[text.rfind("\n", 0, end) + 1 : end]
    if re.search(rf"(?:{OPENER}|{CLOSER}|\$[.,]?\s*(?=%|<!--)).*symcausal", line, re.IGNORECASE):
        message = "put this comment on a line of its own, before the display"
        raise InputError(message, check.place)
    start = _BLANK.match(text, end).end()  # type: ignore[union-attr]
    is_here = following is not None and following.file == check.file
    prose = text[start : following.place.start] if following and is_here else "\n\n"
    if re.compile(r"\$(?!\$)|\\\(").match(text, start):
        inline = next(find_math(text, start))
        if not is_here or re.search(r"[.:]\$?\s*?\n\s*\n", prose):
            if text.startswith("$`", inline.start) and text.endswith("`$", 0, inline.end):
                return check.file, Place(text, inline.start + 2, inline.end - 2)  # as on GitHub
            return check.file, Place(text, inline.start, inline.end)
    if following is None or len(_PARAGRAPH.findall(prose)) > 1:
        message = "no display follows this comment; put it just before one"
        raise InputError(message, check.place)
    prose = re.sub(r"(?<!\\)%.*", "", prose)
    if unknown := _ENVIRONMENT.search(prose):
        raise InputError(f"`{unknown[1]}` is not known as a display; use `align`", check.place)
    if aside := _aside(prose, following.macros):
        message = f"the next display is inside `{aside}`; move this comment to the one meant"
        raise InputError(message, check.place)
    with in_file(following.file):
        return following.file, _extent(following)


def _aside(prose: str, macros: Mapping[str, Macro]) -> str | None:
    """A command that is left open at the end of the prose, and keeps its text out of the flow."""
    commands: list[str] = []
    for found in re.finditer(r"(\\[A-Za-z]+)?(?:\[[^\]\n]{0,200}\])?\{|\\[\\{}]|\}", prose):
        if found[0] == "}":
            del commands[-1:]
        elif found[0] not in (r"\{", r"\}", r"\\"):
            commands.append(found[1] or "")
    for command in commands:
        macro = macros.get(command)
        if command in _ASIDES or (macro and macro.parameters and "#" not in (macro.body or "")):
            return command
    return None


def _extent(opener: Mark) -> Place:
    """A display, with the definitions that follow it under `where`."""
    text, start, end = opener.place
    if is_markdown(opener.file):
        text = _without_quotation(text, start)
        text = _BOOKDOWN_LABEL.sub(lambda label: " " * len(label[0]), text)
    if opener.kind == "math":
        return Place(text, start, end)
    if "subequations" in text[start:end] or text[start:end] in opener.macros:
        display = Math(start, _end_of_wrapper(opener), is_inline=False)
    else:
        display = next(find_math(text, start))
    limit = _INSTRUCTION.search(text, display.end).start()  # type: ignore[union-attr]
    return Place(text, start, [display, *where_clause(text, display, limit)][-1].end)


def _without_quotation(text: str, start: int) -> str:
    """The text with spaces for the `>` marks of the block quotation at `start`, if there is one."""
    line = text.rfind("\n", 0, start) + 1
    block = re.compile(r"(?:[ \t]*>[^\n]*\n?)+").match(text, line)
    if block is None:
        return text
    marks = re.match(r"[ \t>]*>", block[0])[0]  # type: ignore[index]
    blanked = re.sub(f"(?m)^{marks}", " " * len(marks), block[0])
    return text[:line] + blanked + text[block.end() :]


def _end_of_wrapper(opener: Mark) -> int:
    """Of `subequations`, of a display between macros such as `\\be` and `\\ee`, or of `\\eq{}`."""
    text, start, end = opener.place
    macro = opener.macros.get(text[start:end])
    closers = [r"\\end\s*\{subequations\}"]
    if macro is not None:
        if re.search(CLOSER, macro.body or ""):
            for _ in range(macro.parameters):
                end = argument_at(text, end)[2]
            return end
        names = [name for name, each in opener.macros.items() if re.match(CLOSER, each.body or "")]
        closers = [re.escape(name) + "(?![A-Za-z])" for name in names] or [CLOSER]
    for found in re.compile(rf"({'|'.join(closers)})|\\.|%[^\n]*").finditer(text, end):
        if found[1]:
            return found.end()
    raise InputError(f"this `{text[start:end]}` is never closed", opener.place)
