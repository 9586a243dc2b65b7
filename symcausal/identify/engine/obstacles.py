"""Why the search for a formula stopped."""

from collections.abc import Callable

from symcausal.graphs.admg import Admg
from symcausal.identify.engine.effects import Hedge
from symcausal.identify.engine.factors import Conflict
from symcausal.terms.nodes import Term


class Obstructed(Exception):
    """The factor of some district of `graph`, which `probability` needs, is not identified."""

    def __init__(
        self, probability: Callable[[], Term], graph: Admg, cause: Hedge | Conflict
    ) -> None:
        super().__init__()
        self.probability = probability
        self.graph = graph
        self.cause = cause
