"""The subscript of `E`, which names what is averaged, or else intervenes."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.conventions import at_values, outermost
from symcausal.notation.parser.meanings.interventions import (
    as_forced,
    both_forced,
    read_slots,
    variable_of,
)
from symcausal.notation.parser.meanings.phrases import (
    Forced,
    as_variables,
    letters,
    members,
    read_conditions,
)
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import multiply, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import (
    Expectation,
    Intervention,
    Probability,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.worlds import own_values


def averaged_over(cursor: Cursor, expectation: Expectation, first: Token) -> Term:
    """The subscript of `E_Z`, `E_{Z | x}` or `E_{z ~ P(z | x)}` names what is averaged."""
    start = cursor.token
    named = cursor.statement()
    body, given, do = expectation.body, expectation.given, expectation.do
    if cursor.accept("~"):
        start = cursor.token
        if cursor.peek(2).kind == "*":
            # The dot of `z ~ p(. | x)` stands for what is drawn.
            drawn = cursor.tokens[: cursor.position - 1]
            cursor.replace(3, [start, cursor.peek(), *drawn])
        named = cursor.expression() if cursor.peek().kind != "stop" else _any_law(cursor, named)
    if isinstance(named, Probability):
        subjects = [event.left if isinstance(event, Relation) else event for event in named.events]
        variables = [v for each in subjects for v in as_variables(cursor, each, start)]
        more, forced = named.given, named.do
    elif _sets_values(named, body):
        cursor.note(f"the subscript `{cursor.since(start)}` of `E` is read as an intervention")
        cursor.move_to(0)
        return Expectation(
            body,
            given,
            both_forced(cursor, as_forced(cursor, read_slots(cursor), first).do, do, first),
        )
    else:
        variables = [v for each in letters(named) for v in as_variables(cursor, each, start)]
        more, forced = read_conditions(cursor)
    given, do = tuple(dict.fromkeys((*given, *more))), both_forced(cursor, do, forced, first)
    return _over(cursor, variables, body, given, do)


def _any_law(cursor: Cursor, named: Term) -> Term:
    law = cursor.advance()
    if law.text not in ("P", "p", variable_of(named)) and law.font != "set":
        raise cursor.error("expected a distribution, such as `P(z)`", cursor.previous())
    return named


def _sets_values(named: Term, body: Term) -> bool:
    """Whether the subscript is that of `E_x[Y]`: values that the body does not use."""
    parts, free = members(named), free_symbols(body)
    return all(isinstance(part, Relation | Forced) for part in parts) or (
        all(isinstance(part, Symbol) and part not in free for part in parts)
        and not any(variable_of(part) in _own_names(body) for part in parts)
    )


def _own_names(body: Term) -> set[str]:
    return {
        variable.name
        for part in outermost(body)
        for variable in ([part] if isinstance(part, Variable) else own_values(part))
    }


def _over(
    cursor: Cursor, variables: list[Variable], body: Term, given: Terms, do: Intervention
) -> Term:
    value_of = cursor.vocabulary.value_of
    parts = list(outermost(body))
    if any(isinstance(part, Variable) and part not in variables for part in parts):
        return Expectation(body, given, do)
    # What the subscript does not name is not averaged: `E_Z[E[Y | X, Z]]` is a function of `X`.
    others = [
        variable
        for part in parts
        if not isinstance(part, Variable)
        for variable in own_values(part)
        if variable not in variables and variable not in given
    ]
    indices = {variable: value_of(variable.name) for variable in variables}
    if not others and (_own_names(body) or not set(indices.values()) & set(free_symbols(body))):
        return Expectation(body, given, do)
    weight = Probability(tuple(takes(v, index) for v, index in indices.items()), given, do)
    return Sum(tuple(indices.values()), multiply((at_values(body, indices), weight)))
