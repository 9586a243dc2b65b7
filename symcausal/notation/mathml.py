"""Terms as MathML, which browsers typeset with no script and no network."""

from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from symcausal.notation.latex import LatexPrinter
from symcausal.notation.names import letter_and_index
from symcausal.notation.style import DEFAULT, Style
from symcausal.terms.nodes import Phrase, Term

_FIRST_STAND_IN = 0xF0000  # a private use area of Unicode


class MathPrinter(LatexPrinter):
    """Prints a stand-in for each word, so that no user's text passes through the converter."""

    def __init__(self, style: Style = DEFAULT, room: float | None = None) -> None:
        super().__init__(style, room)
        self._stand_ins: dict[tuple[str, str], str] = {}

    def _stand_in(self, tag: str, text: str) -> str:
        text = "".join(c if c.isprintable() or c == "\xa0" else "\ufffd" for c in text)
        character = chr(_FIRST_STAND_IN + len(self._stand_ins))
        return f"\\text{{{self._stand_ins.setdefault((tag, text), character)}}}"

    def name(self, name: str) -> str:
        parts = letter_and_index(name)
        is_letter = parts is not None and "_" not in parts[1]
        if is_letter or name in self.style.symbols:
            return super().name(name)
        return self._stand_in("mi", name)

    def label(self, label: str) -> str:
        return self._stand_in("mtext", f"“{label}”")

    def sign(self, name: str) -> str:
        if name in ("independent", "do", "if", "else"):
            words = {"independent": ("mo", "⫫"), "do": ("mtext", "do")}
            return self._stand_in(*words.get(name, ("mtext", f"\xa0{name}\xa0")))
        return super().sign(name)

    def bracket(self, inner: str, pair: str = "()") -> str:
        # A browser stretches brackets to the height of their row, so each pair gets its own.
        return f"{{{self.delimited(inner, pair, '')}}}"

    def element(self, term: Term) -> Element:
        root: Element = convert_to_element(self(term))
        words = {character: word for word, character in self._stand_ins.items()}
        for node in root.iter():
            node.text = node.text and unescape(node.text)
            if node.text in words:
                node.tag, node.text = words[node.text]
                if node.tag == "mi":
                    node.set("style", "font-style:italic")
            if node.tag == "mo" and node.text in ("(", ")", "[", "]", "{", "}"):
                node.attrib.pop("stretchy", None)
        return root


def to_html(subject: Term | Phrase, style: Style = DEFAULT, *, display: bool = False) -> str:
    """A `math` element, or words with such elements among them."""
    printer = MathPrinter(style)

    def typeset(term: Term) -> str:
        root = printer.element(term)
        root.attrib = {"displaystyle": "true"} if display else {}
        return tostring(root, encoding="unicode", method="html")

    parts = (subject,) if isinstance(subject, Term) else subject
    return "".join(escape(part) if isinstance(part, str) else typeset(part) for part in parts)
