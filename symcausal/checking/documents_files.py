"""Walk a paper and the files that it includes, for its `symcausal:` comments and its macros."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from symcausal.errors import InputError, Place, SymcausalError, TooLarge
from symcausal.files import read_text
from symcausal.notation.macros import DEFINER, Macro, define, expand

MAX_FILES = 2_000
MAX_INCLUDE_DEPTH = 30
MAX_PAPER_CHARACTERS = 50_000_000

MARKDOWN = (".md", ".markdown", ".qmd", ".rmd")

_TEX_DIRECTIVE = r"(?i:%+[ \t]*symcausal\b)(?P<tex>[^\n]*(?:\n[ \t]*%+(?:[ ]{2}|\t)(?![ \t]*(?i:symcausal))[ \t]*\S[^\n]*)*)"
_TEX_MARKS = re.compile(
    rf"{_TEX_DIRECTIVE}|%[^\n]*|(?P<definer>{DEFINER})"
    r"|\\begin\s*\{(?P<verbatim>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s])[^\n]{0,500}?(?P=fence)"
    r"|\\(?P<include>input|include|subfile|InputIfFileExists|usepackage|RequirePackage)"
    r"(?![A-Za-z@])\s*(?:\[[^\]]{0,500}\]\s*)?(?:\{(?P<name>[^{}\n]*)\}|(?P<bare>[\w./-]+))"
    r"|\\(?:sub)?(?:import|inputfrom|includefrom)\*?\{(?P<folder>[^{}\n]*)\}\{(?P<inner>[^{}\n]*)\}"
    r"|\\(?P<switch>iffalse|endinput|(?:begin|end)\s*\{document\})|\\."
)
_MARKDOWN_MARKS = re.compile(
    rf"^[ \t>]*{_TEX_DIRECTIVE}|^[ \t]*%[^\n]*|(?P<definer>{DEFINER})|(?P<html><!--)"
    r"|^[ \t>]*(?P<code>`{3,}+(?![^\n]*`)|~{3,}+)(?P<language>[^\n]*)"
    r"|(?<!`)(?P<ticks>`++)[^\n]{0,500}?(?P=ticks)"
    r"|\{\{<\s*(?P<include>include)\s+[\"']?(?P<name>[^\n>\"']{1,500}?)[\"']?\s*>\}\}",
    re.MULTILINE,
)
MATH_FENCE = re.compile(r"\s*(math|\{=(la)?tex\})\s*")


class Comment(NamedTuple):
    """What follows the word `symcausal`, with the macros that are defined up to there."""

    file: str
    place: Place
    end: int
    """Where the file goes on after the comment."""
    macros: dict[str, Macro]


class Paper:
    """It reads no file outside its repository, or failing that its folder, unless allowed to."""

    def __init__(self, path: str, allow: Sequence[str | os.PathLike[str]]) -> None:
        self.path = path
        self.folder = Path(path).parent
        self.roots = [_root(self.folder), *(Path(each).resolve() for each in allow)]
        self.macros: dict[str, Macro] = {}
        self._macros_are_shared = False
        self._open: list[Path] = []
        self._packages: set[Path] = set()
        self._files = self._characters = 0
        self._has_preamble = self._has_begun = False

    def locate(self, names: Sequence[str], folders: Sequence[Path], place: Place) -> str | None:
        """The first of these files that exists. Nothing is learnt of one that may not be read."""
        paths = [folder / name for folder in folders for name in names]
        try:
            allowed = [p for p in paths if any(map(p.resolve().is_relative_to, self.roots))]
            found = next((path for path in allowed if path.is_file()), None)
        except (OSError, ValueError, RuntimeError):
            raise InputError("this is not a path that can be read", place) from None
        if found is None and len(allowed) < len(paths):
            message = (
                f"`{names[-1]}` is outside the paper's repository or folder; to read it, name its "
                "folder with `--allow`"
            )
            raise InputError(message, place)
        if found is None:
            return None
        short = os.path.normpath(found)
        return short if Path(short).resolve() == found.resolve() else str(found)

    def comments(self, file: str | None = None) -> Iterator[Comment]:
        file = file or self.path
        text = read_text(file)
        self._files += 1
        self._characters += len(text)
        if self._files > MAX_FILES or self._characters > MAX_PAPER_CHARACTERS:
            limits = f"{MAX_FILES:,} files or {MAX_PAPER_CHARACTERS:,} characters"
            raise TooLarge(f"the paper passes the limit of {limits}", file=file)
        if not self._open:
            self._has_preamble = r"\begin{document}" in text
        self._open.append(Path(file).resolve())
        try:
            yield from self._walk(file, text)
        except SymcausalError as error:
            error.file = error.file or file
            raise
        self._open.pop()

    def _walk(self, file: str, text: str) -> Iterator[Comment]:
        marks = _MARKDOWN_MARKS if file.lower().endswith(MARKDOWN) else _TEX_MARKS
        position = 0
        while mark := marks.search(text, position):
            found, position = mark.groupdict(), mark.end()
            if found["tex"] is not None:
                yield self._comment(file, Place(text, *mark.span("tex")), position)
            elif found.get("html"):
                end = _after(text, "-->", position)
                if word := re.compile(r"-*\s*symcausal\b", re.IGNORECASE).match(text, position):
                    yield self._comment(
                        file, Place(text, word.end(), max(word.end(), end - 3)), end
                    )
                position = end
            elif found["definer"]:
                position = self._define(text, mark.start(), position)
            elif found["include"] or found.get("folder") is not None:
                for included in self._included(file, mark):
                    yield from self.comments(included)
            else:
                position = self._skip(text, mark)

    def _comment(self, file: str, place: Place, end: int) -> Comment:
        self._macros_are_shared = True
        return Comment(file, place, end, self.macros)

    def _define(self, text: str, start: int, after: int) -> int:
        """Definitions that use TeX's internals are no notation, and are passed over."""
        if self._macros_are_shared:
            self.macros, self._macros_are_shared = dict(self.macros), False
        with suppress(InputError):
            after = start + define(text[start : start + 20_000], 0, {})
            if "@" not in re.sub(r"@\{", "", text[start:after]):
                define(text, start, self.macros)
        return after

    def _skip(self, text: str, mark: re.Match[str]) -> int:
        """Where the paper goes on, after what is not typeset as mathematics."""
        found, position = mark.groupdict(), mark.end()
        switch = found.get("switch") or ""
        if found.get("verbatim"):
            return _after(text, rf"\\end\s*\{{{re.escape(found['verbatim'])}\}}", position)
        if found.get("code"):
            end = _after(text, rf"(?m)^[ \t>]*{found['code']}+[ \t]*$", position)
            for definer in re.compile(DEFINER).finditer(
                text, position, end if MATH_FENCE.fullmatch(found["language"]) else position
            ):
                self._define(text, *definer.span())
            return end
        if switch == "iffalse":
            return _after_false(text, position)
        self._has_begun |= switch.startswith("begin")
        is_guarded = switch == "endinput" and text[mark.start() - 1 : mark.start()].strip() != ""
        return len(text) if switch.startswith("end") and not is_guarded else position

    def _included(self, file: str, mark: re.Match[str]) -> list[str]:
        found, place = mark.groupdict(), Place(mark.string, *mark.span())
        command, here = found["include"] or "import", Path(file).parent
        name = (
            found["name"]
            or found.get("bare")
            or f"{found.get('folder') or '.'}/{found.get('inner') or ''}"
        )
        if "#" in name:
            return []
        name = (
            expand(name, 0, len(name), dict(self.macros)).text.strip().strip('"')
            if "\\" in name
            else name.strip().strip('"')
        )
        if command in ("usepackage", "RequirePackage"):
            styles = [
                self.locate([f"{each.strip()}.sty"], [self.folder], place)
                for each in name.split(",")
            ]
            new = [
                style for style in styles if style and Path(style).resolve() not in self._packages
            ]
            self._packages.update(Path(style).resolve() for style in new)
            return new
        is_markdown = file.lower().endswith(MARKDOWN)
        folders = [here, self.folder] if is_markdown or command == "import" else [self.folder, here]
        path = self.locate([name] if is_markdown else [f"{name}.tex", name], folders, place)
        if path is None:
            # A preamble may take files from TeX's own tree, and those hold nothing to check.
            if command == "InputIfFileExists" or (self._has_preamble and not self._has_begun):
                return []
            raise InputError(f"cannot find the file `{name}`", place)
        if Path(path).resolve() in self._open:
            raise InputError(f"`{name}` includes itself", place)
        if len(self._open) >= MAX_INCLUDE_DEPTH:
            raise TooLarge(
                f"files are included deeper than the limit of {MAX_INCLUDE_DEPTH}", place
            )
        return [path]


def _root(folder: Path) -> Path:
    """The repository that holds a folder. A home folder under version control does not count."""
    folder = folder.resolve()
    too_wide = (Path(os.path.expanduser("~")).resolve(), Path(folder.anchor))  # noqa: PTH111
    for each in (folder, *folder.parents):
        if each in too_wide:
            break
        if os.path.exists(each / ".git"):  # noqa: PTH110
            return each
    return folder


def _after(text: str, pattern: str, position: int) -> int:
    found = re.compile(pattern).search(text, position)
    return found.end() if found else len(text)


def _after_false(text: str, position: int) -> int:
    """Past the `\\else` or `\\fi` of an `\\iffalse`."""
    depth = 0
    marks = re.compile(r"\\(if(?!f\b|thenelse)[A-Za-z@]*|else\b|fi\b)|\\.|%[^\n]*")
    for mark in marks.finditer(text, position):
        word = mark[1] or ""
        if depth == 0 and word in ("else", "fi"):
            return mark.end()
        depth += word.startswith("if") - (word == "fi")
    raise InputError(
        "this `\\iffalse` has no `\\fi`", Place(text, position - len(r"\iffalse"), position)
    )
