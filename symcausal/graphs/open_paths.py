"""The open path that shows why counterfactual variables are not separated."""

from collections.abc import Sequence

from symcausal.graphs.admg import Admg
from symcausal.graphs.counterfactuals import MultiWorldNetwork
from symcausal.graphs.separation import Path, open_path
from symcausal.printing.text import to_text
from symcausal.terms.nodes import Variable


def open_counterfactual_path(
    graph: Admg, left: Sequence[Variable], right: Sequence[Variable], given: Sequence[Variable] = ()
) -> Path | None:
    """An open path in the multi-world network; None means independence in every model."""
    network = MultiWorldNetwork(graph)
    sets = network.sets(left, right, given)
    variables = list(network.nodes)
    path = open_path(network.structure(), *sets)
    if path is None:
        return None
    return Path(tuple(to_text(variables[int(node)]) for node in path.nodes), path.arrows)
