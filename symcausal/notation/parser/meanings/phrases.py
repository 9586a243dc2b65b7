"""Pieces of notation whose meaning depends on where they stand, and what they become there."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import unknown
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import (
    Add,
    Call,
    Constant,
    Expectation,
    Independent,
    Indicator,
    Intervention,
    Logic,
    Mul,
    Power,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.worlds import random_variables


class Listed(Term):
    """A set, a tuple or a history: `{M, N}`, `(Y(0), Y(1))`, or a barred `a` for `a_0, a_1`."""

    __slots__ = __match_args__ = ("parts",)

    def __init__(self, parts: Terms) -> None:
        self.parts = parts


class Forced(Term):
    """`do(x)`, or `x` with a hat."""

    __slots__ = __match_args__ = ("do",)

    def __init__(self, do: Intervention) -> None:
        self.do = do


class Outcome(Term):
    """`y_x`: the event `Y_x = y` where an event may stand, and elsewhere the variable `Y_x`."""

    __slots__ = __match_args__ = ("variable", "value")

    def __init__(self, variable: Variable, value: Symbol) -> None:
        self.variable = variable
        self.value = value


_SCORES = (Probability, Expectation, Add, Mul, Ratio, Power, Call, Sum)
_NOT_QUANTITIES = {
    Listed: "a list",
    Forced: "an intervention",
    Independent: "a statement of independence",
}


def members(term: Term) -> list[Term]:
    """The members of a list, at any depth; anything else is its own only member."""
    if isinstance(term, Listed):
        return [member for part in term.parts for member in members(part)]
    return [term]


def as_quantity(cursor: Cursor, term: Term, first: Token) -> Term:
    """A number or a label. An event counts as its indicator."""
    kind = type(term)
    if kind is Relation or kind is Logic:
        return Indicator(as_events(cursor, term, first))
    if isinstance(term, Outcome):
        cursor.note(f"`{cursor.since(first)}` is read as a random variable")
        return term.variable
    if kind in _NOT_QUANTITIES:
        message = f"expected a quantity, but this is {_NOT_QUANTITIES[kind]}"
        raise cursor.error(message, first, cursor.previous())
    return term


def as_number(cursor: Cursor, term: Term, first: Token) -> Term:
    if isinstance(term, Constant) and isinstance(term.value, str):
        raise unknown(cursor, term.value, first)
    return as_quantity(cursor, term, first)


def as_events(cursor: Cursor, term: Term, first: Token, bare: bool = False) -> Terms:
    """Events that hold together. With `bare`, a variable may stand for its own value."""
    if isinstance(term, Listed) or (isinstance(term, Logic) and term.connective == "and"):
        return tuple(event for part in term.parts for event in as_events(cursor, part, first, bare))
    if bare and isinstance(term, Variable):
        cursor.has_bare_variables = True
        return (term,)
    return (as_event(cursor, term, first),)


def as_event(cursor: Cursor, term: Term, first: Token) -> Term:
    match term:
        case Symbol(_, str(variable)):
            return takes(variable, term)
        case Relation():
            return term
        case Outcome(variable, value):
            return takes(variable, value)
        case Logic("not", (Variable(name, ()) as negated,)) if _stands_for_a_value(cursor, name):
            return Relation(negated, "!=", Symbol(name, name))
        case Logic(connective, parts):
            return Logic(connective, tuple(as_event(cursor, part, first) for part in parts))
        case Listed(parts):
            return Logic("and", tuple(as_event(cursor, part, first) for part in parts))
        case Variable(name) if set(cursor.vocabulary.values.get(name, ())) <= {0, 1}:
            cursor.note(f"`{name}`, as a truth value, is read as the event that it is 1")
            return takes(term, Constant(1))
        case Symbol(name) if name not in cursor.vocabulary.parameters:
            raise unknown(cursor, name, first)
        case Constant(str(label)):
            raise unknown(cursor, label, first)
    message = f"expected an event, such as `Y = 1`, but found `{cursor.since(first)}`"
    raise cursor.error(message, first, cursor.previous())


def _stands_for_a_value(cursor: Cursor, name: str) -> bool:
    """Whether the `drug` of `not drug` is a value of the variable, and no truth value."""
    value = cursor.vocabulary.value_of(name)
    is_truth = set(cursor.vocabulary.values.get(name, ())) <= {0, 1}
    return value.name == name and (not is_truth or value in cursor.bound)


def as_variables(cursor: Cursor, term: Term, first: Token) -> tuple[Variable, ...]:
    """Where only variables can stand, a value such as `y` names its variable."""
    found = []
    for member in members(term):
        match member:
            case Variable():
                found.append(member)
            case Outcome(variable, _):
                found.append(variable)
            case Symbol(_, str(name)):
                found.append(Variable(name))
            case Symbol(name) | Constant(str(name)):
                raise unknown(cursor, name, first)
            case _:
                message = f"expected variables, but found `{cursor.since(first)}`"
                raise cursor.error(message, first, cursor.previous())
    return tuple(found)


def read_events(cursor: Cursor) -> Terms:
    """One entry in the list of a probability."""
    first, known = cursor.token, len(cursor.symbols)
    return _entry_events(cursor, cursor.formula(), first, known)


def _entry_events(cursor: Cursor, term: Term, first: Token, known: int) -> Terms:
    match term:
        case Relation(Symbol(name, of) as symbol, comparison, Constant() | Symbol() as value):
            is_new = symbol in cursor.met_since(known)
            if of is None and is_new and name not in cursor.vocabulary.parameters:
                raise unknown(cursor, name, first)
            if of is not None and symbol not in cursor.bound and name == of.lower():
                cursor.note(f"`{name}`, on the left of an event, is read as the variable `{of}`")
                return (Relation(Variable(of), comparison, value),)
    return as_events(cursor, term, first, bare=True)


def is_score(term: Term) -> bool:
    """Whether a condition is a function of the unit, such as `e(X)`, and no event or variable."""
    return isinstance(term, _SCORES) and bool(random_variables(term))


def read_conditions(cursor: Cursor, scores: bool = False) -> tuple[Terms, Intervention]:
    """The evidence and the interventions after a bar, if there is one."""
    if not cursor.accept("|") or cursor.accept("nothing"):
        return (), ()
    given: list[Term] = []
    do: dict[str, Term] = {}
    while True:
        first, known = cursor.token, len(cursor.symbols)
        for part in members(cursor.formula()):
            if scores and is_score(part):
                given.append(part)
            elif isinstance(part, Constant) and not isinstance(part.value, str):
                given.append(_treated(cursor, part, given, first))
            elif not isinstance(part, Forced):
                given += _entry_events(cursor, part, first, known)
            elif any(do.setdefault(name, value) != value for name, value in part.do):
                raise cursor.error(
                    "a variable is set to two values at once", first, cursor.previous()
                )
        if not cursor.accept(","):
            return tuple(given), tuple(do.items())


def _treated(cursor: Cursor, number: Constant, given: list[Term], first: Token) -> Term:
    """The 1 in `E[Y | 1, m]` is a value of the stated treatment."""
    stated = cursor.treatment or cursor.vocabulary.exposures
    taken = [each.left if isinstance(each, Relation) else each for each in given]
    if len(stated) != 1 or Variable(stated[0]) in taken:
        return as_event(cursor, number, first)
    cursor.note(f"a bare number after a bar is read as a value of `{stated[0]}`")
    return takes(stated[0], number)


def as_statement(cursor: Cursor, term: Term, first: Token) -> Term:
    """A relation, an independence, or several of them joined."""
    match term:
        case Relation() | Independent():
            return term
        case Logic(connective, parts):
            return Logic(connective, tuple(as_statement(cursor, part, first) for part in parts))
        case Listed((_, *_, Relation(Symbol(name, str()), "=", Constant()))):
            message = f"cannot read a condition on `{name}` here; put its value in the statement"
            raise cursor.error(message, first, cursor.previous())
        case Listed(parts) if parts:
            joined = tuple(as_statement(cursor, part, first) for part in parts)
            return Logic("and", joined) if joined[1:] else joined[0]
    if cursor.token.kind != "stop":
        raise cursor.unexpected("the end of the formula")
    message = "expected a statement, such as `Y_{X=1} >= Y_{X=0}` or `Y_x _||_ X | Z`"
    raise cursor.error(message, first, cursor.previous())


def letters(term: Term) -> list[Term]:
    """The members of a list, which may have no commas."""
    return [f for each in members(term) for f in (each.factors if type(each) is Mul else (each,))]
