"""Definitions of names: at the head of a chain, under `where`, or by `let`."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from symcausal.notation.layout.runs import Run
from symcausal.notation.parser.cursor import WITH_ARGUMENTS, Cursor, Defined
from symcausal.notation.parser.meanings.conventions import at_values, outermost
from symcausal.notation.parser.meanings.names import (
    NAMES,
    is_own_value,
    join_underscores,
    loose,
    meaning,
    spelt_out,
    split_word,
)
from symcausal.notation.parser.meanings.phrases import members
from symcausal.notation.parser.meanings.scripts import spelling
from symcausal.notation.parser.operators.averages import is_average
from symcausal.notation.parser.operators.functions import is_function
from symcausal.notation.parser.operators.indicators import is_indicator
from symcausal.notation.parser.symbols.defined import NotYetRead, key_of, only_script, read_head
from symcausal.notation.parser.symbols.regressions import is_moment
from symcausal.notation.source.spellings import ACCENTS, AVERAGES, BRACKETS, EFFECTS
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Definition, Named, Sum, Symbol, Term, Variable
from symcausal.terms.walks import children
from symcausal.terms.worlds import random_variables


class Head(NamedTuple):
    """The left side of a definition, such as `e(X)` or `\\mu_a(x)`."""

    key: str
    name: str
    parameters: tuple[Symbol, ...]
    bare: tuple[Symbol, ...]
    """The parameters that were typed as variables."""
    subscript: Symbol | None
    stem: str
    general: str
    """The key if the subscript turns out to be a parameter."""
    token: Token


Part = tuple[Head, list[Token]]


def head_of(cursor: Cursor, tokens: list[Token], is_announced: bool) -> Head | None:
    """The name that some tokens would define. Unless `is_announced`, it must be a new one."""
    if not tokens or tokens[0].kind not in (*NAMES, *ACCENTS):
        return None
    defined, cursor.defined = cursor.defined, {}
    head = cursor.attempt(tokens, lambda: _read_head(cursor, is_announced))
    cursor.defined = defined
    if head and not is_announced and (head.key in cursor.defined or head.general in cursor.defined):
        return None
    return head


def names_a_score(left: list[Token], right: list[Token]) -> bool:
    """Whether this is `p(x) = P(D = 1 | x)`, in which `p` is no probability of `x`."""
    if [token.text for token in left[:2]] not in (["p", "("], ["f", "("], ["P", "("]) or not right:
        return False
    texts = [token.text for token in takewhile(lambda token: token.kind != ")", right)]
    bar = next((i for i, token in enumerate(right[: len(texts)]) if token.kind == "|"), 0)
    arguments = {token.text for token in left[2:] if token.kind in ("word", "|")} - {"i"}
    is_other = (texts[:1] != [left[0].text] and right[0].text in AVERAGES and "1" in texts) or (
        texts[:1] != [left[0].text] != ["P"] and right[0].text in AVERAGES
    )
    return is_other and bar > 0 and arguments <= set(texts[bar + 1 :]) - set(texts[:bar])


def _read_head(cursor: Cursor, is_announced: bool) -> Head | None:
    join_underscores(cursor)
    first, word = cursor.token, next((t for t in cursor.tokens if t.kind in NAMES), cursor.token)
    is_score = is_announced and word.text == "P" and cursor.peek().kind in ("(", "[")
    if (word.text in ("P", "E") and not is_score) or (
        word.font == "operator" and is_average(cursor)
    ):
        return None
    found = meaning(cursor, word.text)
    is_taken = isinstance(found, Variable) or bool(found and (found.of or loose(cursor, word.text)))
    is_operator = (
        is_average(cursor) or is_function(cursor) or is_indicator(cursor) or is_moment(cursor)
    )
    if not is_announced and (
        is_taken or is_operator or (found is None and _is_product(cursor, word))
    ):
        return None
    stem, scripts = read_head(cursor)
    indices = [spelt_out(spelling(cursor, script)) for script in scripts.lower]
    name = "_".join([stem, *indices])
    parameters: list[Term] = []
    if cursor.token.kind in ("(", "["):
        opener = cursor.advance()
        while not parameters or cursor.accept(",") or cursor.accept("|"):
            parameters += members(cursor.expression())
        cursor.close(opener)
    symbols = [
        cursor.vocabulary.value_of(p.name) if isinstance(p, Variable) and not p.do else p
        for p in parameters
    ]
    checked = tuple(each for each in symbols if isinstance(each, Symbol))
    is_effect = word.text in EFFECTS and len(parameters) > 1 and isinstance(parameters[1], Variable)
    is_models = (
        loose(cursor, name) is not None and not (parameters and not isinstance(found, Variable))
    ) or (
        isinstance(found, Variable)
        and not scripts.upper
        and not (indices and indices[0].isdecimal() and parameters)
    )
    if (
        len(set(checked)) < len(parameters)
        or is_effect
        or (is_score and not all(isinstance(each, Variable) for each in parameters))
        or is_models
        or (is_operator and word.font == "operator")
    ):
        return None
    ending, script = only_script(scripts)
    subscript = loose(cursor, spelt_out(spelling(cursor, script))) if script else None
    return Head(
        key_of(cursor, stem, scripts) + WITH_ARGUMENTS * bool(parameters),
        name,
        checked,
        tuple(each for each, typed in zip(checked, parameters, strict=True) if each is not typed),
        subscript if isinstance(subscript, Symbol) and subscript.of else None,
        stem,
        stem + (ending or "?"),
        first,
    )


def _is_product(cursor: Cursor, word: Token) -> bool:
    """Whether a word is `ZY` or `Y1`, which the model gives a meaning."""
    if word.text in EFFECTS:
        return False
    return cursor.vocabulary.has(word.text.rstrip("01")) or split_word(cursor)


def define(cursor: Cursor, head: Head, body: Term, is_part: bool = False) -> Term:
    """Add a definition, and give the term for its left side."""
    values = {Variable(symbol.of): symbol for symbol in head.bare if symbol.of}
    if is_part:
        # In a named part, as in the formula, a variable such as `age` is its own value.
        own = [v for part in outermost(body) for v in random_variables(part) if not v.do]
        values |= {v: Symbol(v.name, v.name) for v in own if is_own_value(cursor, v.name)}
    fixed = at_values(body, values) if values else body
    free = _free(cursor, fixed, frozenset(head.parameters))
    key, parameters = head.key, head.parameters
    if head.subscript in free and head.subscript is not None:
        key, parameters = head.general, (head.subscript, *parameters)
        free -= {head.subscript}
    name = Symbol(head.name if key == head.key else head.stem)
    is_random = bool(random_variables(fixed))
    definition = Definition(name, parameters, fixed)
    cursor.defined.pop(head.key, None)
    cursor.defined[key] = Defined(definition, frozenset(free), is_random)
    cursor.free_in[definition] = frozenset(free)
    return body if is_random or head.bare else Named(definition, parameters)


def _free(cursor: Cursor, term: Term, bound: frozenset[Symbol]) -> set[Symbol]:
    """As `free_symbols`, but without a new walk of each definition that the term uses."""
    if isinstance(term, Symbol):
        return set() if term in bound else {term}
    inner = bound.union(term.indices) if isinstance(term, Sum) else bound
    free = set(cursor.free_in.get(term.definition, ())) if isinstance(term, Named) else set()
    return free.union(*(_free(cursor, child, inner) for child in children(term)))


def define_set(cursor: Cursor, run: Run) -> bool:
    """Take up `Z = \\{Age, Sex\\}` or `Z = pa(X)`, if that is what the run says."""
    name, *rest = run.tokens
    if name.kind != "word" or not rest[2:] or rest[0].kind not in ("=", ":="):
        return False
    is_list = rest[1].kind in BRACKETS or rest[1].text.lower() == "pa"
    if not is_list or not name.text[0].isupper() or loose(cursor, name.text):
        return False
    symbols = dict(cursor.symbols)
    listed = cursor.attempt(rest[1:], lambda: members(cursor.statement())) or []
    cursor.symbols = symbols
    names = tuple(each.name for each in listed if isinstance(each, Variable) and not each.do)
    if names and len(names) == len(listed):
        cursor.sets[name.text] = names
        return True
    return False


def mark_late_definitions(cursor: Cursor, runs: list[Run]) -> None:
    """An equation for a new name that earlier rows use is read as if `where` stood before it."""
    used: set[str] = set()
    opened: set[str] = set()
    for run in runs:
        tokens = run.tokens
        name = next((token.text for token in tokens[:3] if token.kind in NAMES), "")
        signs = run.signs()
        if name in used and name not in opened and name not in EFFECTS and not run.is_where:
            is_equation = len(signs) == 1 and tokens[signs[0]].kind in ("=", ":=")
            run.is_where = is_equation and bool(head_of(cursor, tokens[: signs[0]], False))
            if run.is_where:
                cursor.note(f"the equation for `{name}` is read as defining it for the rows above")
        used.update(token.text for token in tokens)
        if not run.is_where:
            opened.add(name)
            last = tokens[signs[-1] + 1 :] if signs else []
            if head_of(cursor, last, is_announced=False):
                opened.update(token.text for token in last[:3])


def part_in(cursor: Cursor, run: Run) -> Part | None:
    """The head of `name = body`, and the tokens of the body."""
    tokens, signs = run.tokens, run.signs()
    if not signs or tokens[signs[0]].kind not in ("=", ":="):
        return None
    if signs[0] + 1 in (len(tokens), *signs[1:2]):
        raise cursor.error("this relation has no right side", tokens[signs[0]])
    head = head_of(cursor, tokens[: signs[0]], is_announced=True)
    return (head, tokens[signs[0] + 1 : signs[1] if signs[1:] else None]) if head else None


def read_part(cursor: Cursor, run: Run) -> Part:
    part = part_in(cursor, run)
    if part is None or len(run.signs()) > 1:
        message = "a definition sets a new name equal to one formula, as in `e(X) = P(A=1 | X)`"
        raise cursor.error(message, run.tokens[0], run.tokens[-1])
    return part


def define_parts(cursor: Cursor, parts: Sequence[Part]) -> dict[str, Term]:
    """Read definitions that may use each other in any order, and give the body of each."""
    by_key: dict[str, Part] = {}
    for head, tokens in parts:
        if head.key in by_key:
            raise cursor.error(f"`{head.name}` is defined twice", head.token)
        by_key[head.key] = head, tokens
    cursor.defined.update(dict.fromkeys(by_key))
    bodies: dict[str, Term] = {}
    # A list of parts runs from the top down, as a rule, so the last one needs no other.
    for key in reversed(by_key):
        pending = {} if key in bodies else {key: None}
        while pending:
            head, tokens = by_key[next(reversed(pending))]
            state = cursor.depth, cursor.bound, cursor.integrals, cursor.counters
            try:
                cursor.bound = list(head.parameters)
                body = cursor.within(tokens, cursor.side)
            except NotYetRead as need:
                if need.key in pending:
                    raise cursor.error(
                        f"`{head.name}` is defined in terms of itself", need.token
                    ) from None
                cursor.spend(len(tokens), need.token)
                pending[need.key] = None
                continue
            finally:
                cursor.depth, cursor.bound, cursor.integrals, cursor.counters = state
            define(cursor, head, body, is_part=bool(head.parameters) or head.name != head.stem)
            bodies[pending.popitem()[0]] = body
    return bodies
