"""A diagram as plain lists, which each format reads and writes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from symcausal.terms.nodes import Value

Edge = tuple[str, str]

MARKS = ("latent", "exposure", "outcome", "adjusted", "selected")
"""The roles that a variable may have, by dagitty's names for them."""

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
