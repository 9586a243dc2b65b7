"""Rewrite a model's text so that Python's parser can take it, and cut it into statements.

Names that Python would refuse (`lambda`, `blood.pressure`, anything in backticks) and labels
become numbered placeholders, and symbols pasted from a PDF become operators. What is left is
ASCII, so the parser's byte offsets are positions, which `Scan.place` leads back to the original.

>>> scan = Scan("Y = lambda·X²")
>>> scan.text, scan.names
('Y =  _0 *X**2', {'_0': 'lambda'})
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
    "√": " sqrt",  # before a bracket
    "ˆ": "^",
}
_LETTER = rf"[^\W{_SUPERSCRIPTS}ˆ]"
_SUBSCRIPT = r"(?<=_)\{\w++\}"
_KEYWORDS = "|".join(word for word in keyword.kwlist if word not in WORDS)
_SPECIAL = re.compile(
    rf"""(?P<plain>(?:[\ ()=,*+/;~\n-]++|!=
            |(?:and|or|not|(?!None)[A-Z0-9][A-Za-z0-9_]*+)(?=[\ ()*/,\n]))++)
      | (?P<name>(?<!{_LETTER})(?!\d)(?={_LETTER})
            (?:(?:{_KEYWORDS})(?!{_LETTER})|_
              |[A-Za-z0-9_]*+(?:(?={_LETTER})[^\0-\x7f]|[.′](?<!\.(?!\w))|{_SUBSCRIPT}))
            (?:{_LETTER}|\.(?=\w)|[′\u0300-\u036f]|{_SUBSCRIPT})*+)
      | (?=[^\w\ ()=,*+\n-]|[^\0-\x7f]|x) (?:
        (?P<comment>\#[^\r\n]*+|\\[ \t]*+\r?\n)
      | (?P<quoted>`(?:[^`\r\n]|``)++`)
      | (?P<label>(?<!\w)(?:"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+'|“[^”\n]*+”|‘[^’\n]*+’))
      | (?P<power>[{_SUPERSCRIPTS}]++)
      | (?P<root>√\ *+(?:[0-9.]++|{_LETTER}++))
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
        self._changes = [(0, 0, 0, 0)]
        """The start and end of each replacement, in the rewritten text and then in the original."""
        self.text = _SPECIAL.sub(self._replace, original)

    def place(self, start: int, end: int) -> Place:
        """Where a stretch of the rewritten text came from."""
        return Place(self.original, self._origin(start)[0], self._origin(end - 1)[1])

    def _origin(self, at: int) -> tuple[int, int]:
        i = bisect_right(self._changes, at, key=lambda change: change[0]) - 1
        _, new_end, start, end = self._changes[max(i, 0)]
        if at >= new_end:
            start, end = end + at - new_end, end + at - new_end + 1
        return min(start, len(self.original)), end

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
        if match.lastgroup == "plain":
            return match[0]
        new = self._rewritten(match)
        _, new_end, _, end = self._changes[-1]
        start = new_end + match.start() - end
        self._changes.append((start, start + len(new), *match.span()))
        return new

    def _rewritten(self, match: re.Match[str]) -> str:
        found = match[0]
        match match.lastgroup:
            case "name":
                return self._placeholder(_spelling(found))
            case "root":
                under = found[1:].strip()
                is_number = under[0] in "0123456789."
                return f" sqrt({under if is_number else self._placeholder(_spelling(under))})"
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


def _spelling(name: str) -> str:
    """`𝑈_{𝑌}` is `U_Y`."""
    return unicodedata.normalize("NFKC", name).translate(str.maketrans("′", "'", "{}"))


def _unescaped(match: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r"}.get(match[1], match[1])
