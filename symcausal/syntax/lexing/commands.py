"""Read TeX's commands. Fonts, sizes and spacing give no tokens of their own."""

import re

from symcausal.errors import InputError, Place
from symcausal.syntax import spellings
from symcausal.syntax.arguments import argument_at
from symcausal.syntax.lexing.scanner import Scanner
from symcausal.syntax.spellings import GREEK, KEYWORDS
from symcausal.syntax.tokens import QUAD, SPACE, WIDE, Token


def read_command(scanner: Scanner, command: str, start: int) -> None:
    name = command[1:]
    if command in spellings.SIZES:
        scanner.size = command.replace(r"\m", "\\") if name in ("mleft", "mright") else command
    elif command in spellings.WIDE_SPACES:
        scanner.gap |= SPACE | WIDE | QUAD
    elif name == "Sigma" and _is_summing(scanner):
        scanner.emit("sum", command, start)
    elif name in GREEK or name == "ell":
        name = scanner.effect_after(name) or ("l" if name == "ell" else name)
        scanner.emit("word", name, start, "letter")
    elif command in spellings.OPERATOR_COMMANDS:
        scanner.emit("word", spellings.OPERATOR_COMMANDS[command], start, "operator")
    elif command in _READERS:
        _READERS[command](scanner, command, start)
    elif command in spellings.KERNS:
        scanner.skip(r"\s*[-+]?\s*[\d.]+\s*[a-z]{2}")
    elif name in ("begin", "end"):
        environment = scanner.argument().strip()
        scanner.emit(name, environment, start)
        if name == "begin":
            scanner.skip(r"\s*\[[^\]]{0,200}\]" if environment == "empheq" else r"\[[tbc]\]")
            if environment in spellings.WITH_COLUMNS:
                scanner.argument()
    else:
        scanner.emit("command", command, start)


def _is_summing(scanner: Scanner) -> bool:
    """Whether a sigma has the index of a sum, unlike the matrix `\\Sigma_{XY}`."""
    if scanner.is_name("Sigma") or scanner.is_name("Σ"):
        return False
    return scanner.skip(r"(?=\s*(\\limits\s*)?_\s*\{?\s*[a-z])")


def _stacked(scanner: Scanner, command: str, start: int) -> None:
    """Words over a relation, or an index under a sum."""
    offset = argument_at(scanner.text, scanner.position)[0]
    words = scanner.argument()
    operator = r"\s*\{?\s*(\\\w+\*?\{|\\)?(sum|Sigma|prod|int|max|min|sup|inf|E)\b"
    if command == r"\underset" and scanner.at(operator):
        for token in scanner.tokens_of(scanner.argument() + "_{" + words + "}"):
            token.start, token.end = offset, scanner.position
            scanner.tokens.append(token)
        return
    scanner.caption(words, start, command)
    if command == r"\xlongequal":
        scanner.emit("=", "=", start)
    else:
        _keep_argument(scanner)


def _strike(scanner: Scanner, command: str, start: int) -> None:
    """A part that is struck out, between marks that `layout.struck` takes away."""
    scanner.emit("strike", command, start)
    value = "{" + scanner.argument() + "}" if command == r"\cancelto" else ""
    for token in scanner.tokens_of(value):
        scanner.emit(token.kind, token.text, start)
    scanner.emit("struck", "", start)
    offset = argument_at(scanner.text, scanner.position)[0]
    for token in scanner.tokens_of(scanner.argument()):
        token.start, token.end = offset + token.start, offset + token.end
        scanner.tokens.append(token)
    scanner.emit("/struck", value, start)


def _remark(scanner: Scanner, command: str, start: int) -> None:
    scanner.skip(r"\*?")
    before = scanner.position
    is_number = "eqno" in command and scanner.skip(r"\s*\([^()\n]*\)")
    words = scanner.text[before : scanner.position] if is_number else scanner.argument()
    is_where = "intertext" in command and words.strip(", :") == "where"
    scanner.emit("where" if is_where else "remark", words, start, command)


def _font(scanner: Scanner, command: str, start: int) -> None:
    scanner.skip(r"\*?")
    font, before = spellings.MATH_FONTS.get(command, "text"), scanner.position
    latex = scanner.argument()
    shown = _shown(latex)
    content = shown if scanner.is_name(shown) else shown.strip()
    is_words = font == "text" or not re.search(r"\\[A-Za-z,;!]|(?<!\\)[_^(,']", latex)
    phrase = content.strip(", :").lower() if font == "text" else ""
    if phrase in spellings.PHRASES and not scanner.is_name(content):
        scanner.emit(spellings.PHRASES[phrase], content, start, font)
    elif phrase and _is_prose(scanner, content, is_spaced=shown != content):
        scanner.emit("text", content, start, font)
    elif content.isalnum() and (font == "text" or content[0].isalpha() or content.isdigit()):
        scanner.word(content, start, font)
    elif scanner.is_name(content) and is_words:
        scanner.emit("text", content, start, font)
    elif content[:2] + content[-2:] == "``''" or content[:1] + content[-1:] in ('""', "“”"):
        quotes = 2 if content[0] == "`" else 1
        scanner.emit("quoted", content[quotes:-quotes], start)
    elif content.strip(", :") in KEYWORDS:
        scanner.word(content.strip(", :"), start, font)
    elif content in ("", ",", "."):
        scanner.gap |= SPACE
    elif (font == "text" and not content.startswith("do(")) or (is_words and "\\" in latex):
        scanner.emit("text", content, start, font)
    else:
        scanner.position = before
        _keep_argument(scanner)


def _is_prose(scanner: Scanner, word: str, is_spaced: bool) -> bool:
    """Whether a single word, set as text, belongs to a sentence."""
    if scanner.is_name(word) or word in KEYWORDS or word in spellings.OPERATOR_WORDS:
        return False
    return word.lower() in spellings.CONNECTIVES or (is_spaced and word[1:].isalpha())


def _clutter(scanner: Scanner, command: str, start: int) -> None:
    dropped, keeps = spellings.CLUTTER[command]
    if command == r"\color" and scanner.last() == "{":
        scanner.tokens[-1].font = "colour"
    scanner.skip(r"\*?(<[-+.,|\d\s]+>)?")
    if command in (r"\color", r"\textcolor", r"\smash", r"\displaybreak", r"\MoveEqLeft"):
        scanner.skip(r"\[\w*\]")
    elif command == r"\bbox":
        scanner.skip(r"\[[^\]\n]{0,200}\]")
    for _ in range(dropped):
        scanner.argument()
    if command == r"\only" and scanner.text.startswith(
        r"\only", argument_at(scanner.text, scanner.position)[2]
    ):
        message = "keep only the one of these overlays that is to be checked"
        raise InputError(message, Place(scanner.text, scanner.position, scanner.position + 1))
    if command in (r"\hspace", r"\phantom", r"\hphantom"):
        scanner.gap |= SPACE | WIDE
    if keeps or (
        command in (r"\onslide", r"\color") and scanner.text.startswith("{", scanner.position)
    ):
        _keep_argument(scanner, captioned=command in spellings.BRACES)


def _keep_argument(scanner: Scanner, captioned: bool = False) -> None:
    """Read on into an argument as if it had no braces, and then pass over its caption."""
    start, end, scanner.position = argument_at(scanner.text, scanner.position)
    is_braced = scanner.position > end
    if captioned and scanner.skip(r"\s*[_^]"):
        caption = scanner.argument()
        if re.match(r"\s*(?:[=<>]|\\[lg]eq?\b)", caption):
            scanner.tokens.append(Token("remark", caption, start, scanner.position, font="brace"))
    if is_braced:
        scanner.jumps[end] = scanner.position
    scanner.position = start


def _shown(latex: str) -> str:
    """What the content of `\\text{...}` shows, less any switch of font within it."""
    if "\\" not in latex and "{" not in latex and "[" not in latex:
        return latex.replace("~", " ")
    from symcausal.syntax.escapes import unescaped

    inner = re.fullmatch(
        r"\s*(?:\\(?:rm|it|sf|tt|bf|normalfont)\b\s*(\w+)|\\text\w\w\{(\w+)\})\s*", latex
    )
    return inner[1] or inner[2] if inner else unescaped(latex)


_READERS = {
    **dict.fromkeys((*spellings.TEXT_FONTS, *spellings.MATH_FONTS), _font),
    **dict.fromkeys(spellings.CLUTTER, _clutter),
    **dict.fromkeys(spellings.STRIKES, _strike),
    **dict.fromkeys((*spellings.STACKED, r"\xlongequal"), _stacked),
    **dict.fromkeys((*spellings.REMARKS, r"\eqno", r"\leqno"), _remark),
}
