"""A step of a derivation, and an engine's answer to a query."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from symcausal.errors import Undecided
from symcausal.terms.nodes import Phrase, Symbol, Term


class Step(NamedTuple):
    """`left` stands in `relation` to `right`, by `rule`, which applies because of `reason`."""

    left: Term
    relation: Literal["=", "<=", ">="]
    right: Term
    rule: str
    reason: Phrase = ()


class Constraint(NamedTuple):
    """A relation among known probabilities that must hold if `source` (a model, say) is right."""

    relation: Term
    source: Phrase


class Answer(NamedTuple):
    """A formula for a query. All but the formula is worked out only when it is asked for."""

    result: Callable[[], Term]
    steps: Callable[[], Sequence[Step]]
    """A chain: the first starts at the query, each starts where the last ended, and the last ends
    at the result."""
    conditions: Callable[[], Sequence[Phrase]] = tuple
    """What the result needs in order to hold, such as evidence of positive probability."""
    arbitrary: Callable[[], Sequence[Symbol]] = tuple
    """Free symbols of the result on which its value does not depend, such as the napkin's `z`."""
    constraints: Callable[[], Sequence[Constraint]] = tuple
    """What the assumptions demand of data. Data that break one are refused."""
    demands: Callable[[], Iterable[Constraint]] = tuple
    """What the result needs of its parameters. Values that break one are refused."""
    used: Callable[[], Collection[Term]] = tuple
    """The assumptions on which the result rests."""


class Inapplicable(Undecided):
    """A rule does not give the step that was asked of it. `why` names the condition that fails."""

    def __init__(self, *why: str | Term) -> None:
        super().__init__("".join(part if isinstance(part, str) else repr(part) for part in why))
        self.why: Phrase = why
