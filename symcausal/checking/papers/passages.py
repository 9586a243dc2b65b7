"""The passages of a paper that its comments ask to have checked, each with its settings."""

from collections.abc import Mapping
from typing import NamedTuple

from symcausal.checking.papers.displays import checked_by
from symcausal.checking.papers.instructions import Instruction, instructions_in
from symcausal.checking.papers.settings import Settings
from symcausal.checking.papers.walk import Mark, Paper, in_file, is_markdown
from symcausal.errors import InputError, Place
from symcausal.syntax.macros import Macro


class Passage(NamedTuple):
    file: str
    place: Place | None
    """None for settings that no `check` uses. They are read all the same, for their mistakes."""
    settings: Settings
    macros: Mapping[str, Macro]


def passages_of(paper: Paper) -> list[Passage]:
    finder = _Finder()
    for mark in paper.marks():
        with in_file(mark.file):
            finder.meet(mark)
    finder.end_model()
    if not any(passage.place for passage in finder.passages):
        form = "<!-- symcausal: check -->" if is_markdown(paper.path) else "% symcausal: check"
        message = f"there is nothing to check; put `{form}` before a display"
        raise InputError(message, file=paper.path)
    return finder.passages


class _Finder:
    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._settings: Settings | None = None
        self._macros: Mapping[str, Macro] = {}
        self._check: Instruction | None = None
        """One that waits for its display."""
        self._run: list[Instruction] = []
        """The latest settings on lines that follow each other. A `model` below them keeps them."""

    def meet(self, mark: Mark) -> None:
        self._macros = mark.macros
        if mark.kind != "comment":
            self._end_check(None if mark.kind == "boundary" else mark)
            return
        for instruction in instructions_in(mark.place, mark.file):
            if instruction.keyword == "check":
                self._start_check(instruction)
                continue
            if self._run and self._settings and not _adjoin(self._run[-1], instruction):
                self._settle()
            if instruction.keyword == "model":
                self._start_model(instruction)
            self._run.append(instruction)

    def end_model(self) -> None:
        self._end_check(None)
        self._settle()
        self._keep_unused()

    def _start_model(self, model: Instruction) -> None:
        if any(each.keyword == "model" for each in self._run):
            message = "this replaces the model just above; to add to that one, indent a line below"
            raise InputError(message, model.place)
        run, self._run = self._run, []
        self.end_model()
        self._settings, self._run = Settings(model), run

    def _start_check(self, check: Instruction) -> None:
        self._end_check(None)
        if self._settings is None:
            message = "there is no model yet; give one first, as in `symcausal: model X -> Y`"
            raise InputError(message, check.place)
        self._settle()
        if check.value:
            self.passages.append(Passage(check.file, check.place, self._settings, self._macros))
        else:
            self._check = check

    def _end_check(self, following: Mark | None) -> None:
        if self._check and self._settings:
            self._settle()
            with in_file(self._check.file):
                file, place = checked_by(self._check, following)
            self.passages.append(Passage(file, place, self._settings, self._macros))
        self._check = None

    def _settle(self) -> None:
        if self._settings:
            for instruction in self._run:
                if instruction.keyword != "model":
                    self._settings = self._settings.after(instruction)
            self._run = []

    def _keep_unused(self) -> None:
        settings = self._settings
        if settings and not (self.passages and self.passages[-1].settings is settings):
            self.passages.append(Passage(settings.model.file, None, settings, self._macros))


def _adjoin(first: Instruction, second: Instruction) -> bool:
    """Whether two instructions stand on lines that follow each other."""
    between = second.place.text[first.place.end : second.place.start]
    return first.file == second.file and between.count("\n") <= 1
