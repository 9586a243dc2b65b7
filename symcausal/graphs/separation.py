"""Separation in a mixed graph, by one search for open walks (Shachter, 1998; Richardson, 2003).

A walk is open if every collider on it is given, and nothing else on it is. Two nodes are joined by
an open walk just if they are joined by an open path, on which a collider need only be an ancestor
of a given node.
"""

from typing import NamedTuple

from symcausal.graphs.admg import Admg, members


class Path(NamedTuple):
    """`arrows[i]` is `->`, `<-` or `<->`, and joins `nodes[i]` to `nodes[i + 1]`."""

    nodes: tuple[str, ...]
    arrows: tuple[str, ...]

    def __str__(self) -> str:
        steps = zip(self.arrows, self.nodes[1:], strict=True)
        return self.nodes[0] + "".join(f" {arrow} {node}" for arrow, node in steps)


def separated(graph: Admg, left: int, right: int, given: int = 0) -> bool:
    return open_path(graph, left, right, given) is None


def open_path(graph: Admg, left: int, right: int, given: int = 0) -> Path | None:
    """A shortest path from `left` to `right` that is open. A given node is separated from all."""
    left, right = left & ~given, right & ~given
    opened = graph.ancestors(given)
    came: dict[tuple[int, bool], tuple[tuple[int, bool], str] | None] = {
        (node, False): None for node in members(left)
    }
    queue = list(came)
    for state in queue:
        node, by_head = state
        bit = graph.bits[node]
        if bit & right:
            nodes, arrows = [graph.names[node]], []
            while step := came[state]:
                state, arrow = step
                nodes.append(graph.names[state[0]])
                arrows.append(arrow)
            return Path(tuple(reversed(nodes)), tuple(reversed(arrows)))
        moves = [] if bit & given else [("->", graph.children[node])]
        if bit & (opened if by_head else ~given):
            moves += [("<-", graph.parents[node]), ("<->", graph.siblings[node])]
        for arrow, ends in moves:
            for end in members(ends):
                if (after := (end, arrow != "<-")) not in came:
                    came[after] = state, arrow
                    queue.append(after)
    return None
