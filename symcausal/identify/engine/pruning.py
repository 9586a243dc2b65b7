"""Leave out the variables that a formula can do without (compare Tikka and Karvanen, 2018).

Hiding a variable never makes a query identifiable, so one pass that hides whatever it can ends at a
minimal set. The pass starts from a neighbourhood of the treatments, which is all that most formulas
need, so that a large diagram costs little more than a small one.
"""

from collections.abc import Callable

from symcausal.graphs.admg import Admg, members

MAX_PRUNED = 40
"""The most variables that are tried one by one. A formula that needs more keeps them all."""


def pruned(graph: Admg, asked: int, treated: int, depth: Callable[[Admg], int | None]) -> Admg:
    """A projection that keeps `asked`, in which the formula nests no deeper than in `graph`."""
    deepest = depth(graph) or 0

    def serves(projection: Admg) -> bool:
        found = depth(projection)
        return found is not None and found <= deepest

    near = _neighbourhood(graph, asked, treated, serves)
    if near is None:
        return graph
    for node in reversed(members(near.nodes & ~asked)):
        if serves(smaller := near.project(~near.bits[node])):
            near = smaller
    return near


def _neighbourhood(
    graph: Admg, asked: int, treated: int, serves: Callable[[Admg], bool]
) -> Admg | None:
    ancestors = graph.ancestors(asked)
    kept = treated
    while True:
        inner = kept | graph.children_of(kept) & ancestors
        grown = inner | graph.parents_of(inner)
        if grown == kept:
            grown = ancestors
        if (grown & ~asked).bit_count() > MAX_PRUNED:
            return None
        projection = graph.project(grown | asked)
        if grown == ancestors or serves(projection):
            return projection
        kept = grown | graph.siblings_of(grown) & ancestors
