"""Lists within phrases, such as the reasons and the conditions of a result."""

from collections.abc import Iterable

from symcausal.terms.nodes import Phrase, Term


def joined(parts: Iterable[Term | Phrase], between: str = ", ") -> Phrase:
    phrases = (part if isinstance(part, tuple) else (part,) for part in parts)
    return tuple(word for phrase in phrases for word in (between, *phrase))[1:]
