"""Comparisons and conjunctions, as events and as statements."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from symcausal.terms.nodes import Comparison, Logic, Term

OPERATORS: dict[Comparison, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def conjuncts(terms: Iterable[Term]) -> list[Term]:
    """The terms, with each `and` among them taken apart."""
    found = []
    for term in terms:
        if isinstance(term, Logic) and term.connective == "and":
            found += conjuncts(term.parts)
        else:
            found.append(term)
    return found
