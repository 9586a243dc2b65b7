"""What a search of one loop's submodels comes to."""

from collections.abc import Mapping
from typing import NamedTuple

from symcausal.terms.nodes import Phrase, Value


class BadSubmodel(NamedTuple):
    """With all else in their equations given, the variables `names` lack a unique solution."""

    names: tuple[str, ...]
    given: Mapping[str, Value]
    """Noise terms, parameters and forced variables."""


class Survey(NamedTuple):
    several: BadSubmodel | None = None
    """No part of its variables has several solutions by itself."""
    none: BadSubmodel | None = None
    at_most_one: bool = False
    at_least_one: bool = False
    method: str = ""
    obstacle: str = ""
    """Why something is neither proved nor refuted."""
    conditions: tuple[Phrase, ...] = ()
    implied: tuple[Phrase, ...] = ()
    """What the declared values say of the noise. It is no proviso."""
