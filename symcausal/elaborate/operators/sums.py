r"""Sums, and products or extremes over an index. Each reaches to the end of its product.

A sum over a whole domain stays a sum. Over listed values or times it is written out.

>>> import symcausal as sc
>>> sc.parse(r"\sum_{z=0}^1 P(z) + \sum_z P(z)", "Z -> Y")
P(Z = 0) + P(Z = 1) + (sum_z P(z))
"""

from collections.abc import Callable, Sequence
from itertools import product

from symcausal.elaborate.meanings.context import Context, Factors
from symcausal.elaborate.meanings.phrases import as_number
from symcausal.elaborate.operators.indices import Index, all_times, placed, read_indices
from symcausal.syntax.tree import Atom
from symcausal.terms.arithmetic import add, multiply
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import Constant, Indicator, Sum, Symbol, Term, Terms
from symcausal.terms.walks import subterms

Join = Callable[[Sequence[Term]], Term]


def read_sum(c: Context, head: Atom, rest: Factors) -> Term:
    return read_indexed(c, head, rest, add if head.kind == "sum" else multiply)


def read_indexed(c: Context, head: Atom, rest: Factors, join: Join) -> Term:
    if len(head.lower) != 1 or head.upper[1:]:
        raise c.error(f"`{head.text}` needs an index, as in `{head.text}_z`", head.token)
    upper = head.upper[0] if head.upper else None
    indices, conditions = read_indices(c, head.lower[0], upper, is_product=join is multiply)
    is_counter = len(indices) == 1 and indices[0].symbol.of is None
    if is_counter and join is multiply:
        return join(_over_times(c, all_times(c, indices[0], conditions, head), head, rest))
    if conditions and join is not add:
        raise c.error("only a sum can have a condition on its index", head.lower[0])
    if is_counter and indices[0].values is not None and not conditions:
        return join(_over_times(c, indices[0], head, rest))
    body = read_body(c.but(bound=(*c.bound, *(index.symbol for index in indices))), head, rest)
    if conditions:
        body = multiply((Indicator(conditions), body))
    return _joined(c, *placed(c, indices, body, head), join, head)


def read_body(c: Context, head: Atom, rest: Factors) -> Term:
    first = rest.peek() or head
    return as_number(c, c.product(rest), rest.since(first))


def _joined(c: Context, indices: list[Index], body: Term, join: Join, head: Atom) -> Term:
    whole: list[Symbol] = []
    listed: dict[Symbol, Terms] = {}
    for symbol, _, values in indices:
        declared = tuple(map(Constant, c.vocabulary.values.get(symbol.of or "", ())))
        if join is add and (values is None or set(values) == set(declared)):
            whole.append(symbol)
        elif values is None and not declared:
            raise c.error(f"`{head.text}` needs the values of `{symbol.of}` to be declared", head)
        else:
            listed[symbol] = declared if values is None else values
    c.found.summed.update(symbol.of for symbol in whole)
    body = Sum(tuple(whole), body) if whole else body
    if not listed:
        return body
    size, copies = sum(1 for _ in subterms(body)), []
    for values in product(*listed.values()):
        c.spend(size, head)
        copies.append(substitute(body, dict(zip(listed, values, strict=True))))
    return join(copies)


def _over_times(c: Context, index: Index, head: Atom, rest: Factors) -> list[Term]:
    """Read the body once for each value, since the index may be part of a name, as in `A_k`."""
    start, copies = rest.position, []
    for value in index.values or ():
        if not (isinstance(value, Constant) and isinstance(value.value, int)):
            raise c.error(f"`{index.symbol.name}` must run over whole numbers", head)
        rest.position = start
        copies.append(
            read_body(c.but(counters={**c.counters, index.symbol.name: value.value}), head, rest)
        )
        c.spend(sum(1 for _ in subterms(copies[-1])), head)
    if not copies:
        raise c.error(f"`{index.symbol.name}` has no value to run over", head)
    return copies
