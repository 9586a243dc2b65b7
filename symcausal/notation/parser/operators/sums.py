"""Sums, and products or extremes over an index."""

from collections.abc import Callable, Sequence
from itertools import product

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import meaning
from symcausal.notation.parser.meanings.phrases import as_number
from symcausal.notation.parser.meanings.scripts import read_group
from symcausal.notation.parser.operators.indices import (
    Index,
    all_times,
    placed,
    read_indices,
    read_limits,
)
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import add, multiply
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import Call, Constant, Indicator, Sum, Symbol, Term
from symcausal.terms.walks import subterms


def read_sum(cursor: Cursor) -> Term:
    """`\\sum` or `\\prod`. It reaches to the end of the product that follows."""
    first = cursor.advance()
    return read_indexed(cursor, first, add if first.kind == "sum" else multiply)


def read_extreme(cursor: Cursor, function: str, first: Token) -> Term:
    """`\\max_z`, over a declared domain."""
    return read_indexed(cursor, first, lambda terms: Call(function, tuple(terms)))


def read_indexed(cursor: Cursor, first: Token, join: Callable[[Sequence[Term]], Term]) -> Term:
    lower, upper = read_limits(cursor)
    if not lower and first.text[0] != "\\":
        lower = _index_on_the_line(cursor)
    if lower[1:] and (lower[0].kind == "forall" or lower[0].text == "all"):
        lower = lower[1:]
    if not lower:
        raise cursor.error(f"`{first.text}` needs an index, as in `{first.text}_z`", first)
    if join is multiply and upper and upper[0].text in ("n", "N", "p", "d"):
        upper = [upper[0].but("word", "K"), *upper[1:]]
    indices, conditions = cursor.within(lower, lambda: read_indices(cursor, upper))
    if join is multiply and len(indices) == 1 and indices[0].symbol.of is None:
        return join(_over_times(cursor, all_times(cursor, indices[0], conditions, first), first))
    if conditions and join is not add:
        raise cursor.error("only a sum can have a condition on its index", lower[0], lower[-1])
    if len(indices) == 1 and indices[0].symbol.of is None and indices[0].values is not None:
        return join(_over_times(cursor, indices[0], first))
    body = read_body(cursor, indices)
    if conditions:
        body = multiply((Indicator(conditions), body))
    indices, body = placed(cursor, indices, body, first)
    domains = cursor.vocabulary.values
    whole, listed = [], {}
    for symbol, _, values in indices:
        declared = tuple(map(Constant, domains.get(symbol.of or "", ())))
        if join is add and (values is None or set(values) == set(declared)):
            whole.append(symbol)
        elif values is None and not declared:
            message = f"`{first.text}` needs the values of `{symbol.of}` to be declared"
            raise cursor.error(message, first)
        else:
            listed[symbol] = declared if values is None else values
    body = Sum(tuple(whole), body) if whole else body
    if not listed:
        return body
    size, copies = sum(1 for _ in subterms(body)), []
    for values in product(*listed.values()):
        cursor.spend(size, first)
        copies.append(substitute(body, dict(zip(listed, values, strict=True))))
    return join(copies)


def _index_on_the_line(cursor: Cursor) -> list[Token]:
    """A PDF gives `∑z P(z)`, with the index no longer lowered; words give `sum over z of`."""
    sign = cursor.previous()
    cursor.move_to(cursor.position + (cursor.token.text == "over"))
    start = cursor.position
    if cursor.token.kind in ("(", "[") and cursor.peek(2).kind in (")", "]"):
        return read_group(cursor)
    while cursor.token.kind == "word" and isinstance(meaning(cursor, cursor.token.text), Symbol):
        cursor.advance()
        while cursor.accept("'"):
            pass
        if not cursor.accept(","):
            cursor.note(f"`{cursor.since(sign)}` is read as having its index lowered")
            break
    index = cursor.tokens[start : cursor.position]
    cursor.move_to(cursor.position + (cursor.token.text == "of"))
    return index


def read_body(cursor: Cursor, indices: Sequence[Index]) -> Term:
    first, outer = cursor.token, cursor.bound
    cursor.bound = [*outer, *(index.symbol for index in indices)]
    body = as_number(cursor, cursor.product(), first)
    cursor.bound = outer
    return body


def _over_times(cursor: Cursor, index: Index, first: Token) -> list[Term]:
    """Read the body once for each value, since the index may be part of a name, as in `A_k`."""
    start, outer, tokens, copies = cursor.position, cursor.counters, cursor.tokens, []
    for value in index.values or ():
        if not (isinstance(value, Constant) and isinstance(value.value, int)):
            raise cursor.error(f"`{index.symbol.name}` must run over whole numbers", first)
        cursor.tokens, cursor.counters = tokens, {**outer, index.symbol.name: value.value}
        cursor.move_to(start)
        copies.append(read_body(cursor, ()))
        cursor.spend(cursor.position - start, first)
    cursor.counters = outer
    return copies
