"""Which variables a subscript forces, where the author has left some of them unnamed."""

from collections.abc import Collection, Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import (
    NAMES,
    exact,
    is_own_value,
    join_underscores,
    loose,
)
from symcausal.notation.parser.meanings.phrases import Forced, Listed, Outcome, as_quantity, members
from symcausal.notation.source.spellings import TRUTHS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import ONE, ZERO, subtract
from symcausal.terms.nodes import Constant, Intervention, Relation, Symbol, Term, Variable
from symcausal.terms.vocabulary import Vocabulary
from symcausal.terms.walks import subterms

Slot = tuple[str | None, Term]
"""A forced value, with its variable if the text says which."""


def read_value(cursor: Cursor, variable: str | None, juxtapose: bool = True) -> Term:
    """What follows `V =`. Here a word may be a label, and `smoking` is its own value."""
    first = cursor.token
    if first.kind in NAMES and variable is not None:
        join_underscores(cursor)
        first, after = cursor.token, cursor.peek().kind
        alone = after not in ("_", "^", "'", "(", "+", "-", "*", "/", "**")
        if first.kind != "name" and first.text in cursor.vocabulary.values.get(variable, ()):
            return Constant(cursor.advance().text)
        if alone and is_binary(cursor.vocabulary, variable) and not loose(cursor, first.text):
            word = {"T": "true", "F": "false"}.get(first.text, first.text.lower())
            if word in TRUTHS:
                cursor.advance()
                return Constant(TRUTHS[word])
        if (
            alone
            and (first.kind == "quoted" or first.font == "text")
            and _is_label(cursor, variable)
        ):
            if domain := cursor.vocabulary.values.get(variable):
                listed = ", ".join(map(str, domain))
                raise cursor.error(
                    f"`{variable}` has no value {first.text}; it takes {listed}", first
                )
            return Constant(cursor.advance().text)
    value = cursor.expression(juxtapose)
    if variable is not None and value == Variable(variable) and is_own_value(cursor, variable):
        return Symbol(variable, variable)
    return value


def _is_label(cursor: Cursor, variable: str) -> bool:
    token = cursor.token
    found = loose(cursor, token.text)
    if token.kind == "quoted":
        return not (isinstance(found, Symbol) and found.of == variable and not token.text.isalnum())
    return found is None and not cursor.defines(token.text)


def read_slots(cursor: Cursor) -> list[Slot]:
    """Values one after another, with or without commas: `x, M_{x'}`, `a=1` or `1M^0`."""
    slots: list[Slot] = []
    while True:
        first = cursor.token
        term = _negated(cursor) or _declared_label(cursor) or cursor.expression(juxtapose=False)
        if cursor.token.kind in ("=", ":=", "<-"):
            cursor.advance()
            term = Relation(term, "=", read_value(cursor, variable_of(term)))
        slots += as_slots(cursor, term, first)
        is_listed = cursor.accept(",") or cursor.accept("and")
        if not is_listed and cursor.token.kind not in (*NAMES, "number", "bar"):
            return slots


def _negated(cursor: Cursor) -> Term | None:
    """In `do(¬C)`, the variable is made false."""
    if not cursor.accept("not"):
        return None
    first, term = cursor.token, cursor.factor()
    if isinstance(term, Symbol) and is_binary(cursor.vocabulary, term.of):
        return Relation(term, "=", subtract(ONE, term))
    if not isinstance(term, Variable):
        raise cursor.error("only a binary variable or its value can be negated here", first)
    cursor.has_propositions = True
    return Relation(term, "=", ZERO)


def _declared_label(cursor: Cursor) -> Term | None:
    token, domains = cursor.token, cursor.vocabulary.values
    if (
        token.kind in NAMES
        and cursor.peek().kind in (",", ")", "stop")
        and not exact(cursor, token.text)
    ):
        for variable, domain in domains.items():
            if token.text in domain:
                cursor.advance()
                alone = sum(token.text in each for each in domains.values()) == 1
                label = Constant(token.text)
                return Relation(Variable(variable), "=", label) if alone else label
    return None


def variable_of(term: Term) -> str | None:
    return (
        term.name if isinstance(term, Variable) else term.of if isinstance(term, Symbol) else None
    )


def as_slots(cursor: Cursor, term: Term, first: Token) -> list[Slot]:
    match term:
        case Symbol(_, variable):
            return [(variable, term)]
        case Variable(name, do):
            return [(name, Symbol(name, name) if not do and is_own_value(cursor, name) else term)]
        case Relation(Listed(lefts), "=", right):
            rights = members(right) if isinstance(right, Listed) else [right] * len(lefts)
            if len(lefts) == len(rights):
                pairs = [
                    Relation(left, "=", each) for left, each in zip(lefts, rights, strict=True)
                ]
                return as_slots(cursor, Listed(tuple(pairs)), first)
        case Relation(Variable(name, ()) | Symbol(_, str(name)), "=", value):
            return [(name, as_quantity(cursor, value, first))]
        case Listed(parts):
            return [slot for part in parts for slot in as_slots(cursor, part, first)]
        case Forced(do):
            return list(do)
        case Outcome(variable, _):
            return [(variable.name, variable)]
    if isinstance(term, Relation):
        message = f"`{cursor.since(first)}` does not set a variable of the model to a value"
        raise cursor.error(message, first, cursor.previous())
    value = as_quantity(cursor, term, first)
    named = {variable_of(part) for part in subterms(value)} - {None}
    return [(named.pop() if len(named) == 1 else None, value)]


def assign(cursor: Cursor, outcome: str | None, slots: list[Slot], first: Token) -> Intervention:
    """Name the variable of each slot. `outcome` is the variable that carries the subscript."""
    named = [name for name, _ in slots if name is not None]
    if len(named) < len(slots):
        slots = _parted_digits(cursor, outcome, slots)
        count = len(slots) - len(named)
        found = treatments(cursor, outcome, count, named)
        if found is None:
            message = (
                f"`{cursor.since(first)}` does not say which variable is set; name it, as in "
                "`Y_{X=1}`, or give `treatment`"
            )
            raise cursor.error(message, first, cursor.previous())
        if not set(found) <= set(cursor.treatment):
            cursor.note(f"`{cursor.since(first)}` is read as setting {' and '.join(found)}")
        unnamed = iter(found)
        slots = [(next(unnamed) if name is None else name, value) for name, value in slots]
    do: dict[str, Term] = {}
    for name, value in slots:
        assert name is not None
        if name not in cursor.vocabulary.variables:
            message = f"`{name}` is noise, which no intervention sets; {advice_on_noise(name)}"
            raise cursor.error(message, first, cursor.previous())
        if do.setdefault(name, value) != value:
            raise cursor.error(f"`{name}` is set to two values at once", first, cursor.previous())
    return tuple(do.items())


def _parted_digits(cursor: Cursor, outcome: str | None, slots: list[Slot]) -> list[Slot]:
    """`Y_{10}` is `Y_{1,0}` where two binary treatments are there to take the digits."""
    match slots:
        case [(None, Constant(int(value)))] if (
            set(digits := str(value)) <= {"0", "1"} and value > 1
        ):
            found = treatments(cursor, outcome, len(digits), ()) or ()
            if found and all(is_binary(cursor.vocabulary, name) for name in found):
                return [(None, Constant(int(digit))) for digit in digits]
    return slots


def treatments(
    cursor: Cursor, outcome: str | None, count: int, named: Collection[str]
) -> Sequence[str] | None:
    """The variables that `count` bare values set: the stated treatments, else the exposures, else
    the binary ancestors if they are exactly as many, else the only parent."""
    vocabulary = cursor.vocabulary
    stated = cursor.treatment or vocabulary.exposures
    found = [name for name in stated if name not in named and name != outcome][:count]
    if len(found) == count:
        return found
    if outcome is None or outcome not in vocabulary.variables:
        return None
    taken = {*named, *found}

    def is_open(name: str) -> bool:
        return name in vocabulary.variables and name not in taken and name not in vocabulary.hidden

    above = ancestors(vocabulary, outcome) if vocabulary.values else ()
    binary = {name for name in above if is_open(name) and len(vocabulary.values.get(name, ())) == 2}
    if len(found) + len(binary) == count:
        return [
            *found,
            *(binary if len(binary) == 1 else filter(binary.__contains__, vocabulary.variables)),
        ]
    parents = [name for name in vocabulary.parents(outcome) if is_open(name)]
    return [*found, *parents] if len(parents) == 1 == count - len(found) else None


def ancestors(vocabulary: Vocabulary, variable: str) -> set[str]:
    found: set[str] = set()
    pending = [variable]
    while pending:
        name = pending.pop()
        parents = set(vocabulary.parents(name)) - found if name in vocabulary.variables else set()
        found |= parents
        pending += parents
    return found - {variable}


def advice_on_noise(name: str) -> str:
    return f"give it an equation, as in `{name} = U_{name}; U_{name} ~ ...`"


def is_binary(vocabulary: Vocabulary, variable: str | None) -> bool:
    return variable is not None and set(vocabulary.values.get(variable, ())) == {0, 1}


def read_do(cursor: Cursor) -> Forced:
    first = cursor.advance()
    opener = cursor.open()
    slots = read_slots(cursor)
    cursor.close(opener)
    return as_forced(cursor, slots, first)


def as_forced(cursor: Cursor, slots: list[Slot], first: Token) -> Forced:
    """In `do(X)`, the bare variable stands for any one value."""
    value_of = cursor.vocabulary.value_of
    return Forced(
        tuple(
            (name, value_of(name) if value == Variable(name) else value)
            for name, value in assign(cursor, None, slots, first)
        )
    )


def both_forced(
    cursor: Cursor, left: Intervention, right: Intervention, first: Token
) -> Intervention:
    return as_forced(cursor, [*left, *right], first).do
