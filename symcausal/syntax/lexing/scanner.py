"""The state of the lexer: its position, and the tokens so far, which a later sign may change."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from symcausal.errors import InputError, Place
from symcausal.syntax import spellings
from symcausal.syntax.arguments import argument_at
from symcausal.syntax.spellings import KEYWORDS
from symcausal.syntax.tokens import Token

_EFFECT_LETTERS = frozenset(("tau", "delta", "Delta", "theta", "psi", *"τδΔθψ"))
_LABEL = r"[_^](?:\{(?:\\\w+\{([A-Z]+)\}|(?:\\rm )?([A-Z]+))\}|(?:\\\w+\{([A-Z]+)\}|([A-Z]+)))"
_IN_TWO_FONTS = ("Var", "Cov", "Corr", "Pr")
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde"}


class Scanner(ABC):
    def __init__(self, text: str, is_name: Callable[[str], bool]) -> None:
        self.text = text
        self.is_name = is_name
        self.is_plain = "\\" not in text
        self.tokens: list[Token] = []
        self.position = 0
        self.gap = 0
        self.size = ""
        self.jumps: dict[int, int] = {}
        """From the closing brace of each command that only decorates, to where the text goes on."""

    @abstractmethod
    def tokens_of(self, text: str) -> list[Token]:
        """The tokens of some other text, such as a command's argument."""

    def emit(self, kind: str, text: str, start: int, font: str = "") -> None:
        self.tokens.append(Token(kind, text, start, self.position, self.gap, font or self.size))
        self.gap, self.size = 0, ""

    def last(self) -> str:
        return self.tokens[-1].kind if self.tokens else ""

    def word(self, word: str, start: int, font: str = "") -> None:
        if not word.isascii() and not self.is_name(word):
            from unicodedata import name, normalize

            if word[0] == "Σ" and not font:
                word, self.position = "Σ", start + 1
            font = "operator" if "DOUBLE-STRUCK" in name(word[0], "") else font
            letter, accent = (marked := normalize("NFKD", word))[:-1], _ACCENTS.get(marked[-1])
            if accent and len(letter) == 1 and not self.is_name(word.upper()):
                self.emit(accent, word, start)
                word = letter
            word = normalize("NFKC", word)
        word = self.effect_after(word) or word
        if word.lower() in ("always", "never") and self.skip(r"\s*-\s*takers?\b"):
            word += "-taker"
        if self.last() == "word" and not self.gap and self.tokens[-1].text + word in _IN_TWO_FONTS:
            before = self.tokens.pop()
            word, start, self.gap = before.text + word, before.start, before.gap
        if word == "given" and not self.is_name(word) and self.awaits_bar():
            self.emit("|", word, start)
        elif word in KEYWORDS and self.is_keyword(word, font):
            self.emit(KEYWORDS[word], word, start, font)
            self.skip(r" +of\b" if word == "independent" else "")
        else:
            is_label = font in ("upright", "text") and self.is_name(word)
            self.emit("number" if word.isdecimal() and not is_label else "word", word, start, font)

    def awaits_bar(self) -> bool:
        """Whether a bracket or an independence is open, so that `given` opens no reason."""
        kinds = [token.kind for token in self.tokens[-20:]]
        return "independent" in kinds or sum(map(kinds.count, "([")) > sum(map(kinds.count, ")]"))

    def effect_after(self, letter: str) -> str | None:
        """The effect that a letter's script names, as in `\\tau_{ATT}`, which is then taken."""
        if letter not in _EFFECT_LETTERS or not (match := self.at(_LABEL)):
            return None
        name = next(filter(None, match.groups()))
        is_declared = self.is_name(letter) or self.is_name(f"{letter}_{name}")
        if name not in spellings.EFFECTS or is_declared:
            return None
        self.position = match.end()
        return name

    def is_keyword(self, word: str, font: str) -> bool:
        """False for a declared name or its start, as in `in_school`; but `sum_z` is a sum."""
        rest = self.at(r"(_[^\W_]*){0,20}")
        pieces = rest[0].split("_")[1:] if rest and not font else []
        if any(self.is_name("_".join([word, *pieces[: i + 1]])) for i in range(len(pieces))):
            return False
        return not self.is_name(word) or (word == "sum" and bool(pieces))

    def listed(self, kind: str, sign: str, start: int) -> None:
        """Add a sign of the table, or join it to the last token as the `=` of `\\not=` is."""
        last = self.last()
        if kind == "." and self.size:
            if self.size == r"\right" and last == "end":
                self.as_cases()
            self.size = ""
        elif last == "=" and (kind == "=" or (kind == "dots" and self.skip(r"\s*="))):
            pass
        elif kind in ("_", "^") and last in ("=", "<=", ">="):
            self.caption(self.argument(), start, sign)
        elif kind == "}" and self.is_needless_group():
            pass
        elif last == "slash" and kind in spellings.NEGATED:
            self.tokens[-1] = self.tokens[-1].but(spellings.NEGATED[kind], sign)
        elif kind != "independent" or last not in ("independent", "dependent"):
            self.emit(kind, sign, start, {r"\lvert": r"\left", r"\rvert": r"\right"}.get(sign, ""))
            if sign == "=" and self.is_plain and self.skip(r"\(\d\d?\)(?= +[^\W\d])"):
                self.emit("remark", self.text[start + 1 : self.position], start)
            if sign == r"\given":
                self.skip(r"\[\\[bB]igg?\]")
            if kind == "row":
                self.skip(r"\*?(\[\s*-?[\d.]*\s*(pt|em|ex|mm|cm|in|mu|\\[A-Za-z]+)\s*\])?")

    def as_cases(self) -> None:
        """An array that has a brace on its left alone lists cases."""
        tokens = self.tokens
        begin = len(tokens) - 2
        while begin > 0 and tokens[begin].kind not in ("begin", "end"):
            begin -= 1
        if begin > 0 and (tokens[begin - 1].kind, tokens[begin].kind) == (r"\{", "begin"):
            tokens[begin - 1 : begin + 1] = [tokens[begin - 1].but("begin", "cases")]

    def is_needless_group(self) -> bool:
        """Drop the braces of `{}` and of `{=}`, which only adjust spacing."""
        kinds = [token.kind for token in self.tokens[-3:]]
        if kinds[-1:] == ["{"] and kinds[-2:-1] not in (["_"], ["^"]):
            self.gap |= self.tokens.pop().gap
            return True
        loose = (*spellings.COMPARISONS, "|", ",", "+", "-", "independent", "dependent", ":=")
        if kinds[-2:-1] == ["{"] and kinds[-1] in loose and kinds[0] not in ("_", "^"):
            self.tokens[-1].gap |= self.tokens.pop(-2).gap
            return True
        return False

    def caption(self, words: str, start: int, command: str) -> None:
        if re.sub(r"\\[a-z]+|[{}\s.]", "", words) in ("d", "D", "dist", "law", "L"):
            message = "equality in distribution is not read; compare probabilities instead"
            raise InputError(message, Place(self.text, start, self.position))
        self.emit("remark", words, start, command)

    def argument(self) -> str:
        start, end, self.position = argument_at(self.text, self.position)
        return self.text[start:end]

    def at(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.position)

    def skip(self, pattern: str) -> bool:
        match = self.at(pattern)
        self.position = match.end() if match else self.position
        return bool(match)
