"""Read a hand derivation into steps, each with its place in the text as it was typed."""

from bisect import bisect_right
from copy import copy
from itertools import pairwise
from typing import NamedTuple, cast

from symcausal.errors import InputError, Place
from symcausal.notation.layout.balance import Repair, bracket_repairs, is_sensible
from symcausal.notation.layout.definitions import (
    Head,
    define,
    define_parts,
    define_set,
    head_of,
    mark_late_definitions,
    names_a_score,
    part_in,
    read_part,
)
from symcausal.notation.layout.restated import usual_meaning
from symcausal.notation.layout.rows import CLAIMS, SIGNS, has_sign
from symcausal.notation.layout.runs import (
    Run,
    is_limit,
    is_quantifier,
    joined,
    read_runs,
    with_premise_first,
)
from symcausal.notation.layout.stretches import Stretch, read_stretches
from symcausal.notation.parser.cursor import Cursor, Defined
from symcausal.notation.parser.meanings.conventions import settle, settle_assumption
from symcausal.notation.parser.meanings.names import spelt_out
from symcausal.notation.parser.meanings.phrases import as_statement
from symcausal.notation.reading import Reading, parser_for
from symcausal.notation.source.spellings import AVERAGES, GREEK
from symcausal.notation.source.tokens import Token, outer
from symcausal.syntax.macros import Macro
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Comparison, Definition, Logic, Relation, Symbol, Term, Terms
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
    densities: tuple[str, ...] = ()
    """The variables with no declared values that the chain integrates over or has a density of."""
    condition: str = ""
    """A condition that stands beside the step, and is not assumed."""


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
        self.sets: dict[str, tuple[str, ...]] = {}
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
    cursor = _parser(text, vocabulary, treatment, scope)
    stretches = read_stretches(cursor, span or (0, len(text)), scope.macros)
    if repairs := list(bracket_repairs(stretches)):
        stretches = _only_reading(cursor, scope, stretches, repairs)
    chains = _read_all(cursor, stretches, scope)
    if not chains:
        start, end = span or (0, len(text))
        message = "there is no step to check; write a chain such as `P(y | do(x)) = P(y | x)`"
        raise InputError(message, Place(text, start, end) if text.strip() else None)
    return chains


def _only_reading(
    cursor: Cursor, scope: Scope, typed: list[Stretch], repairs: list[Repair]
) -> list[Stretch]:
    """The text with its brackets balanced, if all ways to do that which make sense agree."""

    def reading(stretches: list[Stretch]) -> list[Term]:
        trial = Scope()
        vars(trial).update({name: copy(value) for name, value in vars(scope).items()})
        parser = _parser(cursor.text, cursor.vocabulary, cursor.treatment, trial)
        fresh = [each._replace(tokens=[*map(copy, each.tokens)]) for each in stretches]
        try:
            return [c.statement for each in _read_all(parser, fresh, trial) for c in each.claims]
        except InputError:
            return []

    if reading(typed):
        return typed
    found: dict[str, Repair] = {}
    for repair in repairs:
        if (claims := reading(repair.stretches)) and all(map(is_sensible, claims)):
            found[repr([*map(canonical, claims)])] = repair
        if len(found) > 1:
            return typed
    for repair in found.values():
        place = cursor.place(repair.token)
        where = f"line {place.line}, column {place.column}"
        cursor.note(f"the brackets do not balance, and are read {repair.words} {where}")
        return repair.stretches
    return typed


def _read_all(cursor: Cursor, stretches: list[Stretch], scope: Scope) -> list[Chain]:
    runs = [run for run in read_runs(cursor, stretches) if not define_set(cursor, run)]
    mark_late_definitions(cursor, runs)
    chains = []
    for group in _with_their_parts(runs):
        parts = {run: found for run in group if run.is_where and (found := part_in(cursor, run))}
        define_parts(cursor, list(parts.values()))
        cursor.symbols = {}
        for run in group:
            if run not in parts or len(run.signs()) > 1:
                cursor.is_quantified = any(is_quantifier(reason) for _, reason in run.reasons)
                chain = _read_chain(cursor, run, scope, is_part=run in parts)
                chains.append(_with_doubts(cursor, run, chain))
                cursor.marked_capitals, cursor.unit_values = {}, {}
                cursor.marginals, cursor.uses = [], []
                cursor.notes, cursor.oriented, cursor.has_propositions = {}, set(), False
    return chains


def _with_doubts(cursor: Cursor, run: Run, chain: Chain) -> Chain:
    densities = tuple(name for name in cursor.densities if name not in cursor.vocabulary.values)
    limits = [
        reason
        for _, reason in run.reasons
        if reason[0].kind == "if" or (is_limit(reason) and reason[0].kind != "remark")
        if reason[0].kind != "text" or reason[0].text.split()[:1] in (["for"], ["if"])
    ]
    condition = cursor.typed(limits[0][0], limits[0][-1]) if limits else ""
    claims = (claim._replace(densities=densities, condition=condition) for claim in chain.claims)
    return chain._replace(claims=tuple(claims))


def read_definition(
    text: str,
    vocabulary: Vocabulary,
    scope: Scope,
    *,
    treatment: Names = (),
    span: Span | None = None,
) -> None:
    """Add `e(X) = P(A=1 | X)` to the scope."""
    cursor = _parser(text, vocabulary, treatment, scope)
    runs = _runs(cursor, scope, span, "definition")
    define_parts(cursor, [read_part(cursor, run) for run in runs if not define_set(cursor, run)])


def read_assumption(
    text: str,
    vocabulary: Vocabulary,
    scope: Scope,
    *,
    treatment: Names = (),
    span: Span | None = None,
) -> Reading:
    """As `read_statement`, with the macros and names of a scope."""
    cursor = _parser(text, vocabulary, treatment, scope)
    runs = _runs(cursor, scope, span, "assumption")
    tokens = joined(cursor, runs)
    term = settle_assumption(cursor, _read_claim(cursor, tokens), tokens[0], tokens[-1])
    return Reading(term, None, tuple(cursor.notes))


def _runs(cursor: Cursor, scope: Scope, span: Span | None, what: str) -> list[Run]:
    span = span or (0, len(cursor.text))
    if runs := read_runs(cursor, read_stretches(cursor, span, scope.macros)):
        return runs
    raise InputError(f"the {what} is empty", Place(cursor.text, *span))


def _parser(text: str, vocabulary: Vocabulary, treatment: Names, scope: Scope) -> Cursor:
    cursor = parser_for(text, vocabulary, treatment)
    cursor.defined, cursor.free_in, cursor.sets = scope.defined, scope.free_in, scope.sets
    cursor.is_chain = True
    return cursor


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
    _note_unchecked(cursor, run)
    if has_sign(turned := with_premise_first(tokens), (*CLAIMS, "or")) or not signs:
        if not signs and not any(token.kind in (*CLAIMS, *SIGNS, "in") for token in tokens):
            cursor.within(tokens, cursor.statement)
            message = "this formula is in no step; join it to another by `=`, `<=` or `>=`"
            raise cursor.error(message, tokens[0], tokens[-1])
        (statement,) = settle(cursor, [_read_claim(cursor, turned)])
        place = cursor.place(tokens[0], tokens[-1])
        parts = (statement,) if signs else _conjuncts(statement)
        reason = _reason(cursor, run.reasons)
        found = tuple(Claim(part, place, _source(place), False, reason) for part in parts)
        return Chain(found, tuple(cursor.notes))
    tokens, interval = _without_interval(tokens, signs)
    earlier: list[Term] = []
    if signs[0] == 0:
        if not scope.sides:
            raise cursor.error("this relation has no left side", tokens[0])
        earlier, cursor.symbols = scope.sides, scope.symbols
    sides = _read_sides(cursor, tokens, signs, earlier)[is_part:]
    scope.sides, scope.symbols = [*earlier[:-1], *(side.term for side in sides)], cursor.symbols
    bounds = (
        [cursor.within(interval, lambda: cursor.within_set(sides[-1].term))] if interval else []
    )
    settled = settle(cursor, [*bounds, *scope.sides])
    terms = settled[-len(sides) :]
    claims, ends = [], [end for end, _ in run.reasons]
    for i, side in enumerate(sides[1:]):
        assert side.sign is not None
        comparison = cast("Comparison", "=" if ":" in side.sign.kind else side.sign.kind)
        place = cursor.place(side.sign, side.last)
        source = _source(place if i else cursor.place(sides[0].first, side.last))
        low = bisect_right(ends, side.start if i else 0)
        high = bisect_right(ends, sides[i + 2].start) if i + 2 < len(sides) else len(ends)
        reason = _reason(cursor, run.reasons[low:high])
        claims.append(
            Claim(Relation(terms[i], comparison, terms[i + 1]), place, source, side.defines, reason)
        )
    if interval:
        place = cursor.place(interval[0], interval[-1])
        claims += [Claim(part, place, _source(place)) for part in _conjuncts(settled[0])]
    cursor.symbols = {}
    return Chain(tuple(claims), tuple(cursor.notes))


def _without_interval(tokens: list[Token], signs: list[int]) -> tuple[list[Token], list[Token]]:
    """Part a chain from the `\\in [L, U]` that may end it."""
    marks = [i for i in outer(tokens) if i > signs[-1] and tokens[i].kind in ("in", "if")]
    if len(marks) == 1 and tokens[marks[0]].kind == "in":
        return tokens[: marks[0]], tokens[marks[0] :]
    return tokens, []


def _conjuncts(statement: Term) -> Terms:
    """`Q \\in [L, U]` is two steps."""
    is_joined = isinstance(statement, Logic) and statement.connective == "and"
    return cast("Logic", statement).parts if is_joined else (statement,)


def _read_sides(
    cursor: Cursor, tokens: list[Token], signs: list[int], earlier: list[Term]
) -> list[_Side]:
    left, opening = tokens[: signs[0]], tokens[signs[0]]
    is_announced = opening.kind == ":=" or names_a_score(left, tokens[signs[0] + 1 :])
    head = head_of(cursor, left, is_announced) if opening.kind in ("=", ":=") else None
    sides = []
    if not head:
        term = cursor.within(left, cursor.side) if left else earlier[-1]
        sides.append(_Side(None, term, tokens[0], tokens[max(signs[0] - 1, 0)], 0))
    for start, end in pairwise([*signs, len(tokens)]):
        sign, right = tokens[start], tokens[start + 1 : end]
        if not right:
            raise cursor.error("this relation has no right side", sign)
        if within := [right[i] for i in outer(right) if right[i].kind in ("in", "not in")]:
            message = "a chain cannot go on with a set; write `<=` and `>=`, or a claim of its own"
            if not has_sign(right, ("if",)):
                raise cursor.error(message, within[0])
        closing = _closing_name(cursor, sign, right, len(sides) * (end == len(tokens)))
        closing = closing if sides else None
        if closing:
            term = define(cursor, closing, sides[-1].term)
        else:
            term = cursor.within(right, lambda: cursor.side(sides[-1].term if sides else None))
        is_first = not sides
        is_claim = sign.kind == "=" and sign.text not in (r"\equiv", "≡")
        if is_first and is_claim and (usual := usual_meaning(cursor, left, right, term)):
            sides.append(_Side(None, usual, tokens[0], left[-1], 0))
            is_first = False
        elif head and is_first:
            sides.append(_Side(None, define(cursor, head, term), tokens[0], left[-1], 0))
            typed = cursor.typed(left[0], left[-1])
            cursor.note(f"`{typed}` is read as a name that the chain defines; that is not checked")
        sides.append(_Side(sign, term, sign, right[-1], start, is_first or bool(closing)))
    return sides


def _closing_name(cursor: Cursor, sign: Token, right: list[Token], sides: int) -> Head | None:
    """The name after `=:`; or a new Greek letter at the end of a chain of several steps."""
    if sign.kind == "=:":
        return head_of(cursor, right, is_announced=True)
    letter = spelt_out(right[0].text)
    if sign.kind != "=" or sides < 2 or letter not in GREEK or letter in cursor.symbols:
        return None
    if head := None if cursor.vocabulary.parameters else head_of(cursor, right, is_announced=False):
        typed = cursor.typed(right[0], right[-1])
        cursor.note(f"`{typed}` is read as a name that the chain defines; that is not checked")
    return head


def _source(place: Place) -> str:
    return place.text[place.start : place.end]


def _note_unchecked(cursor: Cursor, run: Run) -> None:
    """Say so where what is read as a reason might be a step, a term or a condition."""
    for _, reason in run.reasons:
        tokens = [token for token in reason if token.kind != "remark"]
        goes_on = any(
            words.kind == "text" and (after.kind in ("+", "-", "*") or after.text in AVERAGES)
            for words, after in pairwise(tokens)
        )
        goes_on |= bool(tokens[1:]) and tokens[0].text in AVERAGES
        if goes_on or has_sign(tokens, (*SIGNS, "if")):
            typed = cursor.typed(tokens[0], tokens[-1])
            cursor.note(f"`{typed}` is read as a reason: it is neither checked nor assumed")


def _reason(cursor: Cursor, reasons: list[tuple[int, list[Token]]]) -> str:
    words = []
    for _, tokens in reasons:
        words += [token.text for token in tokens if token.kind == "remark"]
        rest = [token for token in tokens if token.kind != "remark"]
        if len(rest) == 1:
            words.append(rest[0].text)
        elif rest:
            words.append(_source(cursor.place(rest[0], rest[-1])))
    return " ".join(" ".join(words).split())
