"""The limits of a sum, product or integral: its indices, and the values that they run over."""

from typing import NamedTuple

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.conventions import at_values, variables_taking
from symcausal.notation.parser.meanings.interventions import read_value
from symcausal.notation.parser.meanings.names import DIGITS, NAMES, exact
from symcausal.notation.parser.meanings.phrases import as_events, members
from symcausal.notation.parser.meanings.scripts import read_group, read_script
from symcausal.notation.source.spellings import COMPARISONS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import ONE, ZERO
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Add, Constant, Relation, Symbol, Term, Terms, Variable


class Index(NamedTuple):
    symbol: Symbol
    is_bare: bool = False
    """Whether it was typed as the variable, as in `sum_Z`."""
    values: Terms | None = None
    """The values listed, if it does not run over the whole domain."""


def read_limits(cursor: Cursor) -> tuple[list[Token], list[Token]]:
    limits: dict[str, list[Token]] = {}
    while cursor.token.kind in ("_", "^") and cursor.token.kind not in limits:
        kind = cursor.advance().kind
        limits[kind] = read_script(cursor, lower=kind == "_")
    lower = limits.get("_", [])
    if lower and lower[0].kind == "stack":
        lower = [token.but(",", ",") if token.kind == "row" else token for token in lower[2:-1]]
    return lower, limits.get("^", [])


def read_indices(cursor: Cursor, upper: list[Token]) -> tuple[list[Index], Terms]:
    indices: list[Index] = []
    conditions: list[Term] = []
    while True:
        first = cursor.token
        new = as_indices(cursor, cursor.expression(juxtapose=False), first)
        indices += new
        if cursor.accept("in"):
            values = read_set(cursor)
            indices[-len(new) :] = [index._replace(values=values) for index in new]
        elif cursor.token.kind in COMPARISONS and len(new) == 1:
            kind = cursor.advance().kind
            value = read_value(cursor, new[0].symbol.of)
            if kind != "=":
                conditions.append(Relation(new[0].symbol, kind, value))  # type: ignore[arg-type]
            elif upper and _is_count(cursor, new[0].symbol, value, upper):
                cursor.note(f"`{upper[0].text}` is read as the last value of its index")
                upper = []
            elif upper:
                indices[-1] = new[0]._replace(values=_range(cursor, value, upper, first))
                upper = []
            elif new[0].is_bare and isinstance(value, Symbol):
                indices[-1] = Index(value)
            elif cursor.token.kind == "," and cursor.peek().kind == "number":
                listed = [value]
                while cursor.peek().kind == "number" and cursor.accept(","):
                    listed.append(cursor.factor())
                indices[-1] = new[0]._replace(values=tuple(dict.fromkeys(listed)))
            else:
                raise cursor.error("the index needs an upper limit", first, cursor.previous())
        if cursor.accept(":") or cursor.accept("|"):
            conditions += as_events(cursor, cursor.statement(), first)
        if not cursor.accept(",") and cursor.token.kind not in NAMES:
            break
    if upper:
        raise cursor.error("an upper limit needs a lower one, as in `m=0`", upper[0], upper[-1])
    if len({index.symbol for index in indices}) < len(indices):
        raise cursor.error("an index is named twice", first, cursor.previous())
    return indices, tuple(conditions)


def as_indices(cursor: Cursor, term: Term, first: Token) -> list[Index]:
    found = []
    for member in members(term):
        if isinstance(member, Symbol) and member.name not in cursor.vocabulary.parameters:
            found.append(Index(member))
        elif isinstance(member, Variable) and not member.do:
            found.append(Index(cursor.vocabulary.value_of(member.name), is_bare=True))
        else:
            message = (
                f"`{cursor.since(first)}` cannot be an index; use a value, such as `z` for `Z`"
            )
            raise cursor.error(message, first, cursor.previous())
    return found


def read_set(cursor: Cursor) -> Terms | None:
    """The values in `\\{0, 1\\}`; None for the name of a whole domain, such as `\\mathcal{Z}`."""
    first = cursor.token
    if first.kind in ("{", r"\{") and cursor.peek().font != "set":
        listed = members(cursor.within(read_group(cursor), cursor.statement))
        if not all(isinstance(value, Constant) for value in listed):
            raise cursor.error(
                "a set of values must list numbers or labels", first, cursor.previous()
            )
        return tuple(dict.fromkeys(listed))
    read_script(cursor)
    if cursor.accept("_") or cursor.token.kind == "(":
        read_script(cursor)
    if cursor.token.kind not in (",", ":", r"\}", "stop") or first.kind == "(":
        raise cursor.error(
            "cannot read this set; list its values, as in `\\{0, 1\\}`", first, cursor.token
        )
    cursor.note(f"`{cursor.since(first)}` is read as the set of all values of its index")
    return None


def _range(cursor: Cursor, lowest: Term, upper: list[Token], first: Token) -> Terms:
    highest = None
    if upper[0].text not in ("n", "N"):
        highest = cursor.within(_with_last_time(cursor, upper), cursor.expression)
    if isinstance(highest, Add) and all(isinstance(each, Constant) for each in highest.terms):
        numbers = [each.fields()[0] for each in highest.terms]
        highest = Constant(sum(numbers)) if all(type(n) is int for n in numbers) else None
    match lowest, highest:
        case Constant(int(start)), Constant(int(end)) if start <= end:
            cursor.spend(end - start, first)
            return tuple(Constant(value) for value in range(start, end + 1))
    message = (
        "the limits of an index must be whole numbers, in order; write an average over units as "
        "`E[...]`"
    )
    raise cursor.error(message, first, upper[-1])


def all_times(cursor: Cursor, index: Index, conditions: Terms, first: Token) -> Index:
    """The `i` of `\\prod_{i \\ne 2}` runs over the numbers that the model's variables have."""
    series = {tuple(sorted(each)) for each in _series(cursor)}
    values = index.values or (tuple(map(Constant, series.pop())) if len(series) == 1 else ())
    left_out = [c.right for c in conditions if isinstance(c, Relation) and c.comparison == "!="]
    if not values or len(left_out) < len(conditions) or not set(left_out) <= set(values):
        raise cursor.error(f"give `{index.symbol.name}` limits that are numbers", first)
    return index._replace(values=tuple(value for value in values if value not in left_out))


def _last_times(cursor: Cursor) -> set[int]:
    return {max(series) for series in _series(cursor)}


def _series(cursor: Cursor) -> list[list[int]]:
    """The times of each series of the model, such as `A0, A1, A2`."""
    times: dict[str, list[int]] = {}
    for name in cursor.vocabulary.variables:
        stem = name.rstrip(DIGITS)
        if 0 < len(name) - len(stem) < 6 and name not in cursor.vocabulary.hidden:
            times.setdefault(stem, []).append(int(name[len(stem) :]))
    return [series for series in times.values() if series[1:]]


def _is_last(cursor: Cursor, limit: Token) -> bool:
    return limit.text in ("J", "K", "T") and not exact(cursor, limit.text)


def _is_count(cursor: Cursor, index: Symbol, lowest: Term, upper: list[Token]) -> bool:
    """Whether `k = 1` to `K` runs over all categories, and not over times."""
    if len(upper) != 1 or lowest not in (ZERO, ONE):
        return False
    return upper[0].text == index.of or (_is_last(cursor, upper[0]) and not _last_times(cursor))


def _with_last_time(cursor: Cursor, upper: list[Token]) -> list[Token]:
    """A limit such as `K` is the last time, if all the model's series end at the same one."""
    if not _is_last(cursor, upper[0]):
        return upper
    ends = _last_times(cursor)
    if len(ends) != 1:
        raise cursor.error(f"write a number for `{upper[0].text}`", upper[0])
    cursor.note(f"`{upper[0].text}` is read as the last time, {max(ends)}")
    return [upper[0].but("number", str(max(ends))), *upper[1:]]


def placed(
    cursor: Cursor, indices: list[Index], body: Term, first: Token
) -> tuple[list[Index], Term]:
    """Bind the bare variables of `sum_Z`, and find the variable of the `k` in `sum_k P(Y = k)`."""
    bare = {Variable(i.symbol.of): i.symbol for i in indices if i.is_bare and i.symbol.of}
    body = at_values(body, bare) if bare else body
    taking = variables_taking(body)
    found = []
    for index in indices:
        symbol, users = index.symbol, taking.get(index.symbol, [])
        if users and symbol.of not in users:
            index = index._replace(symbol=Symbol(symbol.name, users[0]))
            body = substitute(body, {symbol: index.symbol})
        elif symbol.of is None and index.values is None:
            # The `j` of `sum_j P(Z = z_j)` counts the values of `Z`.
            counted = [each for each in taking if each.name.endswith(f"_{symbol.name}")]
            if len(counted) != 1 or counted[0].of is None or symbol in free_symbols(body):
                message = f"`{symbol.name}` is not a value of any variable of the model"
                raise cursor.error(message, first)
            cursor.note(f"`{symbol.name}` is read as counting all values of `{counted[0].of}`")
            index = Index(counted[0])
        found.append(index)
    return found, body
