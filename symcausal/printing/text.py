"""Terms as plain text, which reads back as the same term."""

from symcausal.printing.printer import Printer
from symcausal.printing.style import DEFAULT, Style
from symcausal.terms.nodes import Phrase, Term


def to_text(subject: Term | Phrase, style: Style = DEFAULT) -> str:
    """A term, or words with terms among them, on one line."""
    printer = Printer(style)
    return printer(subject) if isinstance(subject, Term) else printer.phrase(subject)
