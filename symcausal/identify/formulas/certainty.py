"""Probabilities that are 0 or 1 in every model, such as P(Y > 1, Y < 0)."""

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

from symcausal.budget import share
from symcausal.terms.arithmetic import ONE, ZERO
from symcausal.terms.events import OPERATORS
from symcausal.terms.nodes import Constant, Logic, Probability, Relation, Term, Value, Variable
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import subterms


def certain(term: Probability, domains: Domains) -> Term | None:
    """0 or 1, if comparisons with numbers settle it. A point in each interval stands for it."""
    numbers: dict[Variable, set[int | Fraction]] = {}
    for part in subterms(term):
        match part:
            case Relation(Variable() as variable, _, Constant(int() | Fraction() as number)):
                numbers.setdefault(variable, set()).add(number)
    axes = [domains.get(v.name) or _points(sorted(named)) for v, named in numbers.items()]
    if math.prod(map(len, axes)) > share(1 / 80):
        return None
    points = (dict(zip(numbers, row, strict=True)) for row in product(*axes))
    possible = (at for at in points if _truth(Logic("and", term.given), at) is not False)
    truths = {_truth(Logic("and", term.events), at) for at in possible}
    return ONE if truths == {True} else ZERO if truths == {False} else None


def _points(numbers: list[int | Fraction]) -> list[Value]:
    between = (Fraction(low + high, 2) for low, high in pairwise(numbers))
    return [numbers[0] - 1, *numbers, *between, numbers[-1] + 1]


def _truth(event: Term, at: Mapping[Variable, Any]) -> bool | None:
    """None where the point does not tell."""
    match event:
        case Relation(left, comparison, right) if left == right:
            return bool(OPERATORS[comparison](0, 0))
        case Relation(Variable() as variable, comparison, Constant(int() | Fraction() as number)):
            if not isinstance(at[variable], str):
                return bool(OPERATORS[comparison](at[variable], number))
        case Logic("not", (part,)):
            return None if (truth := _truth(part, at)) is None else not truth
        case Logic("and" | "or" as connective, parts):
            truths, decisive = {_truth(part, at) for part in parts}, connective == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
    return None
