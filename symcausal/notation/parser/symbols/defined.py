"""Uses of the names that a text defines for itself, such as `e(X)` and `Q_1(x)`."""

from collections.abc import Mapping

from symcausal.notation.parser.cursor import WITH_ARGUMENTS, Cursor, Defined
from symcausal.notation.parser.meanings.conventions import outermost, with_entries
from symcausal.notation.parser.meanings.interventions import read_value
from symcausal.notation.parser.meanings.names import spelt_out
from symcausal.notation.parser.meanings.numbers import raised
from symcausal.notation.parser.meanings.phrases import as_quantity, members
from symcausal.notation.parser.meanings.scripts import Scripts, read_group, read_scripts, spelling
from symcausal.notation.source.spellings import ACCENTS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import multiply, takes
from symcausal.terms.binding import free_symbols, fresh, substitute, unfold
from symcausal.terms.nodes import (
    Average,
    Constant,
    Indicator,
    Named,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.walks import map_children, subterms
from symcausal.terms.worlds import random_variables


class NotYetRead(Exception):
    """A definition uses one that comes later."""

    def __init__(self, key: str, token: Token) -> None:
        self.key = key
        self.token = token


def read_head(cursor: Cursor) -> tuple[str, Scripts]:
    """A name with its accent and marks, and its scripts."""
    accent = cursor.advance().kind if cursor.token.kind in ACCENTS else ""
    braced = bool(accent) and cursor.peek(2).kind == "}" and cursor.accept("{")
    name = spelt_out(cursor.advance().text)
    if braced:
        cursor.advance()
    scripts = read_scripts(cursor)
    for each in (scripts.lower, scripts.upper):
        each[:] = [_unbracketed(script) for script in each]
    _skip_law(cursor)
    return name + accent + scripts.marks, scripts


def _unbracketed(script: list[Token]) -> list[Token]:
    kinds = [token.kind for token in script[:4]]
    return script[1:2] if kinds[::2] == ["(", ")"] and len(kinds) == 3 else script


def _skip_law(cursor: Cursor) -> None:
    """A functional is named with the distribution that it is taken at: `\\Psi(P_0)`."""
    if cursor.token.kind != "(" or cursor.peek().text != "P" or cursor.vocabulary.has("P"):
        return
    texts = [cursor.peek(ahead).text for ahead in range(2, 7)]
    for rest in ([")"], ["_", "0", ")"], ["_", "{", "0", "}", ")"]):
        if texts[: len(rest)] == rest:
            cursor.move_to(cursor.position + 2 + len(rest))


def only_script(scripts: Scripts) -> tuple[str, list[Token]]:
    """The script that may be an argument, as in `\\mu_a` or `\\mu^a`, and the end of its key."""
    if len(scripts.lower) == 1:
        return "_?", scripts.lower[0]
    return ("^?", scripts.upper[0]) if len(scripts.upper) == 1 and not scripts.lower else ("", [])


def key_of(cursor: Cursor, stem: str, scripts: Scripts, upper: bool = True) -> str:
    """One key for `Q1`, `Q_1` and `Q_{1}`."""
    key = stem + "".join(spelt_out(spelling(cursor, script)) for script in scripts.lower)
    raised = "".join(f"^{spelling(cursor, script)}" for script in scripts.upper if upper)
    return key.replace("_", "") + raised


def read_defined(cursor: Cursor) -> Term | None:
    """None, with nothing read, if no defined name is next."""
    first, start = cursor.token, cursor.position
    stem, scripts = read_head(cursor)
    keys = [key_of(cursor, stem, scripts), key_of(cursor, stem, scripts, upper=False)]
    applied = [key + WITH_ARGUMENTS for key in keys]
    keys = applied + keys if cursor.token.kind in ("(", "[") else keys + applied
    ending, script = only_script(scripts)
    keys += [stem + ending] if ending else []
    key = next((key for key in keys if key in cursor.defined), None)
    if key is None or (stem == "P" and not _is_the_score(cursor, cursor.defined[key], first)):
        cursor.move_to(start)
        return None
    defined = cursor.defined[key]
    if defined is None:
        raise NotYetRead(key, first)
    parameters = defined.definition.parameters
    arguments: list[Term] = []
    if key.endswith("?"):
        arguments += cursor.within(script, lambda: _read_arguments(cursor, parameters))
    if len(arguments) < len(parameters) and cursor.token.kind in ("(", "["):
        opener = cursor.advance()
        arguments += _read_arguments(cursor, parameters[len(arguments) :])
        cursor.close(opener)
    if len(arguments) != len(parameters):
        listed = ", ".join(parameter.name for parameter in parameters)
        message = f"`{cursor.since(first)}` does not match its definition, which takes `{listed}`"
        raise cursor.error(message, first, cursor.previous())
    cursor.uses += cursor.tokens[start : cursor.position]
    term = _applied(cursor, defined, arguments, first)
    if "^" not in key:
        for script in scripts.upper:
            term = raised(
                cursor,
                term,
                as_quantity(cursor, cursor.within(script, cursor.expression), first),
                first,
            )
    return term


def _is_the_score(cursor: Cursor, defined: Defined | None, first: Token) -> bool:
    """Where `P(W)` is defined, any other `P(...)` is still a probability."""
    if defined is None or cursor.token.kind not in ("(", "["):
        return False
    inside = [t.text for t in cursor.ahead(0, read_group) if t.text not in (",", "_", "i")]
    parameters = defined.definition.parameters
    if inside == [each.name for each in parameters]:
        message = (
            f"`P` is defined as a function; write `P({parameters[0].of})` for that, or "
            f"`P({parameters[0].of} = {inside[0]})` for a probability"
        )
        raise cursor.error(message, first)
    return inside == [each.of for each in parameters]


def _read_arguments(cursor: Cursor, parameters: tuple[Symbol, ...]) -> list[Term]:
    arguments: list[Term] = []
    while True:
        first = cursor.token
        variable = parameters[len(arguments)].of if len(arguments) < len(parameters) else None
        value = read_value(cursor, variable)
        if cursor.accept("="):
            if value not in (Variable(variable or ""), *parameters[len(arguments) :][:1]):
                raise cursor.error("the arguments must come in the order of the definition", first)
            value = read_value(cursor, variable)
        arguments += [as_quantity(cursor, member, first) for member in members(value)]
        if not (cursor.accept(",") or cursor.accept("|")):
            return arguments


def _applied(cursor: Cursor, defined: Defined, arguments: list[Term], first: Token) -> Term:
    """A named part; or its body, written out, where a name would hide what the body depends on."""
    definition = defined.definition
    values = dict(zip(definition.parameters, arguments, strict=True))
    random = {symbol: value for symbol, value in values.items() if random_variables(value)}
    cursor.symbols.update(
        {
            symbol.name.replace("_", ""): symbol
            for symbol in defined.free
            if symbol.name.replace("_", "") not in cursor.symbols
        }
    )
    is_captured = defined.free and (cursor.integrals or not defined.free.isdisjoint(cursor.bound))
    if not (random or defined.random or is_captured or isinstance(definition.body, Constant)):
        return Named(definition, tuple(arguments))
    cursor.has_bare_variables = True
    body = unfold(definition.body)
    cursor.spend(sum(1 for _ in subterms(body)), first)
    taken = {*free_symbols(body), *(symbol for each in arguments for symbol in free_symbols(each))}
    for symbol in random:
        values[symbol] = fresh(symbol, taken)
        taken.add(values[symbol])  # type: ignore[arg-type]
    body = substitute(body, values)
    for symbol, value in random.items():
        body = _at_own_value(body, values[symbol], value)  # type: ignore[arg-type]
    return body


def _at_own_value(body: Term, symbol: Symbol, value: Term) -> Term:
    """`e(X)` from `e(x) = P(A=1 | X=x)`: within an average, `X = x` becomes the bare `X`."""
    changes: Mapping[Term, Term] = (
        {takes(value, symbol): value} if isinstance(value, Variable) else {}
    )

    def changed(term: Term) -> Term:
        return (
            with_entries(term, changes)
            if isinstance(term, Average)
            else map_children(term, changed)
        )

    bare = changed(body)
    if any(symbol in free_symbols(part) for part in outermost(bare) if isinstance(part, Average)):
        return Sum((symbol,), multiply((Indicator((Relation(value, "=", symbol),)), body)))
    return substitute(bare, {symbol: value})
