"""Write dagitty's format and DOT."""

import re
from collections.abc import Sequence

from symcausal.formats.diagram import Diagram, Edge
from symcausal.formats.edge_text import in_quotes, write_values

KEYWORDS = ("node", "edge", "graph", "digraph", "subgraph", "strict")


def write_dagitty(diagram: Diagram, undirected: Sequence[Edge] = ()) -> str:
    lines = []
    for name, marks in _marks(diagram).items():
        if name in diagram.positions:
            marks.append('pos="{},{}"'.format(*diagram.positions[name]))
        lines.append(_node(diagram, name, marks))
    for arrow, edges in ("->", diagram.directed), ("<->", diagram.bidirected), ("--", undirected):
        lines += [f"{_quoted(a)} {arrow} {_quoted(b)}" for a, b in edges]
    return "\n".join(["pdag {" if undirected else "dag {", *lines, "}\n"])


def write_dot(diagram: Diagram, undirected: Sequence[Edge] = ()) -> str:
    """Marks and domains are attributes that Graphviz passes over."""
    lines = []
    for name, marks in _marks(diagram).items():
        settings = [f"{mark}=true" for mark in marks] + ["style=dashed"] * ("latent" in marks)
        if name in diagram.positions:
            x, y = diagram.positions[name]
            settings.append(f'pos="{x},{0 - y}!"')
        lines.append(_node(diagram, name, settings))
    for settings_text, edges in (
        ("", diagram.directed),
        (" [dir=both,style=dashed,constraint=false]", diagram.bidirected),
        (" [dir=none]", undirected),
    ):
        lines += [f"{_quoted(a)} -> {_quoted(b)}{settings_text}" for a, b in edges]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _marks(diagram: Diagram) -> dict[str, list[str]]:
    marks: dict[str, list[str]] = {name: [] for name in diagram.variables}
    for mark, names in diagram.marks.items():
        for name in names:
            marks[name].append(mark)
    return marks


def _node(diagram: Diagram, name: str, settings: list[str]) -> str:
    if name in diagram.values:
        settings = [*settings, f"values={in_quotes(write_values(diagram.values[name]))}"]
    return _quoted(name) + (f" [{','.join(settings)}]" if settings else "")


def _quoted(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z_0-9]*", name) and name.lower() not in KEYWORDS
    return name if plain else in_quotes(name)
