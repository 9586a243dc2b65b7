"""Tell which form a diagram has come in, and read it.

>>> forms = "X -> Y", "dag { Y <- X }", "digraph { X -> Y }", [("X", "Y")]
>>> [read_source(form).directed for form in forms]
[[('X', 'Y')], [('X', 'Y')], [('X', 'Y')], [('X', 'Y')]]
"""

import os
import re
import sys
from collections.abc import Iterable

from symcausal.errors import InputError, TooLarge
from symcausal.formats.diagram import Diagram, Edge
from symcausal.formats.edge_text import read_edge_text

MAX_DIAGRAM_CHARACTERS = 5_000_000

GAP = r"(?:\s|(?://|#).*|/\*(?s:(?!/\*).)*?\*/)*+"
TITLE = r"""-?[\w.]++|"(?:[^"\\]|\\.)*+"|'[^']*+'|<(?!-)[^<>]*+>"""
HEADER = (
    r"""(?im)(?:^|\*/|dagitty\(\s*["'])[ \t\ufeff]*(?:strict\s+)?"""
    rf"(?:digraph|graph|dag|pdag|mag|pag)(?![\w.]){GAP}(?!in\b)"
    rf"(?:(?:{TITLE}){GAP}(?:\+{GAP}(?:{TITLE}){GAP})*+)?\{{"
)
"""The opening of DOT or dagitty's format, such as `digraph "A title" {`."""
FILE = r"(?i)[\w./\\:-]+\.(?:dag|dagitty|dot|gv|scm|txt)"
TYPESET = "[\ufb00-\ufb06\U0001d400-\U0001d7ff]"
"""The ligatures and mathematical letters that come with text pasted from a PDF."""


def read_source(source: object) -> Diagram:
    if isinstance(source, Diagram):
        return source
    if isinstance(source, os.PathLike) or (isinstance(source, str) and re.fullmatch(FILE, source)):
        raise InputError("`Graph` takes the text of a diagram; read a file with `load`")
    if isinstance(source, str):
        return _read_text(source)
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        from symcausal.formats.networks import read_networkx

        return read_networkx(source)
    if isinstance(source, Iterable) and not isinstance(source, dict | bytes):
        return Diagram((), as_edges(source))
    raise InputError(
        "a diagram is edge text, dagitty's format, DOT, a networkx graph or a list of edges, "
        f"not {type(source).__name__}"
    )


def _read_text(text: str) -> Diagram:
    if len(text) > MAX_DIAGRAM_CHARACTERS:
        raise TooLarge(
            f"the diagram is longer than the limit of {MAX_DIAGRAM_CHARACTERS:,} characters"
        )
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFC", re.sub(TYPESET, lambda found: normalize("NFKC", found[0]), text))
    if "{" in text and re.search(HEADER, text):
        from symcausal.formats.dagitty import read_dagitty
        from symcausal.formats.dot import read_dot
        from symcausal.formats.statements import ParsedText

        parsed = ParsedText(text)
        return read_dot(parsed) if parsed.is_dot else read_dagitty(parsed)
    return read_edge_text(text)


def as_edges(edges: Iterable[Edge]) -> list[Edge]:
    """Edges as a list, in an order that does not depend on a hash."""
    if isinstance(edges, list):
        return edges
    if isinstance(edges, str | dict) or not isinstance(edges, Iterable):
        raise InputError(f"edges are a list of pairs of names, not {type(edges).__name__}")
    return sorted(edges, key=repr) if isinstance(edges, set | frozenset) else list(edges)
