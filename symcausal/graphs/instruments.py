"""Conditional instruments for a total effect (Henckel, Buttenschön and Maathuis, 2024).

`z` is an instrument given `w` if neither holds a forbidden node, `w` leaves a path open from `z`
to `x`, and `w` separates `z` from `y` in the proper back-door graph.
"""

from collections.abc import Iterator

from symcausal.graphs.adjustment import back_door_problem
from symcausal.graphs.admg import Admg, members
from symcausal.graphs.separation import separated
from symcausal.graphs.separators import all_separators, minimal_separators


def conditional_instruments(
    graph: Admg, x: int, y: int, include: int, allowed: int, minimal: bool
) -> Iterator[tuple[int, int]]:
    """Each instrument with each minimal separator, or each set at all, that leaves it relevant."""
    back_doors, barred = back_door_problem(graph, x, y)
    allowed &= graph.nodes & ~(barred | y | include)
    for node in members(0 if include & barred else allowed):
        z = graph.bits[node]

        def relevant(given: int, z: int = z) -> bool:
            return not separated(graph, z, x, given)

        # If a separator cuts the instrument off from x, so does each one nearer to the instrument
        # (van der Zander, Textor and Liśkiewicz, 2015).
        if minimal:
            found = minimal_separators(back_doors, y, z, include, allowed, relevant)
        else:
            found = filter(relevant, all_separators(back_doors, y, z, include, allowed))
        yield from ((z, given) for given in found)
