"""Text to tokens. Fonts, sizes, spacing and other clutter end here."""

import re
from collections.abc import Callable
from contextlib import suppress

from symcausal.errors import InputError, Place, TooLarge
from symcausal.notation.source import spellings
from symcausal.notation.source.spellings import GREEK, KEYWORDS, SIGNS
from symcausal.notation.source.tokens import (
    LINE,
    MAX_CHARACTERS,
    QUAD,
    SPACE,
    WIDE,
    Token,
    argument_at,
)

_SMALL = "²³¹\u2070-\u209c\u02b0-\u02b8\u02e1-\u02e3\u1d2c-\u1d6a\u1d9c-\u1dbf\u2c7c"


_LETTER = rf"(?![{_SMALL}ˆ])[^\W_]"


_TOKEN = re.compile(
    rf"([\s\u200b\ufeff\u2061-\u2063]*)(?:(\d+\.\d+(?:[eE][-+]?\d+)?|\d+(?:[eE][-+]?\d+)?|(?<![\w)\]}}])\.\d+)"
    rf"|({_LETTER}(?:{_LETTER}|\.(?=\w)|[\u0300-\u036f])*)"
    r"|(\\[A-Za-z]+|\\.|_\|\|?_|==?>|(?<!\^)\*\*|[<>=!:]=|=:|->|&(?:amp|lt|gt);|\$\$|.)|\Z)",
    re.DOTALL,
)


_QUOTES = {
    '"': r'(?:[^"\\\n]|\\.)*+"',
    "`": r"(?:[^`\n]|``)*+`",
    "“": r"[^”\n]*”",
    "‘": r"[^’\n]*’",
    "'": r"[^'\n]*'",
}


"""For each opening quotation mark, the pattern of the rest."""
_BEFORE_LABEL = ("=", "!=", ",", "(", "[", "versus")

_ASIDE = re.compile(r"(?://|--+|<-+) +([A-Za-z]{2,}+)(?![(\[_])")
_EFFECT_LETTERS = frozenset(("tau", "delta", "Delta", "theta", "psi", *"τδΔθψ"))
_LABEL = re.compile(
    r"[_^](?:\{(?:\\\w+\{([A-Z]+)\}|(?:\\rm )?([A-Z]+))\}|(?:\\\w+\{([A-Z]+)\}|([A-Z]+)))"
)
_BAR_BEFORE_DO = re.compile(r"\\\|\s*(?:\\\w+\{)?do\b")
_IN_TWO_FONTS = ("Var", "Cov", "Corr", "Pr")
_EVENT_NEXT = r"(?=\s*[~¬]?\w)"
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde"}


def tokenize(text: str, is_name: Callable[[str], bool]) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _Lexer(text, is_name).run()


def _shown(latex: str) -> str:
    """What the content of `\\text{...}` shows, less any switch of font within it."""
    if "\\" not in latex and "{" not in latex and "[" not in latex:
        return latex.replace("~", " ")
    from symcausal.notation.printing.names import unescaped

    inner = re.fullmatch(
        r"\s*(?:\\(?:rm|it|sf|tt|bf|normalfont)\b\s*(\w+)|\\text\w\w\{(\w+)\})\s*", latex
    )
    return inner[1] or inner[2] if inner else unescaped(latex)


class _Lexer:
    def __init__(self, text: str, is_name: Callable[[str], bool]) -> None:
        self.text = text
        self.is_name = is_name
        self.is_plain = "\\" not in text
        self.is_bar_escaped = r"\|" in text and bool(_BAR_BEFORE_DO.search(text))
        """Markdown escapes its bars. Elsewhere `p(y \\| x)` may be Lauritzen's intervention."""
        self.tokens: list[Token] = []
        self.position = 0
        self.gap = 0
        self.size = ""
        self.jumps: dict[int, int] = {}
        """From the closing brace of each command that only decorates, to where the text goes on."""

    def run(self) -> list[Token]:
        while match := _TOKEN.match(self.text, self.position):
            space, number, word, sign = match.groups()
            start, self.position = match.end(1), match.end()
            if space:
                self.gap |= SPACE | (LINE if "\n" in space else WIDE if len(space) > 1 else 0)
            if word:
                self.word(word, start)
            elif number:
                self.number(number, start)
            elif sign:
                self.sign(sign, start)
            else:
                break
        return self.tokens

    def emit(self, kind: str, text: str, start: int, font: str = "") -> None:
        self.tokens.append(Token(kind, text, start, self.position, self.gap, font or self.size))
        self.gap, self.size = 0, ""

    def last(self) -> str:
        return self.tokens[-1].kind if self.tokens else ""

    def number(self, number: str, start: int) -> None:
        if not number.isascii():
            from unicodedata import normalize

            number = normalize("NFKC", number)
        self.emit("number", number, start)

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
        if self.last() == "word" and not self.gap and self.tokens[-1].text + word in _IN_TWO_FONTS:
            before = self.tokens.pop()
            word, start, self.gap = before.text + word, before.start, before.gap
        if word == "given" and not self.is_name(word) and self.awaits_bar():
            self.emit("|", word, start)
        elif word in KEYWORDS and self.is_keyword(word, font):
            self.emit(KEYWORDS[word], word, start, font)
            self.skip(r" +of\b" if word == "independent" else "")
        else:
            is_number = word.isdecimal() and not (
                font in ("upright", "text") and self.is_name(word)
            )
            self.emit("number" if is_number else "word", word, start, font)

    def awaits_bar(self) -> bool:
        """Whether a bracket or an independence is open, so that `given` opens no reason."""
        kinds = [token.kind for token in self.tokens[-20:]]
        return "independent" in kinds or sum(map(kinds.count, "([")) > sum(map(kinds.count, ")]"))

    def effect_after(self, letter: str) -> str | None:
        """`\\tau_{ATT}` is `ATT`."""
        if letter not in _EFFECT_LETTERS or not (match := _LABEL.match(self.text, self.position)):
            return None
        name = next(filter(None, match.groups()))
        if (
            name not in spellings.EFFECTS
            or self.is_name(letter)
            or self.is_name(f"{letter}_{name}")
        ):
            return None
        self.position = match.end()
        return name

    def is_keyword(self, word: str, font: str) -> bool:
        """The model's names win, as `in_school` and `sum` may be; but `sum_z` is always a sum."""
        rest = re.compile(r"(_[^\W_]*){0,20}").match(self.text, self.position)
        pieces = rest[0].split("_")[1:] if rest and not font else []
        if any(self.is_name("_".join([word, *pieces[: i + 1]])) for i in range(len(pieces))):
            return False
        return not self.is_name(word) or (word == "sum" and bool(pieces))

    def sign(self, sign: str, start: int) -> None:
        if start in self.jumps:
            self.position = self.jumps[start]
        elif sign == "`" and self.skip(r"``+(\{?(math|latex|tex|text)\}?)?[ \t\r]*(?=\n|\Z)"):
            pass  # a fence of Markdown
        elif sign in _QUOTES and (sign != "'" or self.last() in _BEFORE_LABEL):
            self.quoted(sign, start)
        elif sign in "&~!/-<" and self.is_plain and self.typed_logic(sign, start):
            pass
        elif sign == r"\|" and self.is_bar_escaped:
            self.emit("|", sign, start)
        elif sign in SIGNS:
            self.listed(SIGNS[sign], sign, start)
        elif sign in spellings.SPACES:
            self.gap |= SPACE
        elif sign == "ˆ":
            self.loose_hat(start)
        elif sign in "%#":
            self.comment(sign, start)
        elif sign[0] == "\\":
            self.command(sign, start)
        else:
            self.pasted(sign, start)

    def typed_logic(self, sign: str, start: int) -> bool:
        """Outside LaTeX, `A & ~B` joins events, and `//`, `--` or `<-` opens a comment."""
        if self.gap and (aside := _ASIDE.match(self.text, start)) and not self.is_name(aside[1]):
            self.comment("#", start + 1)
        elif sign == "&" and self.last() in ("word", "number", "'") and self.skip(_EVENT_NEXT):
            self.emit("and", sign, start)
        elif sign in "~!" and self.last() in ("(", "|", ",", "and", "or") and self.skip(r"(?=\w)"):
            self.emit("not", sign, start)
        else:
            return False
        return True

    def listed(self, kind: str, sign: str, start: int) -> None:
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
        elif last == "slash" and kind in ("=", "in", "independent"):
            negated = {"=": "!=", "in": "not in", "independent": "dependent"}[kind]
            self.tokens[-1] = self.tokens[-1].but(negated, sign)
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

    def loose_hat(self, start: int) -> None:
        """A PDF gives the hat of `x` apart from it, on either side; or else it is a caret."""
        if self.last() in ("|", ",", "("):
            self.emit("hat", "ˆ", start)
        elif self.last() == "word" and self.skip(r"(?=\s*[,)\]])"):
            self.tokens.insert(-1, self.tokens[-1].but("hat", "ˆ"))
        else:
            self.emit("^", "^", start)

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

    def quoted(self, quote: str, start: int) -> None:
        """A name in backticks, where a backtick is doubled; or a label, with JSON's escapes."""
        is_tex = quote == "`" and self.skip(r"`[^`\n]*?''")
        if not is_tex and not self.skip(_QUOTES[quote]):
            place = Place(self.text, start, start + 1)
            raise InputError("this quotation mark is never closed", place)
        content = self.text[start + 1 + is_tex : self.position - 1 - is_tex]
        if quote == "`" and not is_tex:
            self.emit("name", content.replace("``", "`"), start)
            return
        if quote == '"' and "\\" in content:
            import json

            with suppress(ValueError):
                content = json.loads(f'"{content}"')
        self.emit("quoted", content, start)

    def comment(self, sign: str, start: int) -> None:
        if sign == "%" and self.last() == "number" and not self.gap and self.is_plain:
            message = "`%` starts a comment; write a decimal, or put a name in backticks"
            raise InputError(message, Place(self.text, start, start + 1))
        self.skip(r"[^\n]*")
        if sign == "#":
            self.emit("remark", self.text[start + 1 : self.position].strip(), start)

    def pasted(self, sign: str, start: int) -> None:
        """Small raised or lowered characters, as a PDF gives them, and whatever else is left."""
        from unicodedata import decomposition, normalize

        kind = {"<sub>": "_", "<super>": "^"}.get(style := decomposition(sign).partition(" ")[0])
        if sign in "″‴":
            for _ in normalize("NFKC", sign):
                self.emit("'", sign, start)
        elif sign == "\u0338" and self.last() in ("=", "independent"):
            negated = "!=" if self.last() == "=" else "dependent"
            self.tokens[-1] = self.tokens[-1].but(negated, sign)
        elif kind is None and (plain := normalize("NFKC", sign)) in SIGNS:
            self.listed(SIGNS[plain], plain, start)
        elif kind is None:
            self.emit("command", sign, start)
        else:
            while self.text[self.position :][:1] and decomposition(
                self.text[self.position]
            ).startswith(style):
                self.position += 1
            self.emit(kind, kind, start)
            self.emit("{", "{", start)
            for token in tokenize(
                normalize("NFKC", self.text[start : self.position]), self.is_name
            ):
                self.emit(token.kind, token.text, start)
            self.emit("}", "}", start)

    def command(self, command: str, start: int) -> None:
        name = command[1:]
        if command in spellings.SIZES:
            self.size = command.replace(r"\m", "\\") if name in ("mleft", "mright") else command
        elif command in spellings.WIDE_SPACES:
            self.gap |= SPACE | WIDE | QUAD
        elif name == "Sigma" and self.is_summing():
            self.emit("sum", command, start)
        elif name in GREEK or name == "ell":
            name = self.effect_after(name) or ("l" if name == "ell" else name)
            self.emit("word", name, start, "letter")
        elif command in spellings.OPERATOR_COMMANDS:
            self.emit("word", spellings.OPERATOR_COMMANDS[command], start, "operator")
        elif command in spellings.TEXT_FONTS or command in spellings.MATH_FONTS:
            self.font(command, start)
        elif command in spellings.CLUTTER:
            self.clutter(command)
        elif command in spellings.KERNS:
            self.skip(r"\s*[-+]?\s*[\d.]+\s*[a-z]{2}")
        elif command in spellings.STACKED or name == "xlongequal":
            self.stacked(command, start)
        elif command in spellings.REMARKS or name in ("eqno", "leqno"):
            self.remark(command, start)
        elif name in ("begin", "end"):
            environment = self.argument().strip()
            self.emit(name, environment, start)
            if name == "begin":
                self.skip(r"\s*\[[^\]]{0,200}\]" if environment == "empheq" else r"\[[tbc]\]")
                if environment in spellings.WITH_COLUMNS:
                    self.argument()
        else:
            self.emit("command", command, start)

    def is_summing(self) -> bool:
        """Whether a sigma has the index of a sum, unlike the matrix `\\Sigma_{XY}`."""
        if self.is_name("Sigma") or self.is_name("Σ"):
            return False
        return self.skip(r"(?=\s*(\\limits\s*)?_\s*\{?\s*[a-z])")

    def stacked(self, command: str, start: int) -> None:
        """Words over a relation, or an index under a sum."""
        offset = argument_at(self.text, self.position)[0]
        words = self.argument()
        operator = r"\s*\{?\s*(\\\w+\*?\{|\\)?(sum|Sigma|prod|int|max|min|sup|inf|E)\b"
        if command == r"\underset" and re.compile(operator).match(self.text, self.position):
            pieces = self.argument(), "_{" + words + "}"
            for token in tokenize("".join(pieces), self.is_name):
                token.start, token.end = offset, self.position
                self.tokens.append(token)
            return
        self.caption(words, start, command)
        if command == r"\xlongequal":
            self.emit("=", "=", start)
        else:
            self.keep_argument()

    def caption(self, words: str, start: int, command: str) -> None:
        if re.sub(r"\\[a-z]+|[{}\s.]", "", words) in ("d", "D", "dist", "law", "L"):
            message = "equality in distribution is not read; compare probabilities instead"
            raise InputError(message, Place(self.text, start, self.position))
        self.emit("remark", words, start, command)

    def remark(self, command: str, start: int) -> None:
        self.skip(r"\*?")
        before = self.position
        is_number = "eqno" in command and self.skip(r"\s*\([^()\n]*\)")
        words = self.text[before : self.position] if is_number else self.argument()
        is_where = "intertext" in command and words.strip(", :") == "where"
        self.emit("where" if is_where else "remark", words, start, command)

    def font(self, command: str, start: int) -> None:
        self.skip(r"\*?")
        font, before = spellings.MATH_FONTS.get(command, "text"), self.position
        latex = self.argument()
        shown = _shown(latex)
        content = shown if self.is_name(shown) else shown.strip()
        is_words = font == "text" or not re.search(r"\\[A-Za-z,;!]|(?<!\\)[_^(,']", latex)
        phrase = content.strip(", :").lower() if font == "text" else ""
        if phrase in spellings.PHRASES and not self.is_name(content):
            self.emit(spellings.PHRASES[phrase], content, start, font)
        elif phrase and self.is_prose(content, is_spaced=shown != content):
            self.emit("text", content, start, font)
        elif content.isalnum() and (font == "text" or content[0].isalpha() or content.isdigit()):
            self.word(content, start, font)
        elif self.is_name(content) and is_words:
            self.emit("text", content, start, font)
        elif content[:2] + content[-2:] == "``''" or content[:1] + content[-1:] in ('""', "“”"):
            quotes = 2 if content[0] == "`" else 1
            self.emit("quoted", content[quotes:-quotes], start)
        elif content.strip(", :") in KEYWORDS:
            self.word(content.strip(", :"), start, font)
        elif content in ("", ",", "."):
            self.gap |= SPACE
        elif (font == "text" and not content.startswith("do(")) or (is_words and "\\" in latex):
            self.emit("text", content, start, font)
        else:
            self.position = before
            self.keep_argument()

    def is_prose(self, word: str, is_spaced: bool) -> bool:
        """Whether a single word, set as text, belongs to a sentence."""
        if self.is_name(word) or word in KEYWORDS or word in spellings.OPERATOR_WORDS:
            return False
        return word.lower() in spellings.CONNECTIVES or (is_spaced and word[1:].isalpha())

    def clutter(self, command: str) -> None:
        dropped, keeps = spellings.CLUTTER[command]
        self.skip(r"\*?(<[-+.,|\d\s]+>)?")
        if command in (r"\color", r"\textcolor", r"\smash", r"\displaybreak", r"\MoveEqLeft"):
            self.skip(r"\[\w*\]")
        elif command == r"\bbox":
            self.skip(r"\[[^\]\n]{0,200}\]")
        for _ in range(dropped):
            self.argument()
        if command == r"\only" and self.text.startswith(
            r"\only", argument_at(self.text, self.position)[2]
        ):
            message = "keep only the one of these overlays that is to be checked"
            raise InputError(message, Place(self.text, self.position, self.position + 1))
        if command in (r"\hspace", r"\phantom", r"\hphantom"):
            self.gap |= SPACE | WIDE
        if keeps or (command == r"\onslide" and self.text.startswith("{", self.position)):
            self.keep_argument(captioned=command in spellings.BRACES)

    def keep_argument(self, captioned: bool = False) -> None:
        """Read on into an argument as if it had no braces, and then pass over its caption."""
        start, end, self.position = argument_at(self.text, self.position)
        is_braced = self.position > end
        if captioned and self.skip(r"\s*[_^]"):
            self.argument()
        if is_braced:
            self.jumps[end] = self.position
        self.position = start

    def argument(self) -> str:
        start, end, self.position = argument_at(self.text, self.position)
        return self.text[start:end]

    def skip(self, pattern: str) -> bool:
        match = re.compile(pattern).match(self.text, self.position)
        self.position = match.end() if match else self.position
        return bool(match)
