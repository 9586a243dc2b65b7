"""The small part of a diagram that keeps a statement from being proved.

A model of a part of a diagram is a model of the diagram, so a counterexample is sought there first.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from symcausal.budget import MAX_OPERATIONS, Budget
from symcausal.graphs.admg import Admg
from symcausal.prove.problem import SHORT_PROOF, Problem, is_proved
from symcausal.refute.counterexamples.listing import ListedModel
from symcausal.terms.arithmetic import ONE, sum_over
from symcausal.terms.nodes import Expectation, Logic, Probability, Relation, Sum, Term, Terms
from symcausal.terms.walks import rewrite
from symcausal.terms.worlds import is_unit_level, mentioned

MAX_PROOFS = 250
"""Attempts at a proof, in shrinking one list of edges or variables."""
EFFORT_PER_VARIABLE = 100
MAX_VARYING = 6
"""With more variables than this, we look for some that may be constant."""

Item = TypeVar("Item")


class Edge(NamedTuple):
    tail: str
    arrow: str
    head: str

    def __str__(self) -> str:
        return " ".join(self)


def edges_of(problem: Problem) -> list[Edge]:
    """The edges among the ancestors of the variables mentioned; the bidirected ones first."""
    graph = problem.graph
    graph = graph.subgraph(
        graph.ancestors(graph.mask(mentioned([problem.statement, *problem.assume])))
    )
    arcs = [Edge(one, "<->", other) for one, other in graph.bidirected()]
    return arcs + [Edge(cause, "->", effect) for cause, effect in graph.directed()]


def edges_in(model: ListedModel) -> list[Edge]:
    arcs = [Edge(a, "<->", b) for noise in model.weights for a, b in combinations(noise, 2)]
    return arcs + [Edge(p, "->", name) for name, m in model.mechanisms.items() for p in m.parents]


def with_edges(graph: Admg, edges: Sequence[Edge]) -> Admg:
    parents, siblings = [0] * len(graph.bits), [0] * len(graph.bits)
    for edge in edges:
        tail, head = graph.index[edge.tail], graph.index[edge.head]
        if edge.arrow == "->":
            parents[head] |= 1 << tail
        else:
            siblings[head] |= 1 << tail
            siblings[tail] |= 1 << head
    return graph.with_edges(graph.nodes, parents, siblings)


def fewest(items: Sequence[Item], enough: Callable[[list[Item]], bool]) -> list[Item]:
    """Drop runs of items, ever shorter, as long as what is left is enough."""
    kept, run, tries = list(items), len(items), 0
    while run:
        start = 0
        while start < len(kept) and (tries := tries + 1) <= MAX_PROOFS:
            fewer = kept[:start] + kept[start + run :]
            kept, start = (fewer, start) if enough(fewer) else (kept, start + run)
        run = min(run, len(kept) + 1) // 2
    return kept


def shrunk(problem: Problem) -> tuple[list[Edge], list[str]]:
    """Edges on which there is still no proof, even with some variables held constant."""
    graph, names = problem.graph, mentioned([problem.statement, *problem.assume])
    effort = SHORT_PROOF // 5 + EFFORT_PER_VARIABLE * len(names)
    budget = Budget(min(effort * max(6, len(names)), 2 * MAX_OPERATIONS))

    def is_unproved(smaller: Problem) -> bool:
        return not is_proved(smaller, budget, effort) and not budget.is_spent

    edges = fewest(
        edges_of(problem), lambda kept: is_unproved(problem._replace(graph=with_edges(graph, kept)))
    )
    ends = {name for edge in edges for name in (edge.tail, edge.head)}
    idle = [name for name in names if name not in ends and name not in problem.domains]
    if len(ends.union(names)) <= MAX_VARYING:
        return edges, []

    def stays_unproved(varying: list[str]) -> bool:
        single = {name: (0,) for name in idle if name not in varying}
        small = problem._replace(
            graph=with_edges(graph, edges), domains={**problem.domains, **single}
        )
        return is_unproved(small)

    varying = fewest(idle, stays_unproved)
    return edges, [name for name in idle if name not in varying]


def without_bystanders(problem: Problem, edges: Sequence[Edge]) -> Problem | None:
    """The step on these edges, less the variables that none touches, if its sides stay the same."""
    claim, graph = problem.statement, with_edges(problem.graph, edges)
    idle = set(mentioned([claim])) - {name for edge in edges for name in (edge.tail, edge.head)}
    if problem.assume or not isinstance(claim, Relation) or is_unit_level(claim):
        return None
    if len(idle.intersection(problem.domains)) <= MAX_VARYING:
        return None

    def kept(events: Terms) -> Terms:
        return tuple(event for event in events if not {*mentioned([event])} <= idle)

    def erased(term: Term) -> Term:
        match term:
            case Probability(events, given, do):
                return Probability(kept(events), kept(given), do) if kept(events) else ONE
            case Expectation(body, given, do):
                return Expectation(body, kept(given), do)
            case Sum(indices, body):
                return sum_over((index for index in indices if index.of not in idle), body)
        return term

    left, right = rewrite(claim.left, erased), rewrite(claim.right, erased)
    same = Logic("and", (Relation(claim.left, "=", left), Relation(claim.right, "=", right)))
    if not is_proved(Problem(same, graph, problem.domains), Budget()):
        return None
    return Problem(Relation(left, claim.comparison, right), graph, problem.domains)
