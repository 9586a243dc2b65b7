"""The small part of a diagram that keeps a statement from being proved.

A model of a part of a diagram is a model of the diagram, so a counterexample is sought there first.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

from symcausal.budget import MAX_OPERATIONS, Budget
from symcausal.graphs.links import Link, links_of, with_links
from symcausal.prove.problem import SHORT_PROOF, Problem, is_proved
from symcausal.refute.counterexamples.listed_models import ListedModel
from symcausal.terms.arithmetic import ONE, sum_over
from symcausal.terms.nodes import Expectation, Logic, Probability, Relation, Sum, Term, Terms
from symcausal.terms.walks import rewrite
from symcausal.terms.worlds import is_unit_level, mentioned

EFFORT_PER_VARIABLE = 100
MAX_VARYING = 6
"""With more variables than this, we look for some that may be constant."""

Item = TypeVar("Item")


def edges_of(problem: Problem) -> list[Link]:
    """The edges among the ancestors of the variables mentioned; the bidirected ones first."""
    graph, names = problem.graph, mentioned([problem.statement, *problem.assume])
    return links_of(graph.subgraph(graph.ancestors(graph.mask(names))))


def edges_in(model: ListedModel) -> list[Link]:
    arcs = [Link(a, "<->", b) for noise in model.weights for a, b in combinations(noise, 2)]
    return arcs + [Link(p, "->", name) for name, m in model.mechanisms.items() for p in m.parents]


def fewest(items: Sequence[Item], enough: Callable[[list[Item]], bool]) -> list[Item]:
    """A short sublist that is still `enough`, found by dropping ever shorter runs of items."""
    kept, run = list(items), len(items)
    while run:
        start = 0
        while start < len(kept):
            fewer = kept[:start] + kept[start + run :]
            kept, start = (fewer, start) if enough(fewer) else (kept, start + run)
        run = min(run, len(kept) + 1) // 2
    return kept


def shrunk(problem: Problem) -> tuple[list[Link], list[str]]:
    """A few edges on which there is still no proof, and the variables that may then be constant."""
    graph, names = problem.graph, mentioned([problem.statement, *problem.assume])
    effort = SHORT_PROOF // 5 + EFFORT_PER_VARIABLE * len(names)
    budget = Budget(min(effort * max(6, len(names)), 2 * MAX_OPERATIONS))

    def is_unproved(smaller: Problem) -> bool:
        return not is_proved(smaller, budget, effort) and not budget.is_spent

    def fails_on(kept: list[Link]) -> bool:
        return not budget.is_spent and is_unproved(problem._replace(graph=with_links(graph, kept)))

    edges = fewest(edges_of(problem), fails_on)
    ends = {name for edge in edges for name in edge.ends}
    isolated = [name for name in names if name not in ends and name not in problem.domains]
    if len(ends.union(names)) <= MAX_VARYING:
        return edges, []

    def stays_unproved(varying: list[str]) -> bool:
        single = {name: (0,) for name in isolated if name not in varying}
        small = problem._replace(
            graph=with_links(graph, edges), domains={**problem.domains, **single}
        )
        return is_unproved(small)

    varying = fewest(isolated, stays_unproved)
    return edges, [name for name in isolated if name not in varying]


def without_bystanders(problem: Problem, edges: Sequence[Link]) -> Problem | None:
    """The step on these edges, less the variables that none touches, if its sides stay the same."""
    claim, graph = problem.statement, with_links(problem.graph, edges)
    isolated = set(mentioned([claim])) - {name for edge in edges for name in edge.ends}
    if problem.assume or not isinstance(claim, Relation) or is_unit_level(claim):
        return None
    if len(isolated.intersection(problem.domains)) <= MAX_VARYING:
        return None

    def kept(events: Terms) -> Terms:
        return tuple(event for event in events if not {*mentioned([event])} <= isolated)

    def erased(term: Term) -> Term:
        match term:
            case Probability(events, given, do):
                return Probability(kept(events), kept(given), do) if kept(events) else ONE
            case Expectation(body, given, do):
                return Expectation(body, kept(given), do)
            case Sum(indices, body):
                return sum_over((index for index in indices if index.of not in isolated), body)
        return term

    left, right = rewrite(claim.left, erased), rewrite(claim.right, erased)
    same = Logic("and", (Relation(claim.left, "=", left), Relation(claim.right, "=", right)))
    if not is_proved(Problem(same, graph, problem.domains), Budget()):
        return None
    return Problem(Relation(left, claim.comparison, right), graph, problem.domains)
