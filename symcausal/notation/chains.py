"""Read a hand derivation into steps, each with its place in the text as it was typed."""

from itertools import pairwise
from typing import NamedTuple, cast

from symcausal.errors import InputError, Place
from symcausal.notation.macros import Macro
from symcausal.notation.parser.conventions import settle
from symcausal.notation.parser.cursor import Cursor, Defined
from symcausal.notation.parser.definitions import (
    define,
    define_parts,
    head_of,
    part_in,
    read_part,
)
from symcausal.notation.parser.layout import Run, joined, read_runs
from symcausal.notation.parser.phrases import as_statement
from symcausal.notation.parser.rows import CLAIMS, SIGNS, has_sign
from symcausal.notation.parser.sources import read_stretches
from symcausal.notation.parser.tokens import Token
from symcausal.notation.reading import Reading, parser_for
from symcausal.terms.nodes import Comparison, Definition, Relation, Symbol, Term
from symcausal.terms.vocabulary import Names, Vocabulary

Span = tuple[int, int]


class Claim(NamedTuple):
    statement: Term
    """A `Relation` between the two sides of a step; or an independence or an implication."""
    place: Place
    """From the step's relation sign to the end of its right side."""
    source: str
    defines: bool = False
    annotation: str = ""


class Chain(NamedTuple):
    claims: tuple[Claim, ...]
    notes: tuple[str, ...] = ()
    """How anything ambiguous was read."""


class Scope:
    """What one display leaves to those after it: macros, defined names, and an unfinished chain."""

    def __init__(self, macros: dict[str, Macro] | None = None) -> None:
        self.macros = dict(macros or {})
        self.defined: dict[str, Defined | None] = {}
        self.free_in: dict[Definition, frozenset[Symbol]] = {}
        self.sides: list[Term] = []
        self.symbols: dict[str, Symbol] = {}


class _Side(NamedTuple):
    sign: Token | None
    term: Term
    first: Token
    last: Token
    start: int
    """How many tokens of the chain come before its sign."""
    defines: bool = False


def read_chains(
    text: str,
    vocabulary: Vocabulary,
    *,
    treatment: Names = (),
    scope: Scope | None = None,
    span: Span | None = None,
) -> list[Chain]:
    """Every chain and claim in `text`, or in `span` of it."""
    scope = scope or Scope()
    cursor, runs = _runs(text, vocabulary, treatment, scope, span)
    chains = []
    for group in _with_their_parts(runs):
        parts = {run: found for run in group if run.is_where and (found := part_in(cursor, run))}
        define_parts(cursor, list(parts.values()))
        for run in group:
            if run not in parts or len(run.signs()) > 1:
                chains.append(_read_chain(cursor, run, scope, is_part=run in parts))
                cursor.notes = {}
    if not chains:
        start, end = span or (0, len(text))
        message = "there is no step to check; write a chain such as `P(y | do(x)) = P(y | x)`"
        raise InputError(message, Place(text, start, end) if text.strip() else None)
    return chains


def read_definition(
    text: str,
    vocabulary: Vocabulary,
    scope: Scope,
    *,
    treatment: Names = (),
    span: Span | None = None,
) -> None:
    """Add `e(X) = P(A=1 | X)` to the scope."""
    cursor, runs = _runs(text, vocabulary, treatment, scope, span)
    if not runs:
        raise InputError("the definition is empty", Place(text, *(span or (0, len(text)))))
    define_parts(cursor, [read_part(cursor, run) for run in runs])


def read_assumption(
    text: str,
    vocabulary: Vocabulary,
    scope: Scope,
    *,
    treatment: Names = (),
    span: Span | None = None,
) -> Reading:
    """As `read_statement`, with the macros and names of a scope."""
    cursor, runs = _runs(text, vocabulary, treatment, scope, span)
    if not runs:
        raise InputError("the assumption is empty", Place(text, *(span or (0, len(text)))))
    (term,) = settle(cursor, [_read_claim(cursor, joined(cursor, runs))])
    return Reading(term, None, tuple(cursor.notes))


def _runs(
    text: str, vocabulary: Vocabulary, treatment: Names, scope: Scope, span: Span | None
) -> tuple[Cursor, list[Run]]:
    cursor = parser_for(text, vocabulary, treatment)
    cursor.defined, cursor.free_in, cursor.is_chain = scope.defined, scope.free_in, True
    return cursor, read_runs(cursor, read_stretches(cursor, span or (0, len(text)), scope.macros))


def _with_their_parts(runs: list[Run]) -> list[list[Run]]:
    """Groups of chains, each ending with the `where` definitions that follow them."""
    groups = [runs[:1]]
    for before, run in pairwise(runs):
        if before.is_where and not run.is_where:
            groups.append([])
        groups[-1].append(run)
    return groups


def _read_claim(cursor: Cursor, tokens: list[Token]) -> Term:
    return cursor.within(tokens, lambda: as_statement(cursor, cursor.statement(), tokens[0]))


def _read_chain(cursor: Cursor, run: Run, scope: Scope, is_part: bool) -> Chain:
    tokens, signs = run.tokens, run.signs()
    if has_sign(tokens, (*CLAIMS, "or")) or not signs:
        if not signs and not any(token.kind in (*CLAIMS, *SIGNS) for token in tokens):
            cursor.within(tokens, cursor.statement)
            message = "this formula is in no step; join it to another by `=`, `<=` or `>=`"
            raise cursor.error(message, tokens[0], tokens[-1])
        (statement,) = settle(cursor, [_read_claim(cursor, tokens)])
        place = cursor.place(tokens[0], tokens[-1])
        claim = Claim(statement, place, _source(place), False, _reason(cursor, run, 0, None))
        return Chain((claim,), tuple(cursor.notes))
    earlier: list[Term] = []
    if signs[0] == 0:
        if not scope.sides:
            raise cursor.error("this relation has no left side", tokens[0])
        earlier, cursor.symbols = scope.sides, scope.symbols
    sides = _read_sides(cursor, tokens, signs, earlier)[is_part:]
    scope.sides, scope.symbols = [*earlier[:-1], *(side.term for side in sides)], cursor.symbols
    terms = settle(cursor, scope.sides)[-len(sides) :]
    claims = []
    for i, side in enumerate(sides[1:]):
        assert side.sign is not None
        comparison = cast("Comparison", "=" if ":" in side.sign.kind else side.sign.kind)
        place = cursor.place(side.sign, side.last)
        source = _source(place if i else cursor.place(sides[0].first, side.last))
        reason = _reason(
            cursor, run, side.start if i else 0, sides[i + 2].start if sides[i + 2 :] else None
        )
        claims.append(
            Claim(Relation(terms[i], comparison, terms[i + 1]), place, source, side.defines, reason)
        )
    cursor.symbols = {}
    return Chain(tuple(claims), tuple(cursor.notes))


def _read_sides(
    cursor: Cursor, tokens: list[Token], signs: list[int], earlier: list[Term]
) -> list[_Side]:
    left, opening = tokens[: signs[0]], tokens[signs[0]]
    head = head_of(cursor, left, opening.kind == ":=") if opening.kind in ("=", ":=") else None
    sides = []
    if not head:
        term = cursor.within(left, cursor.side) if left else earlier[-1]
        sides.append(_Side(None, term, tokens[0], tokens[max(signs[0] - 1, 0)], 0))
    for start, end in pairwise([*signs, len(tokens)]):
        sign, right = tokens[start], tokens[start + 1 : end]
        if not right:
            raise cursor.error("this relation has no right side", sign)
        closing = head_of(cursor, right, is_announced=True) if sign.kind == "=:" and sides else None
        if closing:
            term = define(cursor, closing, sides[-1].term)
        else:
            term = cursor.within(right, lambda: cursor.side(sides[-1].term if sides else None))
        is_first = not sides
        if head and is_first:
            sides.append(_Side(None, define(cursor, head, term), tokens[0], left[-1], 0))
            cursor.note(
                f"`{cursor.typed(left[0], left[-1])}` is read as a name that the chain defines"
            )
        sides.append(_Side(sign, term, sign, right[-1], start, is_first or bool(closing)))
    return sides


def _source(place: Place) -> str:
    return place.text[place.start : place.end]


def _reason(cursor: Cursor, run: Run, start: int, end: int | None) -> str:
    """The reasons on the rows that end after token `start`, and no later than token `end`."""
    words = []
    for position, tokens in run.reasons:
        if start < position and (end is None or position <= end):
            words += [token.text for token in tokens if token.kind == "remark"]
            rest = [token for token in tokens if token.kind != "remark"]
            if len(rest) == 1:
                words.append(rest[0].text)
            elif rest:
                words.append(_source(cursor.place(rest[0], rest[-1])))
    return " ".join(" ".join(words).split())
