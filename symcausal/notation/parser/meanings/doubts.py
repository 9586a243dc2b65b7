"""Spellings that have a second likely meaning where they stand, and are refused there."""

from collections.abc import Iterator, Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import ancestors, is_binary, variable_of
from symcausal.notation.source.tokens import Token
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Average,
    Constant,
    Covariance,
    Expectation,
    Independent,
    Logic,
    Named,
    Probability,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.walks import children, subterms
from symcausal.terms.worlds import random_variables

_ORDERS = ("<", "<=", ">", ">=")


def refuse_doubtful(cursor: Cursor, terms: Sequence[Term]) -> None:
    parts = [part for term in terms for part in subterms(term)]
    free = {symbol for term in terms for symbol in free_symbols(term)}
    for symbol, (first, last) in cursor.marked_capitals.items():
        if symbol in free and not _is_value(symbol, parts):
            typed = cursor.typed(first, last)
            message = (
                f"`{typed}` may be another variable or a value of `{symbol.of}`; add "
                f'`"{typed}"` to the model, or write the value in lower case'
            )
            raise cursor.error(message, first, last)
    for marginal, first, last in cursor.marginals:
        if marginal in parts and _may_be_function(marginal, first, terms, cursor):
            typed, name = cursor.typed(first, last), _subjects(marginal)[0]
            message = (
                f"`{typed}` may be the distribution of `{name}` or some function of it; define it, "
                f"as in `let {typed} = ...`, or write `{first.text}_{name}(...)`"
            )
            raise cursor.error(message, first, last)
    taken = {value for part in parts for _, value in _settings(part)}
    for average in (part for part in parts if isinstance(part, Expectation | Covariance)):
        for use in (each for each in subterms(average) if isinstance(each, Named)):
            for value in use.arguments:
                if isinstance(value, Symbol) and value.of and value in free - taken:
                    message = (
                        f"`{value.name}` may be one value or each unit's own; write `{value.of}` "
                        f"for the unit's own, or condition on `{value.of} = {value.name}`"
                    )
                    token = next((t for t in cursor.uses if t.text == value.name), cursor.token)
                    raise cursor.error(message, token)


def _settings(part: Term) -> Iterator[tuple[str, Term]]:
    if isinstance(part, Variable | Average):
        yield from part.do
    elif isinstance(part, Relation) and isinstance(part.left, Variable):
        yield part.left.name, part.right


def _is_value(symbol: Symbol, parts: list[Term]) -> bool:
    """Whether a capital with a mark is set or, with a prime or a bar, is only ever an event."""
    if any(
        (symbol.of, symbol) in part.do for part in parts if isinstance(part, Variable | Average)
    ):
        return True
    events = sum((symbol.of, symbol) in [*_settings(part)] for part in parts)
    return symbol.name.endswith(("'", "bar")) and events == parts.count(symbol)


def _subjects(chance: Probability) -> list[str]:
    events = (each.left if isinstance(each, Relation) else each for each in chance.events)
    return [name for each in events if (name := variable_of(each))]


def _may_be_function(
    marginal: Probability, letter: Token, terms: Sequence[Term], cursor: Cursor
) -> bool:
    """Whether `f(X)` may be any function, or `P(X)` a propensity score."""
    parts = [part for term in terms for part in subterms(term)]
    names = set(_subjects(marginal))
    chances = [part for part in parts if isinstance(part, Probability) and part != marginal]
    if not names or any(names & set(_subjects(other)) for other in chances):
        return False
    is_bare = all(isinstance(event, Variable) for event in marginal.events)
    numbers = {v.name for term in terms for v in _as_numbers(term)}
    if letter.text == "f":
        is_summed = any(names & {i.of for i in p.indices} for p in parts if isinstance(p, Sum))
        is_averaged = any(isinstance(part, Expectation | Covariance) for part in parts)
        return bool(numbers or is_averaged) and (is_bare or not is_summed)
    vocabulary = cursor.vocabulary
    numbers |= {n for p in parts if isinstance(p, Relation) for n, v in _settings(p) if _is_one(v)}
    causes = {parent for name in vocabulary.variables for parent in vocabulary.parents(name)}
    treated = numbers & set(cursor.treatment or vocabulary.exposures or causes)
    return is_bare and any(names <= ancestors(vocabulary, name) for name in treated)


def _is_one(value: Term) -> bool:
    return value == Constant(1)


def _as_numbers(term: Term) -> Iterator[Variable]:
    """The variables that a term does arithmetic on, or averages."""
    if isinstance(term, Variable):
        yield term
    elif isinstance(term, Expectation):
        yield from _as_numbers(term.body)
    elif isinstance(term, Covariance):
        yield from (*_as_numbers(term.left), *_as_numbers(term.right))
    elif not isinstance(term, Probability | Independent):
        for child in children(term):
            yield from _as_numbers(child)


def is_for_all(cursor: Cursor, statement: Term) -> bool:
    """Whether the primes of an assumption stand for all values, even of a binary variable."""
    primed = [s for s in free_symbols(statement) if s.of and s.name.endswith("'")]
    plain = {s: cursor.vocabulary.value_of(s.of) for s in primed if s.of}
    if not set(plain.values()) <= set(free_symbols(statement)):
        return False
    if isinstance(statement, Relation) and statement.comparison == "=":
        left, right = (substitute(side, plain) for side in (statement.left, statement.right))
        return canonical(left) == canonical(right)
    return isinstance(statement, Independent) or bool(_limited(statement))


def _limited(statement: Term) -> set[Symbol]:
    """The values that a premise such as `x > x'` speaks of."""
    if not isinstance(statement, Logic) or statement.connective != "implies":
        return set()
    premises = [part for part in statement.parts[:-1] if not random_variables(part)]
    premises = [p for p in premises if not any(isinstance(e, Average) for e in subterms(p))]
    return {symbol for premise in premises for symbol in free_symbols(premise)}


def refuse_particular(cursor: Cursor, statement: Term, first: Token, last: Token) -> None:
    """An assumption speaks of all values, so refuse one that seems to mean particular ones."""
    free = [s for s in free_symbols(statement) if s.of and s not in _limited(statement)]
    for order in subterms(statement):
        if isinstance(order, Relation) and order.comparison in _ORDERS:
            set_to = {pair for part in subterms(order) for pair in _settings(part)}
            values = [s for s in free if (s.of, s) in set_to and s in free_symbols(order)]
            for a, b in ((a, b) for i, a in enumerate(values) for b in values[i + 1 :]):
                if a.of == b.of:
                    message = (
                        f"this would hold with `{a.name}` and `{b.name}` swapped too; write "
                        f"numbers, or open it with `{a.name} > {b.name} =>`"
                    )
                    raise cursor.error(message, first, last)
    for symbol in () if cursor.is_quantified else free:
        usual = cursor.vocabulary.value_of(symbol.of or "")
        mark = symbol.name[len(usual.name) :] if symbol.name.startswith(usual.name) else ""
        if mark and (usual not in free or mark.lstrip("_").isdecimal()):
            message = (
                f"`{symbol.name}` may be one value of `{symbol.of}` or every value; write a "
                f"number, or end with `for all {symbol.name}`"
            )
            raise cursor.error(message, first, last)


def refuse_halved(cursor: Cursor, statement: Term, first: Token, last: Token) -> None:
    """An equation in a binary `x` and `x'` may be meant for 1 and 0, or both ways round."""
    if not isinstance(statement, Relation) or statement.comparison != "=":
        return
    if any(isinstance(part, Constant) for part in (statement.left, statement.right)):
        return
    free = free_symbols(statement)
    primed = [s for s in free if s.name.endswith("'") and is_binary(cursor.vocabulary, s.of)]
    if len(primed) == 1 and (plain := Symbol(primed[0].name[:-1], primed[0].of)) in free:
        message = (
            f"`{plain.name}` and `{primed[0].name}` may be 1 and 0, or any values; write numbers, "
            f"or end with `for all {plain.name}, {primed[0].name}`"
        )
        raise cursor.error(message, first, last)
