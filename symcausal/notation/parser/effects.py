"""Effects and probabilities of causation by name (Pearl, *Causality*, 2009, chapters 4 and 9)."""

from typing import NamedTuple

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.interventions import (
    ancestors,
    is_binary,
    read_slots,
    read_value,
    treatments,
)
from symcausal.notation.parser.names import exact
from symcausal.notation.parser.phrases import as_quantity, as_variables, members, read_conditions
from symcausal.notation.parser.references import skip_unit
from symcausal.notation.parser.scripts import read_script
from symcausal.notation.source.spellings import BRACKETS, COMPLIANCE, EFFECTS, RESPONSE_TYPES
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import ONE, ZERO, negate, subtract, takes
from symcausal.terms.nodes import (
    Add,
    Average,
    Constant,
    Expectation,
    Indicator,
    Intervention,
    Logic,
    Probability,
    Ratio,
    Relation,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import children, subterms

_THIRD_ARGUMENT = {
    **dict.fromkeys(("CDE", "NDE", "NIE", "TDE", "TIE"), "mediator"),
    "LATE": "instrument",
}


class Role(NamedTuple):
    """A variable in an effect, with the values given for it: none, one, or a contrast."""

    name: str
    values: Terms = ()


def is_effect(cursor: Cursor) -> bool:
    token = cursor.token
    return token.kind == "word" and token.text in EFFECTS and not cursor.vocabulary.has(token.text)


def read_effect(cursor: Cursor) -> Term:
    first = cursor.advance()
    name = EFFECTS[first.text]
    given: Terms = ()
    do: Intervention = ()
    change = _read_change(cursor, first) if cursor.accept("_") else None
    roles: list[list[Role]] = []
    if cursor.token.kind in BRACKETS and not _at_unit(cursor):
        opener = cursor.advance()
        roles = _read_roles(cursor)
        given, do = read_conditions(cursor)
        cursor.close(opener)
    if not roles[1:]:
        roles, stratum = _completed(cursor, first, roles[0] if roles else [], change)
        given += stratum
        cursor.has_bare_variables |= bool(stratum)
    elif change:
        raise cursor.error("the contrast is given twice", first, cursor.previous())
    _check_roles(cursor, name, roles, first)
    body, evidence = _definition(cursor, name, roles, first)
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


def _completed(
    cursor: Cursor, first: Token, typed: list[Role], change: Role | None
) -> tuple[list[list[Role]], Terms]:
    """All roles, and any evidence, for `NDE`, `TE_{x,x'}(Y)`, `CDE(m)` and `CATE(z)`."""
    name, vocabulary = EFFECTS[first.text], cursor.vocabulary
    if change and change.name and typed:
        roles, typed = [[change], typed], []
    else:
        roles = _implied_roles(cursor, first, change.name if change else "")
        roles[0] = [Role(roles[0][0].name, change.values)] if change else roles[0]
    cause, outcome = roles[0][0].name, roles[1][0].name
    typed = [] if typed == [Role(outcome)] else typed
    for role in typed:
        is_later = name != "CDE" and cause in ancestors(vocabulary, role.name)
        is_bare = not role.values and first.text not in ("CATE", "CDE")
        if role.name in (cause, outcome) or is_later or is_bare or role.values[1:]:
            return [typed], ()
    seen = [each for each in vocabulary.variables if each not in vocabulary.hidden]
    third: list[Role] = []
    if name == "CDE" and typed:
        third, typed = typed, []
    elif name == "LATE":
        return [*roles, _instrument(cursor, cause, first)], _strata(typed)
    elif first.text in ("NIE", "IE") and not change:
        message = (
            f"authors differ on `{first.text}`; define it, or write `PIE` (pure) or `TIE` (total)"
        )
        raise cursor.error(message, first)
    elif name in _THIRD_ARGUMENT:
        above = ancestors(vocabulary, outcome)
        third = [Role(m) for m in seen if m in above and cause in ancestors(vocabulary, m)]
    if third:
        listed = " and ".join(role.name for role in third)
        cursor.note(f"the {_THIRD_ARGUMENT[name]} of `{first.text}` is read as {listed}")
    return roles + [third] * bool(third), _strata(typed)


def _strata(roles: list[Role]) -> Terms:
    return tuple(takes(name, values[0]) if values else Variable(name) for name, values in roles)


def is_restated(cursor: Cursor, first: Token, usual: Term | None, body: Term) -> bool:
    """Whether `name = body` gives an effect the author's own meaning, and so claims nothing.

    It must have the form of a definition, and be one that `usual` cannot be compared with: on
    another scale, for other variables or values, or of an effect that authors define differently.
    """
    name, parts = EFFECTS[first.text], [body]
    if not name.startswith("P") and isinstance(body, Add | Ratio):
        parts = list(children(body))
        if isinstance(body, Add):
            parts[-1] = negate(parts[-1])
    is_causal = [any(getattr(each, "do", ()) for each in subterms(part)) for part in parts]
    if len(parts) > 2 or not all(isinstance(part, Average | Variable) for part in parts):
        return False
    if sum(isinstance(each, Average) for each in subterms(body)) > len(parts):
        return False
    if isinstance(body, Ratio):
        return all(is_causal)
    mentioned = _mentions(body)
    if name in _THIRD_ARGUMENT:
        return any(is_causal) and sum(isinstance(each, str) for each in mentioned) > 2
    covered = _mentions(usual) if usual else set()
    covered |= {(v, ONE) for v in covered if isinstance(v, str) and is_binary(cursor.vocabulary, v)}
    return any(is_causal) and not mentioned <= covered


def _mentions(term: Term) -> set[object]:
    """The variables of a term, and the values that they take or are set to."""
    found: set[object] = set()
    for part in subterms(term):
        if isinstance(part, Variable | Average):
            found.update(part.do, (name for name, _ in part.do))
        if isinstance(part, Variable):
            found.add(part.name)
        elif isinstance(part, Relation) and isinstance(part.left, Variable):
            found.add((part.left.name, part.right))
    return found


def _at_unit(cursor: Cursor) -> bool:
    return cursor.peek().text == "u" and cursor.peek(2).kind == ")"


def _read_roles(cursor: Cursor) -> list[list[Role]]:
    """The arguments. A contrast may follow the treatment, or come last as `TE(X, Y, 2, 0)`."""
    roles: list[list[Role]] = []
    trailing: list[Term] = []
    while True:
        first = cursor.token
        if first.kind in BRACKETS:
            cursor.advance()
            roles.append(cursor.listed(lambda: _read_role(cursor)))
            cursor.close(first)
        elif roles and len(roles[0]) == 1 and _is_value_of(cursor, roles[0][0].name):
            trailing += _read_values(cursor, roles[0][0].name)
        else:
            roles.append([_read_role(cursor)])
        if not (cursor.accept(",") or cursor.accept("->")):
            break
    if trailing:
        name, values = roles[0][0]
        if len(values) + len(trailing) > 2:
            raise cursor.error("a contrast has two values", first, cursor.previous())
        roles[0] = [Role(name, (*values, *trailing))]
    return roles


def _is_value_of(cursor: Cursor, treatment: str) -> bool:
    token = cursor.token
    if token.kind in ("number", "-") or token.text in cursor.vocabulary.values.get(treatment, ()):
        return not cursor.vocabulary.has(token.text)
    found = exact(cursor, token.text) or exact(cursor, token.text.rstrip("0123456789"))
    if isinstance(found, Symbol):
        return found.of == treatment
    if found is None:
        return token.kind == "quoted"
    return found.name == treatment == token.text and cursor.peek().kind in ("=", "'")


def _read_role(cursor: Cursor) -> Role:
    first = cursor.token
    term = cursor.expression()
    variables = as_variables(cursor, term, first)
    if (
        len(variables) != 1
        or variables[0].do
        or variables[0].name not in cursor.vocabulary.variables
    ):
        message = f"expected a variable of the model, but found `{cursor.since(first)}`"
        raise cursor.error(message, first, cursor.previous())
    name = variables[0].name
    if cursor.accept("=") or cursor.accept(":"):
        return Role(name, _read_values(cursor, name))
    if isinstance(term, Symbol) and cursor.accept("versus"):
        return Role(name, (term, *_read_values(cursor, name)))
    return Role(name, (term,) if isinstance(term, Symbol) else ())


def _read_values(cursor: Cursor, name: str) -> Terms:
    """`2`; or a contrast, as `2 vs 0`, `2 vs X=0`, `(2, 0)` or `0 -> 2`."""
    first = cursor.token

    def value() -> list[Term]:
        found = read_value(cursor, name)
        if cursor.accept("="):
            if as_variables(cursor, found, first) != (Variable(name),):
                raise cursor.error(f"expected a value of `{name}`", first, cursor.previous())
            found = read_value(cursor, name)
        return [as_quantity(cursor, each, first) for each in members(found)]

    values = value()
    if cursor.accept("versus"):
        values += value()
    elif cursor.token.kind == "->" and cursor.peek().text not in cursor.vocabulary.variables:
        cursor.advance()
        values = value() + values
    if len(values) > 2:
        raise cursor.error("a contrast has two values", first, cursor.previous())
    return tuple(values)


def _implied_roles(cursor: Cursor, first: Token, cause: str = "") -> list[list[Role]]:
    """The treatment and the outcome, for a name such as `benefit` that is given neither."""
    vocabulary = cursor.vocabulary
    outcomes = list(vocabulary.outcomes)
    if not outcomes:
        causes = {parent for name in vocabulary.variables for parent in vocabulary.parents(name)}
        stated = set(cursor.treatment or vocabulary.exposures)
        outcomes = [
            name
            for name in vocabulary.variables
            if name not in causes and name not in vocabulary.hidden and vocabulary.parents(name)
        ]
        if len(outcomes) > 1 and stated:
            outcomes = [name for name in outcomes if stated & ancestors(vocabulary, name)]
    found = None
    if len(outcomes) == 1:
        found = [cause] if cause else treatments(cursor, outcomes[0], 1, ())
    if found is None:
        message = (
            f"`{first.text}` does not say which variables are the treatment and the outcome; name "
            f"them, as in `{first.text}(X, Y)`" + (", or give `treatment`" * (len(outcomes) == 1))
        )
        raise cursor.error(message, first)
    cursor.note(f"`{first.text}` is read with treatment {found[0]} and outcome {outcomes[0]}")
    return [[Role(found[0])], [Role(outcomes[0])]]


def _check_roles(cursor: Cursor, name: str, roles: list[list[Role]], first: Token) -> None:
    third = _THIRD_ARGUMENT.get(name)
    if third == "mediator":
        roles[2:] = [[role for group in roles[2:] for role in group]] if roles[2:] else []
    names = [role.name for group in roles for role in group]
    problem = None
    if len(roles) != (3 if third else 2) or len(roles[1]) != 1:
        wanted = f", an outcome and a {third}" if third else " and an outcome"
        example = f"{first.text}(X, Y{', ' + third[0].upper() if third else ''})"
        problem = f"`{first.text}` takes a treatment{wanted}, as in `{example}`"
    elif len(set(names)) < len(names):
        problem = f"each variable can have only one role in `{first.text}`"
    elif third == "mediator" and any(len(role.values) > (name == "CDE") for role in roles[2]):
        problem = "only `CDE` holds a mediator at a value, and at just one"
    elif len(roles[1][0].values) > 1 and not name.startswith("P"):
        problem = "the contrast goes with the treatment, as in `TE(X=2 vs 0, Y)`"
    if problem:
        raise cursor.error(
            problem.replace("a instrument", "an instrument"), first, cursor.previous()
        )


def _contrast(cursor: Cursor, role: Role, first: Token) -> tuple[Term, Term]:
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


def _worlds(cursor: Cursor, group: list[Role], first: Token) -> tuple[Intervention, Intervention]:
    pairs = {role.name: _contrast(cursor, role, first) for role in group}
    return (
        tuple((name, pair[0]) for name, pair in pairs.items()),
        tuple((name, pair[1]) for name, pair in pairs.items()),
    )


def _observed(world: Intervention) -> Terms:
    return tuple(takes(name, value) for name, value in world)


def _definition(
    cursor: Cursor, name: str, roles: list[list[Role]], first: Token
) -> tuple[Term | Terms, Terms]:
    """The unit's contrast, or the events of a probability; and the evidence that the name adds."""
    treated, control = _worlds(cursor, roles[0], first)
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
        arms = zip(_worlds(cursor, third, first), (treated, control), strict=True)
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
        return takes(variable, _contrast(cursor, outcome, first)[not happens])

    if name == "PN":
        return (occurs(control, False),), (*_observed(treated), occurs((), True))
    if name == "PS":
        return (occurs(treated, True),), (*_observed(control), occurs((), False))
    return (occurs(treated, True), occurs(control, False)), ()


def read_response_type(cursor: Cursor) -> Term | None:
    """`benefit`, `complier` and the like, as an event; None if another word is next."""
    first = cursor.token
    if (
        first.kind not in ("word", "text")
        or len(first.text) < 4
        or cursor.previous().kind in ("=", "!=")
    ):
        return None
    is_hyphenated = cursor.peek().kind == "-" and cursor.peek(2).text.startswith("taker")
    word = (first.text + "taker" * is_hyphenated).lower()
    word = word.replace("-", "").replace(" ", "").removesuffix("s") if word != "always" else word
    responses = RESPONSE_TYPES.get(word) or COMPLIANCE.get(word)
    if responses is None or exact(cursor, first.text):
        return None
    cursor.move_to(cursor.position + 1 + 2 * is_hyphenated)
    if cursor.token.kind == "(":
        opener = cursor.advance()
        roles = _read_roles(cursor)
        cursor.close(opener)
    elif word in COMPLIANCE:
        treated = _implied_roles(cursor, first)[0]
        roles = [_instrument(cursor, treated[0].name, first), treated]
    else:
        roles = _implied_roles(cursor, first)
    _check_roles(cursor, "PNS", roles, first)
    (outcome,) = roles[1]
    good, bad = _contrast(cursor, outcome, first)
    worlds = zip(_worlds(cursor, roles[0], first), responses, strict=True)
    return Logic(
        "and", tuple(takes(Variable(outcome.name, do), good if up else bad) for do, up in worlds)
    )


def _instrument(cursor: Cursor, treatment: str, first: Token) -> list[Role]:
    """The only observed parent of the treatment that has no other child."""
    vocabulary = cursor.vocabulary
    others = {p for v in vocabulary.variables if v != treatment for p in vocabulary.parents(v)}
    found = [
        name
        for name in vocabulary.parents(treatment)
        if name in vocabulary.variables and name not in vocabulary.hidden and name not in others
    ]
    if len(found) != 1:
        example = "LATE(X, Y, Z)" if first.text in EFFECTS else "complier(Z, X)"
        message = f"`{first.text}` does not say which is the instrument; write as in `{example}`"
        raise cursor.error(message, first)
    cursor.note(f"the instrument of `{first.text}` is read as {found[0]}")
    return [Role(found[0])]
