"""Conditional instruments for a total effect (Henckel, Buttenschön and Maathuis, 2024).

`z` is an instrument given `w` if neither holds a forbidden node, `w` leaves a path open from `z`
to `x`, and `w` separates `z` from `y` in the proper back-door graph. For several treatments, the
instruments must also move them apart, which is the rank condition of two-stage least squares.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from symcausal.graphs.admg import Admg, members
from symcausal.graphs.criteria.adjustment import back_door_problem
from symcausal.graphs.criteria.separators import all_separators, minimal_separators
from symcausal.graphs.separation import separated


def is_relevant(graph: Admg, z: int, x: int, given: int) -> bool:
    """Has the covariance of `z` and `x`, given the rest, full rank in almost all linear models?"""
    if separated(graph, z, x, given):
        return False
    return x.bit_count() == 1 or _rank(graph, z | given, x | given) == (x | given).bit_count()


def _rank(graph: Admg, left: int, right: int) -> int:
    """The most treks that share no node on either side (Sullivant, Talaska and Draisma, 2010)."""
    import networkx as nx

    # A trek climbs through the even numbers, and comes down through the odd ones.
    source, sink = -1, -2
    network: nx.DiGraph[int] = nx.DiGraph()
    network.add_edges_from((source, 2 * node) for node in members(left))
    network.add_edges_from((2 * node + 1, sink) for node in members(right))
    for node in members(graph.ancestors(left | right)):
        for parent in members(graph.parents[node]):
            network.add_edges_from([(2 * node, 2 * parent), (2 * parent + 1, 2 * node + 1)])
        tops = members(graph.siblings[node] | graph.bits[node])
        network.add_edges_from((2 * node, 2 * top + 1) for top in tops)
    return int(nx.node_connectivity(network, source, sink))


def conditional_instruments(
    graph: Admg, x: int, y: int, include: int, allowed: int, minimal: bool
) -> Iterator[tuple[int, int]]:
    """As many instruments as treatments, with each minimal separator, or each set, that works."""
    back_doors, barred = back_door_problem(graph, x, y)
    allowed &= graph.nodes & ~(barred | y | include)
    candidates = [graph.bits[node] for node in members(0 if include & barred else allowed)]
    for z in map(sum, combinations(candidates, x.bit_count())):
        relevant = partial(is_relevant, graph, z, x)
        found: Iterator[int]
        if not minimal:
            found = filter(relevant, all_separators(back_doors, y, z, include, allowed))
        elif x.bit_count() > 1:
            found = filter(relevant, minimal_separators(back_doors, y, z, include, allowed))
        else:
            # If a separator cuts the instrument off from x, so does each one nearer to the
            # instrument (van der Zander, Textor and Liśkiewicz, 2015).
            found = minimal_separators(back_doors, y, z, include, allowed, relevant)
        yield from ((z, given) for given in found)
