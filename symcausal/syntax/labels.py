"""The label before an assumption, as in `no defiers: X_{Z=1} >= X_{Z=0}`."""

import re

_LABEL = re.compile(
    r"\s*+(?!for(?:all)?\b|if\b|whe(?:re|n)\b)(\w[\w .'-]{0,60}?) ?:\s++(?=\S)", re.I
)


def label_in(text: str, start: int = 0, end: int | None = None) -> tuple[str | None, int]:
    """The label that opens a stretch of text, if one does; and where the statement starts."""
    found = _LABEL.match(text, start, len(text) if end is None else end)
    return (found[1], found.end()) if found else (None, start)
