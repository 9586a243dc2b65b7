"""Why the search for a formula stopped."""

from symcausal.graphs.admg import Admg
from symcausal.identify.engine.effects import Hedge
from symcausal.identify.engine.factors import Conflict
from symcausal.terms.nodes import Term


class Obstructed(Exception):
    """The factor of some district of `graph`, which a query needs, is not identified."""

    query: Term
    """The whole query, with subscripts for `do`. It is filled in as the search gives up."""

    def __init__(self, graph: Admg, cause: Hedge | Conflict) -> None:
        super().__init__()
        self.graph = graph
        self.cause = cause
