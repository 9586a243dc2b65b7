"""Assumptions that leave nothing to speak of: they conflict, or make a divisor 0.

A theorem about no model at all is true, and of no use. So a result is not shown where that is
proved to be the case.
"""

from collections.abc import Iterable

from symcausal.budget import Budget
from symcausal.prove.problem import SHORT_PROOF, Problem, is_proved
from symcausal.terms.arithmetic import ONE, ZERO
from symcausal.terms.nodes import Comparison, Relation, Term
from symcausal.terms.walks import children
from symcausal.terms.worlds import is_unit_level

_DENIALS: dict[Comparison, Comparison] = {"<": ">=", ">": "<=", "!=": "="}


def denied_assumption(problem: Problem) -> Term | None:
    """A strict comparison that is assumed, though the rest of the theory proves it false."""
    for each in problem.assume:
        if isinstance(each, Relation) and each.comparison in _DENIALS and not is_unit_level(each):
            denial = each.replace(comparison=_DENIALS[each.comparison])
            others = problem.assume.only(other for other in problem.assume if other != each)
            if is_proved(
                problem._replace(statement=denial, assume=others), Budget(), SHORT_PROOF // 5
            ):
                return each
    return None


def has_conflict(problem: Problem) -> bool:
    absurd = problem._replace(statement=Relation(ONE, "<=", ZERO))
    return is_proved(absurd, Budget()) or denied_assumption(problem) is not None


def vanishing_divisor(problem: Problem, provisos: Iterable[Term]) -> Term | None:
    """Of quantities that must not be 0, one that is proved to be."""
    for divisor in (children(proviso)[0] for proviso in provisos):
        vanishes = problem._replace(statement=Relation(divisor, "=", ZERO))
        if is_proved(vanishes, Budget(), SHORT_PROOF // 5):
            return divisor
    return None
