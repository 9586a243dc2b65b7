"""The passages of a paper that its `symcausal:` comments ask to have checked, with their settings.

A setting holds until the next `model`, which starts afresh: an assumption that outlived its model
would prove steps that the author never meant it to.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from symcausal.checking.documents_displays import display_after
from symcausal.checking.documents_files import MARKDOWN, Comment, Paper
from symcausal.errors import InputError, Place, SymcausalError, unknown_name
from symcausal.formats.edge_text import read_values
from symcausal.notation.chains import Chain, Scope, read_assumption, read_chains, read_definition
from symcausal.notation.macros import Macro
from symcausal.terms.nodes import Term, Value
from symcausal.terms.vocabulary import Vocabulary

_KEYWORDS = ("model", "values", "latent", "treatment", "assume", "let", "check")
_NAME = r"(?:\"[^\"\n]*\"|`[^`\n]*`|[^\s,;=:{}\[\]()\"`]+)"
_DECLARATION = re.compile(
    rf"[\s,;]*+(?P<names>{_NAME}(?:\s*,\s*{_NAME})*)\s*(?:=|:|∈|\\in\b|\bin\b)\s*"
    rf"(?:\\?[{{\[(](?P<braced>[^{{}}\[\]()]*?)\\?[}}\])]"
    rf"|(?P<bare>(?>{_NAME})(?:(?:\s*,\s*|[ \t]+)(?>{_NAME})(?!\s*(?:=|:|∈|\\in\b|in\b)))*))[\s,;]*"
)


class Setting(NamedTuple):
    value: str
    file: str
    place: Place


class Settings(NamedTuple):
    model: Setting
    model_path: str | None = None
    """The file that `model` names, if it is not the model's text."""
    values: Mapping[str, list[Value]] = MappingProxyType({})
    latent: tuple[str, ...] = ()
    treatment: tuple[str, ...] = ()
    assume: tuple[Setting, ...] = ()
    let: tuple[Setting, ...] = ()


class Passage(NamedTuple):
    file: str
    place: Place
    settings: Settings
    macros: Mapping[str, Macro]


def read_document(
    path: str | os.PathLike[str], *, allow: Sequence[str | os.PathLike[str]] = ()
) -> list[Passage]:
    """The passages to check in a LaTeX, Markdown or Quarto file, and in those that it includes."""
    paper = Paper(os.fspath(path), allow)
    passages: list[Passage] = []
    settings: Settings | None = None
    block: list[tuple[str, Setting]] = []
    """The settings in the run of comments that is being read, which a `model` there keeps."""
    last: Comment | None = None
    for comment in paper.comments():
        with _in_file(comment.file):
            keyword, setting = _read_comment(comment)
            if settings and not (last and _adjoin(last, comment)):
                block = []
            last = comment
            if keyword == "model":
                settings = _with_model(paper, setting)
                for earlier in block:
                    settings = _changed(settings, *earlier)
                block = []
            elif keyword != "check":
                block.append((keyword, setting))
                settings = settings and _changed(settings, keyword, setting)
            elif settings is None:
                message = "there is no model yet; give one first, as in `symcausal: model X -> Y`"
                raise InputError(message, comment.place)
            else:
                place = setting.place if setting.value else display_after(comment)
                passages.append(Passage(comment.file, place, settings, comment.macros))
                block = []
    if not passages:
        is_markdown = paper.path.lower().endswith(MARKDOWN)
        example = "<!-- symcausal: check -->" if is_markdown else "% symcausal: check"
        raise InputError(
            f"there is nothing to check; put `{example}` before a display", file=paper.path
        )
    return passages


def read_passages(
    passages: Iterable[Passage], vocabulary_of: Callable[[Settings], Vocabulary]
) -> Iterator[tuple[Passage, list[Term], list[Chain]]]:
    """Each passage, with the assumptions that hold there and with its chains."""
    scope, before = Scope(), None
    assumptions: list[Term] = []
    for passage in passages:
        settings = passage.settings
        if before is None or before.model is not settings.model:
            scope, before = Scope(), None
        scope.macros = dict(passage.macros)
        if settings is not before:
            with _in_file(settings.model.file):
                vocabulary = vocabulary_of(settings)
                assumptions = _prepared(settings, before, vocabulary, scope)
            before = settings
        with _in_file(passage.file):
            text, start, end = passage.place
            chains = read_chains(
                text, vocabulary, treatment=settings.treatment, scope=scope, span=(start, end)
            )
        yield passage, assumptions, chains


def _prepared(
    settings: Settings, before: Settings | None, vocabulary: Vocabulary, scope: Scope
) -> list[Term]:
    """Add the new definitions to the scope, and read the assumptions."""
    treatment = settings.treatment
    for _, file, (text, start, end) in settings.let[len(before.let) if before else 0 :]:
        with _in_file(file):
            read_definition(text, vocabulary, scope, treatment=treatment, span=(start, end))
    assumptions = []
    for _, file, (text, start, end) in settings.assume:
        with _in_file(file):
            reading = read_assumption(
                text, vocabulary, scope, treatment=treatment, span=(start, end)
            )
        assumptions.append(reading.term)
    return assumptions


@contextmanager
def _in_file(file: str) -> Iterator[None]:
    try:
        yield
    except SymcausalError as error:
        error.file = error.file or file
        raise


def _adjoin(first: Comment, second: Comment) -> bool:
    """Whether two comments stand on lines that follow each other."""
    text = first.place.text
    return second.place.text is text and text.count("\n", first.end, second.place.start) <= 1


def _read_comment(comment: Comment) -> tuple[str, Setting]:
    text, start, end = comment.place
    words = re.compile(r"\s*(:?)\s*([A-Za-z]*)[ \t]*:?\s*").match(text, start, end)
    assert words is not None
    keyword, place = words[2].lower(), Place(text, *words.span(2))
    if keyword not in _KEYWORDS:
        error = unknown_name("instruction", words[2], _KEYWORDS, place, owner="symcausal")
        raise InputError(
            f"{error.message.rstrip('?')}{'?' if '?' in error.message else '; it has ' + ', '.join(_KEYWORDS)}",
            place,
        )
    start = words.end()
    # The later lines of a long comment each open with a percent sign.
    value = re.sub(r"(?<=\n)[ \t]*%+", lambda marks: " " * len(marks[0]), text[start:end])
    if keyword == "check":
        value = re.split(r"\n", value)[0] if _is_claim(value.partition("\n")[0]) else ""
    elif value != text[start:end]:
        text = text[:start] + value + text[end:]
    value = value.rstrip()
    if not value and keyword != "check":
        raise InputError(f"`{keyword}` needs something after it", place)
    return keyword, Setting(value, comment.file, Place(text, start, start + len(value)))


def _is_claim(words: str) -> bool:
    """Whether the words after `check` are the claim itself, and not a remark on the display."""
    return re.search(r"[=<>≤≥⊥]|_\|\|_|\\(?:[lg]eq?|perp)", words) is not None


def _with_model(paper: Paper, setting: Setting) -> Settings:
    if re.search(r"[=~{\n;<>→←↔]", setting.value):
        return Settings(setting)
    name = setting.value.strip("\"'")
    path = paper.locate([name], [Path(setting.file).parent, paper.folder], setting.place)
    if path is None:
        raise InputError(f"cannot find the model file `{name}`", setting.place)
    return Settings(setting, path)


def _changed(settings: Settings, keyword: str, setting: Setting) -> Settings:
    is_none = setting.value.lower() in ("none", "nothing")
    match keyword:
        case "assume":
            return settings._replace(assume=() if is_none else (*settings.assume, setting))
        case "let":
            return settings._replace(let=(*settings.let, setting))
        case "treatment":
            return settings._replace(treatment=() if is_none else _names(setting.value))
        case "latent":
            return settings._replace(latent=(*settings.latent, *_names(setting.value)))
    return settings._replace(values={**settings.values, **_domains(setting)})


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip('"`$') for name in re.findall(_NAME, listed))


def _domains(setting: Setting) -> dict[str, list[Value]]:
    """`X = 0, 1; G = F, M`, or `X, Y in {0, 1}`."""
    domains: dict[str, list[Value]] = {}
    text, position = setting.value.strip("$"), 0
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1]
    while position < len(text):
        found = _DECLARATION.match(text, position)
        if found is None:
            message = "declare values as in `values X = 0, 1; G = F, M` or `values X, Y in {0, 1}`"
            raise InputError(message, setting.place)
        listed = read_values(", ".join(re.findall(_NAME, found["braced"] or found["bare"] or "")))
        domains |= dict.fromkeys(_names(found["names"]), listed)
        position = found.end()
    return domains
