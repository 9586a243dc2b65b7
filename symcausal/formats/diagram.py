"""A diagram as plain lists, which each format reads and writes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from symcausal.terms.nodes import Term, Value

Edge = tuple[str, str]

MARKS = ("latent", "exposure", "outcome", "adjusted", "selected", "fixed")
"""The roles that a variable may have, by dagitty's names for them. A `fixed` one is a constant."""

MAX_EDGES = 1_000_000


class Diagram(NamedTuple):
    variables: Sequence[str]
    directed: Sequence[Edge] = ()
    bidirected: Sequence[Edge] = ()
    marks: Mapping[str, Sequence[str]] = {}
    """The variables that have each of `MARKS`."""
    values: Mapping[str, Sequence[Value]] = {}
    positions: Mapping[str, tuple[float, float]] = {}
    """As in dagitty, `x` runs to the right and `y` downwards."""
    labels: Mapping[str, Term] = {}
    """What a node of a multi-world graph stands for, such as `Y_x`."""
    splits: Sequence[Edge] = ()
    """The random half and the fixed half of each split node."""
