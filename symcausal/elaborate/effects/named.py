"""Read `NDE(X, Y, M | z)`, and response types such as `complier`."""

from symcausal.elaborate.effects.formulas import contrast, meaning_of, worlds_of
from symcausal.elaborate.effects.roles import (
    Role,
    check_roles,
    completed,
    implied_roles,
    instrument,
    read_roles,
)
from symcausal.elaborate.meanings.context import Context, Factors
from symcausal.elaborate.meanings.events import read_conditions
from symcausal.elaborate.meanings.interventions import read_slots
from symcausal.elaborate.meanings.scripts import skip_unit
from symcausal.syntax.spellings import COMPLIANCE, EFFECTS, RESPONSE_TYPES, RESPONSES
from symcausal.syntax.tree import Atom, around_bar, entries_of, lone_token, lone_word
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import (
    Expectation,
    Indicator,
    Logic,
    Probability,
    Term,
    Variable,
)


def read_effect(c: Context, head: Atom, rest: Factors) -> Term | None:
    if c.vocabulary.has(head.text):
        return None
    name = EFFECTS[head.text]
    change = _read_change(c, head) if head.lower else None
    bracket = rest.bracket()
    is_applied = bracket and lone_word(bracket.parts[0]) != "u"
    entries, conditions = around_bar(rest.take_bracket().parts[0]) if is_applied else ((), ())
    roles = read_roles(c, entries)
    given, do = read_conditions(c, conditions)
    head = head._replace(end=rest.since(head).end)
    if not roles[1:]:
        roles, stratum = completed(c, head, roles[0] if roles else [], change)
        given += stratum
        c.found.has_bare_variables |= bool(stratum)
    elif change:
        raise c.error("the contrast is given twice", head)
    check_roles(c, name, roles, head)
    body, evidence = meaning_of(c, name, roles, head)
    term: Term
    if skip_unit(c, rest) or name == "ITE":
        if given or do:
            raise c.error("an effect on one unit takes no evidence", head)
        term = Indicator(body) if isinstance(body, tuple) else body
    elif isinstance(body, tuple):
        term = Probability(body, (*evidence, *given), do)
    else:
        term = Expectation(body, (*evidence, *given), do)
    c.found.effect = "TE" if name == "ITE" else name, term
    return term


def _read_change(c: Context, head: Atom) -> Role:
    """Pearl's `TE_{x,x'}` is the effect of a change from `x` to `x'`."""
    slots = [s for script in head.lower if not lone_token(script) for s in read_slots(c, script)]
    names = {name for name, _ in slots}
    if len(slots) != 2 or len(names) != 1:
        message = f"write a contrast among the arguments, as in `{head.text}(X=1 vs 0, Y)`"
        raise c.error(message, head)
    c.note(f"`{c.typed(head)}` is read as a change from its first value to its second")
    return Role(names.pop() or "", (slots[1][1], slots[0][1]))


def read_response_type(c: Context, head: Atom, rest: Factors) -> Term | None:
    """`benefit`, `complier` and the like, as an event."""
    if c.names.exact(head.text):
        return None
    word = RESPONSES[head.text]
    if rest.bracket("("):
        roles = read_roles(c, entries_of(rest.take_bracket().parts[0]))
    elif word in COMPLIANCE:
        treated = implied_roles(c, head)[0]
        roles = [instrument(c, treated[0].name, head), treated]
    else:
        roles = implied_roles(c, head)
    check_roles(c, "PNS", roles, head)
    (outcome,) = roles[1]
    good, bad = contrast(c, outcome, head)
    worlds = zip(worlds_of(c, roles[0], head), (RESPONSE_TYPES | COMPLIANCE)[word], strict=True)
    return Logic(
        "and", tuple(takes(Variable(outcome.name, do), good if up else bad) for do, up in worlds)
    )
