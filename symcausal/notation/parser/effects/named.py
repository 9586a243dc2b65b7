"""Read `NDE(X, Y, M | z)`, and response types such as `complier`."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.effects.formulas import contrast, meaning_of, worlds_of
from symcausal.notation.parser.effects.roles import (
    Role,
    check_roles,
    completed,
    implied_roles,
    instrument,
    read_roles,
)
from symcausal.notation.parser.meanings.interventions import read_slots
from symcausal.notation.parser.meanings.phrases import read_conditions
from symcausal.notation.parser.meanings.scripts import read_script, skip_unit
from symcausal.notation.source.spellings import BRACKETS, COMPLIANCE, EFFECTS, RESPONSE_TYPES
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import (
    Expectation,
    Indicator,
    Intervention,
    Logic,
    Probability,
    Term,
    Terms,
    Variable,
)


def read_effect(cursor: Cursor) -> Term:
    first = cursor.advance()
    name = EFFECTS[first.text]
    given: Terms = ()
    do: Intervention = ()
    change = _read_change(cursor, first) if cursor.accept("_") else None
    roles: list[list[Role]] = []
    if cursor.token.kind in BRACKETS and not _at_unit(cursor):
        opener = cursor.advance()
        roles = read_roles(cursor)
        given, do = read_conditions(cursor)
        cursor.close(opener)
    if not roles[1:]:
        roles, stratum = completed(cursor, first, roles[0] if roles else [], change)
        given += stratum
        cursor.has_bare_variables |= bool(stratum)
    elif change:
        raise cursor.error("the contrast is given twice", first, cursor.previous())
    check_roles(cursor, name, roles, first)
    body, evidence = meaning_of(cursor, name, roles, first)
    term: Term
    if skip_unit(cursor) or name == "ITE":
        if given or do:
            raise cursor.error("an effect on one unit takes no evidence", first, cursor.previous())
        term = Indicator(body) if isinstance(body, tuple) else body
    elif isinstance(body, tuple):
        term = Probability(body, (*evidence, *given), do)
    else:
        term = Expectation(body, (*evidence, *given), do)
    cursor.effect = "TE" if name == "ITE" else name, term
    return term


def _read_change(cursor: Cursor, first: Token) -> Role:
    """Pearl's `TE_{x,x'}` is the effect of a change from `x` to `x'`."""
    script = read_script(cursor, lower=True)
    slots = cursor.within(script, lambda: read_slots(cursor)) if script[1:] else []
    names = {name for name, _ in slots}
    if len(slots) != 2 or len(names) != 1:
        message = f"write a contrast among the arguments, as in `{first.text}(X=1 vs 0, Y)`"
        raise cursor.error(message, first, cursor.previous())
    cursor.note(f"`{cursor.since(first)}` is read as a change from its first value to its second")
    return Role(names.pop() or "", (slots[1][1], slots[0][1]))


def _at_unit(cursor: Cursor) -> bool:
    return cursor.peek().text == "u" and cursor.peek(2).kind == ")"


def read_response_type(cursor: Cursor, word: str) -> Term:
    """`benefit`, `complier` and the like, as an event."""
    first = cursor.advance()
    if cursor.token.kind == "-" and cursor.peek().text.startswith("taker"):
        cursor.move_to(cursor.position + 2)
    if cursor.token.kind == "(":
        opener = cursor.advance()
        roles = read_roles(cursor)
        cursor.close(opener)
    elif word in COMPLIANCE:
        treated = implied_roles(cursor, first)[0]
        roles = [instrument(cursor, treated[0].name, first), treated]
    else:
        roles = implied_roles(cursor, first)
    check_roles(cursor, "PNS", roles, first)
    (outcome,) = roles[1]
    good, bad = contrast(cursor, outcome, first)
    worlds = zip(
        worlds_of(cursor, roles[0], first), (RESPONSE_TYPES | COMPLIANCE)[word], strict=True
    )
    return Logic(
        "and", tuple(takes(Variable(outcome.name, do), good if up else bad) for do, up in worlds)
    )
