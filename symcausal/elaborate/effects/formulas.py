"""Each named effect in terms of counterfactuals."""

from symcausal.elaborate.effects.roles import Role
from symcausal.elaborate.meanings.context import Context
from symcausal.syntax.tree import Atom
from symcausal.terms.arithmetic import ONE, ZERO, subtract, takes
from symcausal.terms.nodes import Constant, Indicator, Intervention, Relation, Term, Terms, Variable


def meaning_of(
    c: Context, name: str, roles: list[list[Role]], head: Atom
) -> tuple[Term | Terms, Terms]:
    """The unit's contrast, or the events of a probability; and the evidence that the name adds."""
    treated, control = worlds_of(c, roles[0], head)
    (outcome,) = roles[1]
    third = roles[2] if roles[2:] else []
    if name in ("PN", "PS", "PNS"):
        c.found.oriented.update(role.name for role in (*roles[0], outcome) if not role.values)
        return _causation(c, name, outcome, treated, control, head)

    def response(do: Intervention, mediators_as_under: Intervention = ()) -> Term:
        natural = [
            (m.name, Variable(m.name, mediators_as_under)) for m in third if mediators_as_under
        ]
        variable = Variable(outcome.name, (*do, *natural))
        return Indicator((takes(variable, outcome.values[0]),)) if outcome.values else variable

    match name:
        case "CDE":
            value_of = c.vocabulary.value_of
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
        arms = zip(worlds_of(c, third, head), (treated, control), strict=True)
        evidence = tuple(
            takes(Variable(x, arm), value) for arm, taken in arms for x, value in taken
        )
    return subtract(response(treated), response(control)), evidence


def _causation(
    c: Context,
    name: str,
    outcome: Role,
    treated: Intervention,
    control: Intervention,
    head: Atom,
) -> tuple[Terms, Terms]:
    def occurs(do: Intervention, happens: bool) -> Term:
        variable = Variable(outcome.name, do)
        if len(outcome.values) == 1:
            return Relation(variable, "=" if happens else "!=", outcome.values[0])
        return takes(variable, contrast(c, outcome, head)[not happens])

    if name == "PN":
        return (occurs(control, False),), (*_observed(treated), occurs((), True))
    if name == "PS":
        return (occurs(treated, True),), (*_observed(control), occurs((), False))
    return (occurs(treated, True), occurs(control, False)), ()


def worlds_of(c: Context, group: list[Role], head: Atom) -> tuple[Intervention, Intervention]:
    pairs = {role.name: contrast(c, role, head) for role in group}
    return (
        tuple((name, pair[0]) for name, pair in pairs.items()),
        tuple((name, pair[1]) for name, pair in pairs.items()),
    )


def contrast(c: Context, role: Role, head: Atom) -> tuple[Term, Term]:
    """The two values that are compared: by default, 1 against 0."""
    if len(role.values) == 2:
        return role.values[0], role.values[1]
    domain = c.vocabulary.values.get(role.name)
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
        raise c.error(message, head)
    if role.values:
        c.note(f"the value of `{role.name}` in `{head.text}` is compared with 0")
    return active, ZERO


def _observed(world: Intervention) -> Terms:
    return tuple(takes(name, value) for name, value in world)
