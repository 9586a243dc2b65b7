"""The treatment, outcome, mediators and instrument of an effect, as typed or as implied."""

from typing import NamedTuple

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import (
    advice_on_noise,
    ancestors,
    read_value,
    treatments,
)
from symcausal.notation.parser.meanings.names import exact
from symcausal.notation.parser.meanings.phrases import as_quantity, as_variables, members
from symcausal.notation.source.spellings import BRACKETS, EFFECTS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import Symbol, Term, Terms, Variable

THIRD_ARGUMENT = {
    **dict.fromkeys(("CDE", "NDE", "NIE", "TDE", "TIE"), "mediator"),
    "LATE": "instrument",
}


class Role(NamedTuple):
    """A variable in an effect, with the values given for it: none, one, or a contrast."""

    name: str
    values: Terms = ()


def read_roles(cursor: Cursor) -> list[list[Role]]:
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
        if len(variables) == 1 and variables[0].name in cursor.vocabulary.noise:
            message += f", which is noise; {advice_on_noise(variables[0].name)}"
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


def completed(
    cursor: Cursor, first: Token, typed: list[Role], change: Role | None
) -> tuple[list[list[Role]], Terms]:
    """All roles, and any evidence, for `NDE`, `TE_{x,x'}(Y)`, `CDE(m)` and `CATE(z)`."""
    name, vocabulary = EFFECTS[first.text], cursor.vocabulary
    if change and change.name and typed:
        roles, typed = [[change], typed], []
    else:
        roles = implied_roles(cursor, first, change.name if change else "")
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
        return [*roles, instrument(cursor, cause, first)], _strata(typed)
    elif first.text in ("NIE", "IE") and not change:
        message = (
            f"authors differ on `{first.text}`; define it, or write `PIE` (pure) or `TIE` (total)"
        )
        raise cursor.error(message, first)
    elif name in THIRD_ARGUMENT:
        above = ancestors(vocabulary, outcome)
        third = [Role(m) for m in seen if m in above and cause in ancestors(vocabulary, m)]
    if third:
        listed = " and ".join(role.name for role in third)
        cursor.note(f"the {THIRD_ARGUMENT[name]} of `{first.text}` is read as {listed}")
    return roles + [third] * bool(third), _strata(typed)


def _strata(roles: list[Role]) -> Terms:
    return tuple(takes(name, values[0]) if values else Variable(name) for name, values in roles)


def implied_roles(cursor: Cursor, first: Token, cause: str = "") -> list[list[Role]]:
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


def instrument(cursor: Cursor, treatment: str, first: Token) -> list[Role]:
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


def check_roles(cursor: Cursor, name: str, roles: list[list[Role]], first: Token) -> None:
    third = THIRD_ARGUMENT.get(name)
    if third == "mediator":
        roles[2:] = [[role for group in roles[2:] for role in group]] if roles[2:] else []
    names = [role.name for group in roles for role in group]
    problem = None
    if len(roles) != (3 if third else 2) or len(roles[1]) != 1:
        article = "an" if third == "instrument" else "a"
        wanted = f", an outcome and {article} {third}" if third else " and an outcome"
        example = f"{first.text}(X, Y{', ' + third[0].upper() if third else ''})"
        problem = f"`{first.text}` takes a treatment{wanted}, as in `{example}`"
    elif len(set(names)) < len(names):
        problem = f"each variable can have only one role in `{first.text}`"
    elif third == "mediator" and any(len(role.values) > (name == "CDE") for role in roles[2]):
        problem = "only `CDE` holds a mediator at a value, and at just one"
    elif len(roles[1][0].values) > 1 and not name.startswith("P"):
        problem = "the contrast goes with the treatment, as in `TE(X=2 vs 0, Y)`"
    if problem:
        raise cursor.error(problem, first, cursor.previous())
