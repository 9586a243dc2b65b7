"""Each named effect in terms of counterfactuals."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.effects.roles import Role
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import ONE, ZERO, subtract, takes
from symcausal.terms.nodes import Constant, Indicator, Intervention, Relation, Term, Terms, Variable


def meaning_of(
    cursor: Cursor, name: str, roles: list[list[Role]], first: Token
) -> tuple[Term | Terms, Terms]:
    """The unit's contrast, or the events of a probability; and the evidence that the name adds."""
    treated, control = worlds_of(cursor, roles[0], first)
    (outcome,) = roles[1]
    third = roles[2] if roles[2:] else []
    if name in ("PN", "PS", "PNS"):
        cursor.oriented.update(role.name for role in (*roles[0], outcome) if not role.values)
        return _causation(cursor, name, outcome, treated, control, first)

    def response(do: Intervention, mediators_as_under: Intervention = ()) -> Term:
        natural = [
            (m.name, Variable(m.name, mediators_as_under)) for m in third if mediators_as_under
        ]
        variable = Variable(outcome.name, (*do, *natural))
        return Indicator((takes(variable, outcome.values[0]),)) if outcome.values else variable

    match name:
        case "CDE":
            value_of = cursor.vocabulary.value_of
            held = tuple((m.name, m.values[0] if m.values else value_of(m.name)) for m in third)
            return subtract(response(treated + held), response(control + held)), ()
        case "NDE":
            return subtract(response(treated, control), response(control)), ()
        case "NIE":
            return subtract(response(control, treated), response(control)), ()
        case "TDE":
            return subtract(response(treated), response(control, treated)), ()
        case "TIE":
            return subtract(response(treated), response(treated, control)), ()
    evidence = _observed(treated) if name == "ETT" else _observed(control) if name == "ETU" else ()
    if name == "LATE":
        arms = zip(worlds_of(cursor, third, first), (treated, control), strict=True)
        evidence = tuple(
            takes(Variable(x, arm), value) for arm, taken in arms for x, value in taken
        )
    return subtract(response(treated), response(control)), evidence


def _causation(
    cursor: Cursor,
    name: str,
    outcome: Role,
    treated: Intervention,
    control: Intervention,
    first: Token,
) -> tuple[Terms, Terms]:
    def occurs(do: Intervention, happens: bool) -> Term:
        variable = Variable(outcome.name, do)
        if len(outcome.values) == 1:
            return Relation(variable, "=" if happens else "!=", outcome.values[0])
        return takes(variable, contrast(cursor, outcome, first)[not happens])

    if name == "PN":
        return (occurs(control, False),), (*_observed(treated), occurs((), True))
    if name == "PS":
        return (occurs(treated, True),), (*_observed(control), occurs((), False))
    return (occurs(treated, True), occurs(control, False)), ()


def worlds_of(cursor: Cursor, group: list[Role], first: Token) -> tuple[Intervention, Intervention]:
    pairs = {role.name: contrast(cursor, role, first) for role in group}
    return (
        tuple((name, pair[0]) for name, pair in pairs.items()),
        tuple((name, pair[1]) for name, pair in pairs.items()),
    )


def contrast(cursor: Cursor, role: Role, first: Token) -> tuple[Term, Term]:
    """The two values that are compared: by default, 1 against 0."""
    if len(role.values) == 2:
        return role.values[0], role.values[1]
    domain = cursor.vocabulary.values.get(role.name)
    active = role.values[0] if role.values else ONE
    if role.values and domain and len(domain) == 2 and active in [*map(Constant, domain)]:
        return active, next(Constant(value) for value in domain if Constant(value) != active)
    lacks_default = domain and not (0 in domain and (role.values or 1 in domain))
    if (
        lacks_default
        or active == ZERO
        or (isinstance(active, Constant) and isinstance(active.value, str))
    ):
        message = f"say which values of `{role.name}` to compare, as in `{role.name}=a vs b`"
        raise cursor.error(message, first, cursor.previous())
    if role.values:
        cursor.note(f"the value of `{role.name}` in `{first.text}` is compared with 0")
    return active, ZERO


def _observed(world: Intervention) -> Terms:
    return tuple(takes(name, value) for name, value in world)
