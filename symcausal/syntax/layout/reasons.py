r"""What the author's reason for a step says: a quantifier, a condition, or a formula of its own.

>>> from symcausal.syntax.lexing.lexer import tokenize
>>> source = Source(r"\text{since $P(z) = 1$ and} Y \perp X")
>>> [each.typed for each in cited_in(source, tokenize(source.text, source.is_name))]
['P(z) = 1', 'Y \\perp X']
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from symcausal.errors import InputError
from symcausal.syntax.layout.annotations import has_average, is_prose
from symcausal.syntax.lexing.lexer import tokenize
from symcausal.syntax.parser import parse
from symcausal.syntax.source import Source
from symcausal.syntax.spellings import AVERAGES, CLAIMS, ORDERS, RELATIONS
from symcausal.syntax.tokens import CLOSING, Token, outer, signs_in, trimmed
from symcausal.syntax.tree import Node

_NARROWING = re.compile(
    r"(?:for|among\w*|in|on|at|within|given|conditional\w*|when\w*|unless|except|only|holds|under"
    r"|after|before|with|up|approx\w*|provided|assuming|if)\b"
)
_OF_EVERYONE = re.compile(
    r"with probability (?:one|1)|for (?:all|any|every|each)(?: (?:possible |treatment )?"
    r"(?:unit|individual|subject|person|people|one|value|level|treatment)s?(?: of)?)?|for"
)
_SUPPOSING = re.compile(
    r"\b(?:if|provided|assuming|suppos\w+|when\w*|unless|for|given|where"
    r"|in [a-z]+|within|among|after)\b"
)
_BETWEEN_FORMULAS = ("because", "therefore", "forall", "and", "if", "where", "<-", ":", ".")


class CitedFormula(NamedTuple):
    """A formula within a reason."""

    typed: str
    tree: Node | None
    """None if it is only supposed, or may speak only of the units at hand, as `Y = Y_x` does."""


def cited_in(source: Source, reason: list[Token]) -> list[CitedFormula]:
    """The formulas of a reason; failing those, any part of it that looks like a term."""
    words = " ".join(token.text for token in reason).lower()
    is_asserted = not (is_condition(reason) or _SUPPOSING.search(words))
    found = []
    for within, tokens in _mathematics(source, reason):
        for formula in _formulas(within, tokens):
            tree = None
            if is_asserted and (has_average(formula) or signs_in(formula, CLAIMS)):
                with suppress(InputError):
                    tree = parse(within, formula)
            found.append(CitedFormula(within.typed(formula[0], formula[-1]), tree))
    if not found and (ends := _may_be_step(reason)):
        return [CitedFormula(source.typed(*ends), None)]
    return found


def _mathematics(source: Source, reason: list[Token]) -> Iterator[tuple[Source, list[Token]]]:
    """The tokens within each `\\text`, `\\tag` or comment, and the reason's own."""
    for token in reason:
        if token.kind in ("text", "remark"):
            for text in token.text.split("$")[1::2] or [token.text]:
                with suppress(InputError):
                    yield Source(text, source.is_name), tokenize(text, source.is_name)
    yield source, [token for token in reason if token.kind != "remark"]


def _formulas(source: Source, tokens: list[Token]) -> Iterator[list[Token]]:
    """Each run of mathematics between the words that holds a relation or an independence."""
    tokens = _unbracketed(tokens)
    is_listed = not signs_in(tokens, CLAIMS)
    breaks = [
        i
        for i in outer(tokens)
        if (token := tokens[i]).kind in _BETWEEN_FORMULAS
        or (token.kind == "," and is_listed)
        or (token.kind == "word" and len(token.text) > 1 and _is_english(source, token))
        or is_prose(source, token)
    ]
    for start, end in pairwise([-1, *breaks, len(tokens)]):
        if signs_in(formula := _unbracketed(tokens[start + 1 : end]), (*RELATIONS, *CLAIMS)):
            yield formula


def _is_english(source: Source, word: Token) -> bool:
    return word.text.isalpha() and not word.font and is_prose(source, word.but("text", word.text))


def _unbracketed(tokens: list[Token]) -> list[Token]:
    """Tokens without final punctuation, and without a bracket that holds them all."""
    tokens = trimmed(tokens)
    is_held = tokens[1:] and tokens[-1].kind in CLOSING and outer(tokens) == [0]
    return tokens[1:-1] if is_held else tokens


def is_condition(reason: list[Token]) -> bool:
    """Whether a reason limits its step. Other words than `if` and `for` only justify it."""
    reason = _unbracketed(reason) or reason
    opening = reason[0].text.lower().split()[:1]
    if reason[0].kind == "if" or opening in (["if"], ["provided"], ["assuming"]):
        return True
    if opening == ["for"] or reason[0].kind in ("text", "remark", "because"):
        return opening == ["for"] and is_limit(reason)
    return is_limit(reason) and bool(signs_in(reason, ORDERS) or not has_average(reason))


def is_quantifier(reason: list[Token]) -> bool:
    """Whether a reason opens with `for all`."""
    words = reason[0].text.lower().split()
    return reason[0].kind == "forall" or words[:2] in (["for", w] for w in ("all", "any", "every"))


def is_limit(reason: list[Token]) -> bool:
    """Whether a reason limits its step, as `if ...`, `x > 0` and `x = 1` do."""
    kinds = [token.kind for token in _unbracketed(reason) or reason]
    is_limited = kinds[-2:] == ["=", "number"] and "," not in kinds
    return kinds[0] == "if" or is_limited or not set(kinds).isdisjoint(ORDERS)


def narrows(source: Source, reason: list[Token]) -> bool:
    """Whether words say of whom or in what sense a formula is meant, as `on average` does."""
    tokens = [token for token in reason if token.kind != "remark"]
    if any(token.kind in ("!=", "not in") for token in tokens):
        return True
    said = [
        "for all" if token.text in (r"\forall", "∀") else token.text.lower()
        for token in tokens
        if token.kind in ("text", "forall") or (token.kind == "word" and len(token.text) > 1)
        if not source.is_name(token.text)
    ]
    words = " ".join(re.findall(r"[a-z]{2,}|\b1\b", " ".join(said)))
    return bool(_NARROWING.match(words)) and not _OF_EVERYONE.fullmatch(words)


def _may_be_step(reason: list[Token]) -> tuple[Token, Token] | None:
    """The ends of a reason that looks like a step, a term or a condition."""
    tokens = [token for token in reason if token.kind != "remark"]
    goes_on = any(
        words.kind == "text" and (after.kind in ("+", "-", "*") or after.text in AVERAGES)
        for words, after in pairwise(tokens)
    )
    goes_on |= bool(tokens[1:]) and tokens[0].text in AVERAGES
    return (tokens[0], tokens[-1]) if goes_on or signs_in(tokens, (*RELATIONS, "if")) else None


def annotation_of(source: Source, reasons: list[list[Token]]) -> str:
    """The reasons as they were typed, on one line."""
    words = []
    for tokens in reasons:
        words += [token.text for token in tokens if token.kind == "remark"]
        if rest := [token for token in tokens if token.kind != "remark"]:
            words.append(source.text[rest[0].start : rest[-1].end] if rest[1:] else rest[0].text)
    return " ".join(" ".join(words).split())
