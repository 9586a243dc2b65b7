"""Rewrite a model's text so that Python's parser can take it, and cut it into statements.

Names that Python would refuse (`lambda`, `blood.pressure`, anything in backticks) and labels
become numbered placeholders, and symbols pasted from a PDF become operators. What is left is
ASCII, so the parser's byte offsets are positions, which `Scan.place` leads back to the original.
"""

import keyword
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator

from symcausal.errors import InputError, Place

WORDS = ("and", "or", "not", "if", "else", "in", "xor", "True", "False")
"""The words of the language. A variable of such a name needs backticks."""

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_PASTED = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("×·⋅∗", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("≤⩽", "<="),
    **dict.fromkeys("≥⩾", ">="),
    **dict.fromkeys("∼˜¬!", "~"),
    **dict.fromkeys(("∧", "&&"), " and "),
    **dict.fromkeys(("∨", "||"), " or "),
    **dict.fromkeys("⊕⊻", "<<"),  # an operator that is free to stand for xor
    **dict.fromkeys("←≔", "="),
    **dict.fromkeys("\r\u2028\u2029\x85", "\n"),
    "≠": "!=",
    "∈": " in ",
    "∉": " not in ",
    "√": " sqrt",
    "ˆ": "^",
}
_LETTER = rf"[^\W{_SUPERSCRIPTS}ˆ]"
_KEYWORDS = "|".join(word for word in keyword.kwlist if word not in WORDS)
_SPECIAL = re.compile(
    rf"""(?P<name>(?<!{_LETTER})(?!\d)(?={_LETTER})
            (?:(?:{_KEYWORDS})(?!{_LETTER})|_|[A-Za-z0-9_]*+(?:(?={_LETTER})[^\0-\x7f]|[.′](?<!\.(?!\w))))
            (?:{_LETTER}|\.(?=\w)|[′\u0300-\u036f])*+)
      | (?=[^\w\ ()=,*+\n-]|[^\0-\x7f]|x) (?:
        (?P<comment>\#[^\r\n]*+|\\[ \t]*+\r?\n)
      | (?P<quoted>`(?:[^`\r\n]|``)++`)
      | (?P<label>(?<!\w)(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+'|“[^”\n]*+”|‘[^’\n]*+’))
      | (?P<power>[{_SUPERSCRIPTS}]++)
      | (?P<xor>(?<=[\w)\]`]\ )(?<!\band\ )(?<!\bor\ )(?<!\bnot\ )(?<!\bif\ )(?<!\belse\ )xor\b)
      | (?P<symbol>&&|\|\||<<|!(?!=)|[`"'\\]|[^\ -~\n]))""",
    re.VERBOSE,
)
_LINE = re.compile(r"[^;\n]+")
_OPEN_END = (*"+-*/^&|,=~", " and", " or", " if", " else")
_OPEN_START = (*"+-*/^&|", "and ", "or ", "if ", "else ")


class Scan:
    def __init__(self, original: str) -> None:
        self.original = original
        self.names: dict[str, str] = {}
        self.labels: list[str] = []
        self._placeholders: dict[str, str] = {}
        self._ends, self._shifts = [0], [0]
        self.text = _SPECIAL.sub(self._replace, original)

    def place(self, start: int, end: int) -> Place:
        """Where a stretch of the rewritten text came from."""
        start, end = (at - self._shifts[bisect_right(self._ends, at) - 1] for at in (start, end))
        return Place(self.original, min(max(start, 0), len(self.original)), end)

    def name(self, word: str) -> str:
        return self.names.get(word, word)

    def statements(self) -> Iterator[tuple[int, str]]:
        """Each statement on one line, with its start. An open bracket or operator carries it on."""
        start = end = depth = 0
        last = ""
        for match in _LINE.finditer(self.text):
            if not (line := match[0].strip()):
                continue
            if not (
                last and (depth > 0 or last.endswith(_OPEN_END) or line.startswith(_OPEN_START))
            ):
                if last:
                    yield start, self.text[start:end].replace("\n", " ")
                start, depth = match.start(), 0
            end, last = match.end(), line
            depth += line.count("(") + line.count("[") + line.count("{")
            depth -= line.count(")") + line.count("]") + line.count("}")
        if last:
            yield start, self.text[start:end].replace("\n", " ")

    def _replace(self, match: re.Match[str]) -> str:
        new = self._rewritten(match)
        if len(new) != len(match[0]):
            self._shifts.append(self._shifts[-1] + len(new) - len(match[0]))
            self._ends.append(match.end() + self._shifts[-1])
        return new

    def _rewritten(self, match: re.Match[str]) -> str:
        found = match[0]
        match match.lastgroup:
            case "name":
                return self._placeholder(unicodedata.normalize("NFKC", found).replace("′", "'"))
            case "quoted":
                return self._placeholder(found[1:-1].replace("``", "`"))
            case "label":
                self.labels.append(re.sub(r"\\(.)", _unescaped, found[1:-1]))
                return f' "{len(self.labels) - 1}" '
            case "power":
                return "**" + unicodedata.normalize("NFKC", found).replace("−", "-")
            case "xor":
                return "<<"
            case "comment":
                return " "
        if found in _PASTED:
            return _PASTED[found]
        if found.isspace() or unicodedata.category(found[0]) == "Cf":
            return " "
        problem = f"unexpected `{found}`" if found.isprintable() else f"unexpected {found!a}"
        if found in "`\"'“‘":
            problem = "this quote is not closed; a name with a prime or a space goes in backticks"
        raise InputError(problem, Place(self.original, *match.span()))

    def _placeholder(self, name: str) -> str:
        word = self._placeholders.setdefault(name, f"_{len(self._placeholders)}")
        self.names[word] = name
        return f" {word} "


def _unescaped(match: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r"}.get(match[1], match[1])
