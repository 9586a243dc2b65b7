"""One spelling for terms that differ only in order, grouping, or the names of their indices.

>>> a, b = Symbol("a"), Symbol("b")
>>> Add((a, b)) == Add((b, a)), canonical(Add((a, b))) == canonical(Add((b, a)))
(False, True)
"""

from collections.abc import Iterable, Mapping

from symcausal.terms.arithmetic import add, multiply
from symcausal.terms.nodes import (
    Add,
    Call,
    Covariance,
    Expectation,
    Indicator,
    Intervention,
    Mul,
    Probability,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import map_children


def canonical(term: Term) -> Term:
    """A key for comparing terms: equal keys mean equal values. It is not meant to be printed."""
    return _canonical(term, {}, 0)


def _canonical(term: Term, scope: Mapping[Symbol, Symbol], depth: int) -> Term:
    if isinstance(term, Symbol):
        return scope.get(term, term)
    if isinstance(term, Sum):
        indices, body = list(term.indices), term.body
        while isinstance(body, Sum):
            indices, body = [*indices, *body.indices], body.body
        indices.sort(key=lambda index: index.of or "")  # stable, so an inner index still shadows
        names = [Symbol(f"#{depth + i}", index.of) for i, index in enumerate(indices)]
        inner = {**scope, **dict(zip(indices, names, strict=True))}
        return Sum(tuple(names), _canonical(body, inner, depth + len(names)))
    return in_order(map_children(term, lambda child: _canonical(child, scope, depth)))


def in_order(term: Term) -> Term:
    """One node, with those of its parts sorted whose order does not matter."""
    match term:
        case Variable():
            return term.replace(do=_by_name(term.do)) if term.do[1:] else term
        case Indicator(events):
            return Indicator(_sorted_set(events))
        case Probability(events, given, do):
            return term.replace(
                events=_sorted_set(events), given=_sorted_set(given), do=_by_name(do)
            )
        case Expectation(_, given, do):
            return term.replace(given=_sorted_set(given), do=_by_name(do))
        case Covariance(left, right, given, do):
            left, right = sorted((left, right), key=repr)
            return term.replace(left=left, right=right, given=_sorted_set(given), do=_by_name(do))
        case Call("max" | "min" as function, arguments):
            return Call(function, _sorted_set(arguments))
        case Add(terms) if isinstance(term := add(terms), Add):
            return Add(tuple(sorted(term.terms, key=repr)))
        case Mul(factors) if isinstance(term := multiply(factors), Mul):
            return Mul(tuple(sorted(term.factors, key=repr)))
    return term


def _sorted_set(terms: Iterable[Term]) -> Terms:
    return tuple(sorted(dict.fromkeys(terms), key=repr))


def _by_name(do: Intervention) -> Intervention:
    return tuple(sorted(do, key=lambda pair: pair[0]))
