"""Account for every `symcausal:` comment in a paper's files, without trusting the walk.

The marks are counted in the raw text of each file that was read, and of each other file that one
of those names. A mark must lie in a comment that the walk met, or in text that is known not to be
printed, which the report then says. Any other mark is an error. So a way of including text that
we do not know ends in a refusal, and never in a pass.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from symcausal.errors import InputError, Place
from symcausal.files import read_text
from symcausal.syntax.documents.folders import Folders
from symcausal.syntax.documents.parts import Comment, Document, Remark, is_markdown

MARK = re.compile(
    r"(?im)symcausal(?:[ \t]*+:\s*+(?P<keyword>check|model|assume|latent|values|treatment|let)\b"
    r"|(?:(?<=[%-]symcausal)|(?<=[%-] symcausal))[ \t]++check[ \t]*+(?=$|-->))"
)
_SUFFIXES = (".tex", ".ltx", ".tikz", ".sty", ".md", ".markdown", ".qmd", ".rmd", ".rnw")
_WORD = re.compile(r"[\w./-]++")
_NOT_PROSE = re.compile(r"(?:^|[{}\"'=:<-]|\\[A-Za-z]+)\s*\Z|\{[{%]")
_MENTION = re.compile(
    r"(?:\\(?:begin|end|label|[A-Za-z]*(?:ref|cite[a-z]*|section|paragraph)|chapter|part|title"
    r"|caption|text[a-z]*|emph|url|path|includegraphics|includepdf|includeonly|externaldocument"
    r"|myexternaldocument|bibliography|newtheorem|(?:re)?newenvironment|lstinputlisting"
    r"|verbatiminput)\*?(?:\[[^\]\n]*\])?\{[^{}\n]*|\]\(|\]:[ ]*|href=\"|\{literalinclude\} *)\Z"
)
"""What stands before the name of a file that is spoken of, and not included."""


class _Naming(NamedTuple):
    file: str
    place: Place
    may_include: bool


def is_check(mark: re.Match[str]) -> bool:
    return (mark["keyword"] or "check").lower() == "check"


def unmet_marks(document: Document, folder: Path, folders: Folders) -> list[Remark]:
    """A remark on each `check` that is not printed. It raises an error for any other not met."""
    met: dict[str, list[Place]] = {}
    for part in document.parts:
        if (
            isinstance(part, Comment)
            and "symcausal" in part.place.text[slice(*part.place[1:])].lower()
        ):
            met.setdefault(part.file, []).append(part.place)
    remarks = []
    for file, text in document.texts.items():
        for mark in MARK.finditer(text):
            if any(start <= mark.start() < end for _, start, end in met.get(file, ())):
                continue
            place = Place(text, *mark.span())
            why = _why_unprinted(document, file, place)
            if why is None:
                raise InputError(_fault(file, place), place, file)
            if is_check(mark):
                remarks.append(Remark(file, place, f"this `check` is not run: it is {why}"))
    return remarks + list(_unread_files(document, folder, folders))


def _why_unprinted(document: Document, file: str, place: Place) -> str | None:
    for each in document.unprinted:
        if each.file == file and each.start <= place.start < each.end:
            return each.why
    is_escaped = re.search(r"\\%[ ~]*\Z", place.text[max(0, place.start - 9) : place.start])
    return "in the printed text, after `\\%`" if is_escaped else None


def _fault(file: str, place: Place) -> str:
    before = place.text[place.text.rfind("\n", 0, place.start) + 1 : place.start]
    if "%" in before or ("<!--" in before and is_markdown(file)):
        return (
            "cannot tell whether this comment is part of the paper; "
            "move it out of the definition, argument or code that holds it"
        )
    form = "<!-- symcausal: ... -->" if is_markdown(file) else "% symcausal: ..."
    return f"this is not in a comment; write `{form}`"


def _unread_files(document: Document, folder: Path, folders: Folders) -> Iterator[Remark]:
    """Files that hold marks, and that the paper names though the walk never entered them."""
    read = {os.path.realpath(file) for file in document.texts}
    unread: dict[str, dict[str, str]] = {}
    for path in (*folders.documents(folder, _SUFFIXES), *_above(document, folder, folders)):
        if os.path.realpath(path) not in read:
            unread.setdefault(Path(path).stem, {})[os.path.realpath(path)] = path
    # A file that is not read may name another. The paper's own naming then stands for both.
    queue: list[tuple[str, str, _Naming | None]] = [
        (*each, None) for each in document.texts.items()
    ]
    found: dict[str, _Naming] = {}
    texts: dict[str, str] = {}
    for file, text, origin in queue:
        for stem, naming in _namings(document, file, text, unread):
            if origin and not naming.may_include:
                continue
            naming = origin or naming
            for path in unread[stem].values():
                if path not in found or naming.may_include > found[path].may_include:
                    found[path] = naming
                    with suppress(InputError):
                        texts[path] = read_text(path)
                        queue.append((path, texts[path], naming))
    for path, text in texts.items():
        if count := sum(map(is_check, MARK.finditer(text))):
            file, place, may_include = found[path]
            holds = f"`{path}`, which has {count} `check` comment{'s' * (count > 1)}"
            if may_include:
                form = "{{< include >}}" if is_markdown(file) else r"\input"
                message = f"cannot tell whether this includes {holds}; if it does, use `{form}`"
                raise InputError(message, place, file)
            yield Remark(file, place, f"{holds}, is not included, and so not checked")


def _above(document: Document, folder: Path, folders: Folders) -> Iterator[str]:
    """Files that are named by a path which leads out of the paper's folder."""
    for file, text in document.texts.items():
        for name in dict.fromkeys(re.findall(r"(?<![\w./-])\.\./[\w./-]{1,200}", text)):
            with suppress(InputError):
                names, bases = [f"{name}.tex", name], [folder, Path(file).parent]
                path = folders.locate(names, bases, Place(text, 0, 0))
                yield from [path] if path and path.lower().endswith(_SUFFIXES) else []


def _namings(
    document: Document, file: str, text: str, stems: dict[str, dict[str, str]]
) -> Iterator[tuple[str, _Naming]]:
    """Each word that could be the name of one of these files: an argument, or one with a suffix."""
    for word in _WORD.finditer(text) if stems else ():
        name = word[0].rstrip(".").rpartition("/")[2]
        has_suffix = name.lower().endswith(_SUFFIXES)
        stem = name.rpartition(".")[0] if has_suffix else name
        if stem not in stems:
            continue
        before = text[max(0, word.start() - 300) : word.start()].rpartition("\n")[2]
        after = text[word.end() : word.end() + 20]
        is_argument = re.search(r"(?:[{=,]\s*|^\s*|[\\}])\Z", before) and re.match(
            r"\s*[},\]]", after
        )
        is_listed = is_argument and not is_markdown(file) and _is_in_braces(text, word.start())
        if not (has_suffix or is_listed):
            continue
        place = Place(text, *word.span())
        is_comment = any(
            isinstance(part, Comment)
            and part.file == file
            and part.place.start <= place.start < part.place.end
            for part in document.parts
        ) or (file not in document.texts and re.search(r"(?<!\\)%", before))
        is_prose = has_suffix and not is_listed and not _NOT_PROSE.search(before)
        is_inert = is_comment or is_prose or _MENTION.search(before)
        yield stem, _Naming(file, place, not (is_inert or _why_unprinted(document, file, place)))


def _is_in_braces(text: str, position: int) -> bool:
    before = text[max(0, position - 2_000) : position].rpartition("\n\n")[2]
    return before.count("{") + before.count("[") > before.count("}") + before.count("]")
