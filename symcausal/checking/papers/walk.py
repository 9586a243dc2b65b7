"""Walk a paper and the files that it includes, for its comments, its displays and its macros."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from symcausal.checking.papers.folders import Folders
from symcausal.errors import InputError, Place, SymcausalError, TooLarge
from symcausal.files import read_text
from symcausal.syntax.delimiters import ENVIRONMENTS
from symcausal.syntax.macros import DEFINER, Macro, define, expand

MAX_FILES = 2_000
MAX_INCLUDE_DEPTH = 30
MAX_PAPER_CHARACTERS = 50_000_000
MAX_DEFINITION_CHARACTERS = 10_000
MAX_UNREADABLE_DEFINITIONS = 200

OPENER = rf"\\begin\s*\{{(?:{ENVIRONMENTS}|subequations)\*?\}}|\\\[|\$\$"
CLOSER = rf"\\end\s*\{{(?:{ENVIRONMENTS})\*?\}}|\\\]"

_SHARED = (
    rf"(?P<definer>{DEFINER})|(?P<opener>{OPENER})"
    rf"|(?P<boundary>{CLOSER}|\\(?:chapter|(?:sub){{0,2}}section)\b)"
    r"|\\(?:re)?newenvironment\*?\s*\{(?P<environment>\w+\*?)\}[\s%]*+\{[\s%]*+"
    rf"(?:{OPENER})|\\begin\s*\{{(?P<begun>\w+\*?)\}}"
    r"|(?P<command>\\[A-Za-z]+)|\\."
)
_STRAY = r"(?P<stray>(?i:symcausal):[ \t]*+(?:check|model|assume|latent)\b)"
_LATEX = re.compile(
    rf"(?m)^[ \t#/<!–—-]*+{_STRAY}"
    r"|(?P<comment>%[^\n]*+(?:\n[ \t]*+%[^\n]*+)*+)"
    r"|\\begin\s*\{(?P<verbatim>(?:[BL]?[vV]erbatim|lstlisting|minted|comment|filecontents)\*?)\}"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s{\[])[^\n]{0,500}?(?P=fence)"
    r"|\\(?:url|href|lstinline)\{[^{}\n]*\}"
    r"|\\(?P<include>input|include|subfile|InputIfFileExists|usepackage|RequirePackage|documentclass)"
    r"(?![A-Za-z@])\s*+(?:\[[^\]]{0,2000}\]\s*+)?"
    r"(?:\{(?P<name>(?:[^{}]|\{\}){0,2000}+)\}|(?P<bare>[\w./-]+))"
    r"|\\(?:sub)?(?:import|inputfrom|includefrom)\*?\{(?P<folder>[^{}\n]*)\}\{(?P<inner>[^{}\n]*)\}"
    r"|\\(?P<switch>iffalse\b|endinput\b|(?:begin|end)\s*\{document\})|" + _SHARED
)
_MARKDOWN = re.compile(
    rf"^(?![ \t]*+<!--)[ \t#/<!–—-]*+{_STRAY}"
    r"|^[ \t>]*+(?P<comment>%[^\n]*+(?:\n[ \t]*+%[^\n]*+)*+)|(?P<html><!--)|(?P<heading>^#+[ ])"
    r"|^\[[^\]\n]*+\]:[ \t]*+(?:#|<>)[ \t]*+[(\"](?P<link>[^\n]*)[)\"][ \t]*$"
    r"|^[ \t>]*+(?:(?:[-*+]|\d+[.)])[ ]++)?(?P<code>`{3,}+(?![^\n]*`)|~{3,}+)(?P<language>[^\n]*)"
    r"|(?<!`)(?P<ticks>`++)[^\n]{0,500}?(?P=ticks)"
    r"|(?<!\{)\{\{<\s*+(?P<include>include)\s++(?P<name>[^\n>]{1,500}+)>\}\}|" + _SHARED,
    re.MULTILINE,
)
_OPTIONS = re.compile(r"(?:\s*:\w+:[^\n]*)*")
"""Those of a MyST directive, such as `:label: effect`."""
_INTERNAL = re.compile(r"\\[A-Za-z]*+@")
_NEW_NOTATION = re.compile(r"(?m)^\\(?:newcommand|DeclareMathOperator|DeclarePairedDelimiter)\b")
_INTERNALS_OF_A_PUBLISHER = 20
_CONDITIONAL = re.compile(r"\\(if(?!f\b)[A-Za-z@]*+(?!\{)|else\b|fi\b)|\\.|%[^\n]*")


Kind = Literal["comment", "opener", "math", "boundary"]
"""Comment lines; the opener of a display; bare mathematics; or what no `check` reaches past."""


class Mark(NamedTuple):
    kind: Kind
    file: str
    place: Place
    macros: Mapping[str, Macro]
    """Those defined up to here."""


def is_markdown(file: str) -> bool:
    return file.lower().endswith((".md", ".markdown", ".qmd", ".rmd"))


@contextmanager
def in_file(file: str) -> Iterator[None]:
    """Name the file in any error that does not name one yet."""
    try:
        yield
    except SymcausalError as error:
        error.file = error.file or file
        raise


class Paper:
    def __init__(self, path: str, allow: Sequence[str] = ()) -> None:
        self.path = path
        self.files: list[str] = []
        """Every file that was read."""
        self._folder = Path(path).parent
        self._folders = Folders(self._folder, allow)
        self._macros: dict[str, Macro] = {}
        self._macros_are_shared = False
        self._open: list[str] = []
        self._packages: set[str] = set()
        self._displays: set[str] = set()
        """The paper's own environments that open a display."""
        self._characters = self._unreadable = 0
        self._is_in_preamble = False

    def marks(self) -> Iterator[Mark]:
        """In the order in which they would be typeset."""
        return self._read(self.path)

    def model_file(self, name: str, file: str, place: Place) -> str:
        path = self._folders.locate([name], [Path(file).parent, self._folder], place)
        if path is None:
            raise InputError(f"cannot find the model file `{name}`", place)
        self.files.append(path)
        return path

    def _read(self, file: str) -> Iterator[Mark]:
        text = read_text(file)
        self.files.append(file)
        self._characters += len(text)
        if len(self.files) > MAX_FILES or self._characters > MAX_PAPER_CHARACTERS:
            limits = f"{MAX_FILES:,} files or {MAX_PAPER_CHARACTERS:,} characters"
            raise TooLarge(f"the paper passes the limit of {limits}", file=file)
        if not self._open:
            self._is_in_preamble = not is_markdown(file) and r"\begin{document}" in text
        self._open.append(os.path.realpath(file))
        with in_file(file):
            if _is_publishers(file, text):
                for definer in _NEW_NOTATION.finditer(text):
                    self._define(Place(text, *definer.span()))
            else:
                yield from self._walk(file, Place(text, 0, len(text)), is_markdown(file))
        self._open.pop()

    def _walk(self, file: str, stretch: Place, as_markdown: bool = False) -> Iterator[Mark]:
        text, position, end = stretch
        while found := (_MARKDOWN if as_markdown else _LATEX).search(text, position, end):
            kind, position = found.lastgroup, found.end()
            place = Place(text, *found.span(kind or 0))
            match kind:
                case "comment" | "link":
                    yield self._mark("comment", file, place)
                case "stray":
                    form = "<!-- symcausal: ... -->" if as_markdown else "% symcausal: ..."
                    raise InputError(f"this is not in a comment; write `{form}`", place)
                case "html":
                    inside, position = _up_to("-?-->", place)
                    yield self._mark("comment", file, inside)
                case "boundary" | "heading":
                    yield self._mark("boundary", file, place)
                case "opener" | "command" if kind == "opener" or self._opens(found[0]):
                    yield self._mark("opener", file, place)
                case "environment" | "begun":
                    yield from self._own_display(file, found)
                case "definer":
                    position = self._define(place)
                case "name" | "bare" | "inner":
                    for included in self._included(file, found):
                        yield from self._read(included)
                case "verbatim":
                    closer = rf"\\end\s*\{{{re.escape(found[kind])}\}}"
                    position = _up_to(closer, Place(text, *found.span()))[1]
                case "language":
                    closer = rf"(?m)^[ \t>]*+{found['code']}+[ \t]*$"
                    inside, position = _up_to(closer, Place(text, *found.span()))
                    yield from self._fenced(file, found[kind].strip(), inside)
                case "switch":
                    position = self._switch(found)

    def _own_display(self, file: str, found: re.Match[str]) -> Iterator[Mark]:
        if found["environment"]:
            self._displays.add(found["environment"])
        elif found["begun"] in self._displays:
            closer = rf"\\end\s*\{{{re.escape(found['begun'])}\}}"
            yield self._mark("math", file, _up_to(closer, Place(found.string, *found.span()))[0])

    def _fenced(self, file: str, language: str, inside: Place) -> Iterator[Mark]:
        if language in ("math", "{math}"):
            options = _OPTIONS.match(*inside)
            yield self._mark("math", file, inside._replace(start=options.end()))  # type: ignore[union-attr]
        if language in ("math", "{=latex}", "{=tex}"):
            yield from self._walk(file, inside)

    def _mark(self, kind: Kind, file: str, place: Place) -> Mark:
        self._macros_are_shared = True
        return Mark(kind, file, place, self._macros)

    def _opens(self, command: str) -> bool:
        """Whether it is a macro such as `\\be`, for `\\begin{equation}`."""
        macro = self._macros.get(command)
        return macro is not None and re.match(rf"\s*(?:{OPENER})", macro.body or "") is not None

    def _define(self, definer: Place) -> int:
        """Where the paper goes on. What uses TeX's internals is no notation, and is passed over."""
        text, start, end = definer
        source = text[start : start + MAX_DEFINITION_CHARACTERS]
        try:
            source = source[: define(source, 0, {})]
        except InputError:
            self._unreadable += 1
            if self._unreadable > MAX_UNREADABLE_DEFINITIONS:
                limit = f"the limit of {MAX_UNREADABLE_DEFINITIONS}"
                raise TooLarge(f"unreadable definitions pass {limit}", definer) from None
            return end
        if not _INTERNAL.search(text, start, start + len(source) + 1):
            if self._macros_are_shared:
                self._macros, self._macros_are_shared = dict(self._macros), False
            define(source, 0, self._macros)
        return end if "symcausal" in source.lower() else start + len(source)

    def _switch(self, found: re.Match[str]) -> int:
        text, switch = found.string, found["switch"]
        if switch == "iffalse":
            return _after_false(Place(text, *found.span()))
        if switch.startswith("begin"):
            self._is_in_preamble = False
            return found.end()
        is_guarded = switch == "endinput" and text[found.start() - 1 : found.start()] not in "\n"
        return found.end() if is_guarded else len(text)

    def _included(self, file: str, found: re.Match[str]) -> Iterator[str]:
        place, command = Place(found.string, *found.span()), found["include"] or "import"
        name = re.sub(r"%.*", "", found[found.lastgroup or 0])
        if command == "import":
            name = f"{found['folder'] or '.'}/{name}"
        if "#" in name:
            return
        if "\\" in name and not is_markdown(file):
            try:
                name = expand(name, 0, len(name), dict(self._macros)).text.replace("{}", "")
            except InputError as error:
                raise type(error)(error.message, place) from None
        if command not in ("usepackage", "RequirePackage", "documentclass"):
            yield from self._chapter(file, command, name.strip().strip("\"'"), place)
            return
        suffix = ".cls" if command == "documentclass" else ".sty"
        for each in filter(str.strip, name.split(",")):
            path = self._folders.locate([each.strip() + suffix], [self._folder], place)
            if path and os.path.realpath(path) not in self._packages:
                self._packages.add(os.path.realpath(path))
                yield self._within_depth(path, place)

    def _chapter(self, file: str, command: str, name: str, place: Place) -> Iterator[str]:
        folders = [self._folder, Path(file).parent]
        names = [name] if is_markdown(file) else [f"{name}.tex", name]
        path = self._folders.locate(names, folders[:: -1 if command == "import" else 1], place)
        if path is None:
            # A preamble may take files from TeX's own tree, and those hold nothing to check.
            if command != "InputIfFileExists" and not self._is_in_preamble:
                raise InputError(f"cannot find the file `{name}`", place)
        elif os.path.realpath(path) in self._open:
            raise InputError(f"`{name}` includes itself", place)
        else:
            yield self._within_depth(path, place)

    def _within_depth(self, path: str, place: Place) -> str:
        if len(self._open) >= MAX_INCLUDE_DEPTH:
            raise TooLarge(f"files are nested past the limit of {MAX_INCLUDE_DEPTH}", place)
        return path


def _is_publishers(file: str, text: str) -> bool:
    """Such a style redefines `\\\\`, `\\sum` and the like, in ways that only TeX can follow."""
    is_style = file.endswith((".sty", ".cls")) and "symcausal" not in text.lower()
    return is_style and len(_INTERNAL.findall(text)) > _INTERNALS_OF_A_PUBLISHER


def _up_to(closer: str, opener: Place) -> tuple[Place, int]:
    """What stands between an opener and its closer, and where the paper goes on."""
    text = opener.text
    if found := re.compile(closer).search(text, opener.end):
        return Place(text, opener.end, found.start()), found.end()
    if "symcausal" in text[opener.end :].lower():
        raise InputError("this is never closed, so it hides a `symcausal:` comment", opener)
    return Place(text, opener.end, len(text)), len(text)


def _after_false(opener: Place) -> int:
    """Past the `\\else` or `\\fi` of an `\\iffalse`."""
    depth = 0
    for found in _CONDITIONAL.finditer(opener.text, opener.end):
        word = found[1] or ""
        if depth == 0 and word in ("else", "fi"):
            return found.end()
        depth += word.startswith("if") - (word == "fi")
    return _up_to("(?!)", opener)[1]
