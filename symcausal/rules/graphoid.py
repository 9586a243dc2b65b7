"""Independences that follow from others by the graphoid axioms (Dawid, 1979; Pearl, 1988).

A statement about sets is the same as all its *elementary* statements, each about two variables
given a set. Those are closed under one rule, and under a second where positivity holds.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from symcausal.budget import Budget
from symcausal.graphs.admg import Admg, members
from symcausal.graphs.counterfactuals import minimise, open_counterfactual_path
from symcausal.terms.nodes import Independent, Term, Variable

MAX_VARIABLES = 7

Groups = tuple[list[Variable], list[Variable], list[Variable]]
Elementary = tuple[int, int, int]
"""The numbers of two variables, and the set of those given."""


def groups_of(statement: Term) -> Groups | None:
    """The three sets of an independence, if it speaks of variables alone."""
    if not isinstance(statement, Independent) or statement.cut_into or statement.cut_out_of:
        return None
    parts = statement.left, statement.right, statement.given
    if not all(isinstance(part, Variable) for group in parts for part in group):
        return None
    left, right, given = ([v for v in group if isinstance(v, Variable)] for group in parts)
    return left, right, given


def follows(claim: Term, graph: Admg, assume: Sequence[Term], budget: Budget) -> bool:
    """Does the claim follow from the assumed independences and those of the diagram?"""
    goal, stated = groups_of(claim), [g for each in assume if (g := groups_of(each))]
    if not goal or not stated:
        return False
    everything = [v for groups in (goal, *stated) for group in groups for v in group]
    least = {v: m if isinstance(m := minimise(graph, v), Variable) else v for v in everything}
    variables = list(dict.fromkeys(least.values()))
    if len(variables) > MAX_VARIABLES:
        return False

    def sets(groups: Groups) -> list[int]:
        return [sum({1 << variables.index(least[v]) for v in group}) for group in groups]

    wanted = sets(goal)
    if wanted[0] & wanted[1] & ~wanted[2]:
        return False
    known = {triple for groups in stated for triple in _elementary(*sets(groups))}
    everyone = (1 << len(variables)) - 1
    for i, j, given in _elementary(everyone, everyone, 0):
        budget.spend(10)
        held = [variables[k] for k in members(given)]
        if i < j and not open_counterfactual_path(graph, [variables[i]], [variables[j]], held):
            known |= {(i, j, given), (j, i, given)}
    is_positive = len(stated) == len(assume) and not any(v.do for v in variables)
    _close(known, len(variables), is_positive, budget)
    return known.issuperset(_elementary(*wanted))


def _elementary(left: int, right: int, given: int) -> Iterator[Elementary]:
    for i in members(left & ~given):
        for j in members(right & ~given & ~(1 << i)):
            others = members((left | right) & ~given & ~(1 << i | 1 << j))
            for size in range(len(others) + 1):
                for more in combinations(others, size):
                    held = given | sum(1 << k for k in more)
                    yield from ((i, j, held), (j, i, held))


def _close(known: set[Elementary], size: int, is_positive: bool, budget: Budget) -> None:
    count = 0
    while count < (count := len(known)):
        budget.spend(count)
        for i, j, k in permutations(range(size), 3):
            for given in (g for g in range(1 << size) if not g & (1 << i | 1 << j | 1 << k)):
                by_contraction = (i, j, given) in known
                by_intersection = is_positive and (i, j, given | 1 << k) in known
                if (i, k, given | 1 << j) in known and (by_contraction or by_intersection):
                    known.update(_elementary(1 << i, 1 << j | 1 << k, given))
