"""Wrap words and the formulas among them. A formula is broken only if a line is too short."""

from collections.abc import Callable

from symcausal.printing.breaking import BREAK, broken
from symcausal.printing.latex import LatexPrinter
from symcausal.printing.names import latex_words
from symcausal.printing.printer import Printer
from symcausal.printing.style import Style
from symcausal.printing.widths import text_width
from symcausal.terms.nodes import Phrase


def latex_lines(phrase: Phrase, style: Style, room: float) -> list[str]:
    """A phrase as lines for text mode, each at most `room` em wide."""
    printer = LatexPrinter(style, room - 4)
    marked = [
        _at_spaces(latex_words(part, style.unicode))
        if isinstance(part, str)
        else BREAK.join(f"${line}$" for line in _formula(printer(part), printer, r"\times "))
        for part in phrase
    ]
    return _wrapped("".join(marked), room, text_width)


def text_lines(phrase: Phrase, style: Style, room: float) -> list[str]:
    printer = Printer(style, room - 4)
    marked = [
        _at_spaces(part)
        if isinstance(part, str)
        else BREAK.join(_formula(printer(part), printer, "* "))
        for part in phrase
    ]
    return _wrapped("".join(marked), room, len)


def _at_spaces(words: str) -> str:
    return "".join(BREAK if c.isspace() else c if c.isprintable() else "?" for c in words)


def _formula(printed: str, printer: Printer, times: str) -> list[str]:
    room = (printer.room or 0) + 2
    return broken(printed, room, room, printer.width, times)


def _wrapped(marked: str, room: float, width: Callable[[str], float]) -> list[str]:
    return broken(marked, room, room, width, "") if marked else []
