"""A step of a derivation."""

from typing import Literal, NamedTuple

from symcausal.errors import Undecided
from symcausal.terms.nodes import Phrase, Term


class Step(NamedTuple):
    """`left` stands in `relation` to `right`, by `rule`, which applies because of `reason`."""

    left: Term
    relation: Literal["=", "<=", ">="]
    right: Term
    rule: str
    reason: Phrase = ()


class Inapplicable(Undecided):
    """A rule does not give the step that was asked of it. `why` names the condition that fails."""

    def __init__(self, *why: str | Term) -> None:
        super().__init__("".join(part if isinstance(part, str) else repr(part) for part in why))
        self.why: Phrase = why
