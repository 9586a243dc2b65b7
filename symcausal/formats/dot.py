"""Read DOT and dagitty's format, which is a dialect of it with more kinds of edge."""

import math
from functools import cache
from itertools import pairwise

from lark import Lark, Token, Tree, UnexpectedInput

from symcausal.errors import InputError, Place, TooLarge
from symcausal.formats.diagram import MARKS, Diagram
from symcausal.formats.draft import Draft
from symcausal.formats.edge_text import read_values, unquoted

MAX_NESTING = 100

GRAMMAR = r"""
start: _STRICT? KIND _id? block _SEPARATOR*
block: "{" (chain | setting | _SEPARATOR)* "}"
chain: _end (ARROW _end)* attributes
_end: node | block | subgraph
node: _id (":" _id)*
subgraph: _SUBGRAPH _id? block
attributes: ("[" (setting | flag | _SEPARATOR)* "]")*
setting: _id "=" (VALUE | STRING | HTML)
flag: _id
_id: NAME | STRING

_STRICT: /strict\b/i
_SUBGRAPH.2: /subgraph(?![\w.])/i
_SEPARATOR: /[;,]/
KIND: /(digraph|graph|dag|pdag|mag|pag)\b/i
ARROW: /<->|<-@|@->|@-@|@--|--@|->|<-|--|[→←↔]/
NAME: /(-(?=[\d.]))?([\w.]|[^\x00-\x7f\s→←↔“”])+/
VALUE: /[^\s,;\[\]{}"“<=]+/
STRING: /"([^"\\]|\\.)*"|“[^”\n]*”/s
HTML: /<([^<>]|<[^<>]*>)*>/
%ignore /[\s\ufeff]+/
%ignore /(\/\/|#)[^\n]*/
%ignore /\/\*.*?\*\//s
"""

PASTED = {"→": "->", "←": "<-", "↔": "<->"}
SHORT_FLAGS = {
    **dict.fromkeys(("e", "source"), "exposure"),
    **dict.fromkeys(("o", "target"), "outcome"),
    **dict.fromkeys(("l", "u", "unobserved"), "latent"),
    "a": "adjusted",
    "s": "selected",
}
NO = ("false", "no", "0")

Attributes = dict[str, Token]
"""Each name with its value. A flag is its own value."""


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr")


def read_dot(text: str) -> Diagram:
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise _syntax_error(text, error) from None
    kind, block = tree.children[0], tree.children[-1]
    assert isinstance(kind, Token) and isinstance(block, Tree)
    reader = _Reader(text, dagitty=kind.lower() not in ("digraph", "graph"))
    if kind.lower() in ("mag", "pag"):
        raise InputError(
            f"a `{kind}` is not supported: its edges do not mean what a causal diagram's do",
            reader.place(kind),
        )
    reader.block(block, {"node": {}, "edge": {}}, 0)
    return reader.draft.finish()


def _syntax_error(text: str, error: UnexpectedInput) -> InputError:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        end = len(text.rstrip())
        return InputError("the diagram ends before its closing `}`", Place(text, end - 1, end))
    start = error.pos_in_stream or 0
    place = Place(text, start, start + len(token or " "))
    if "KIND" in getattr(error, "expected", getattr(error, "allowed", ())):
        return InputError("only comments, after `#`, may come before `dag {` or `digraph {`", place)
    return InputError(
        "this cannot stand here in dagitty's format or DOT; a name with signs in it needs a pair "
        "of double quotes",
        place,
    )


def _text(token: Token) -> str:
    return unquoted(token.replace("\\\n", "")) if token.type == "STRING" else str(token)


def _tokens(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


def _trees(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


class _Reader:
    def __init__(self, text: str, dagitty: bool) -> None:
        self.text = text
        self.dagitty = dagitty
        self.draft = Draft()
        self.subgraphs: dict[str, list[str]] = {}

    def place(self, token: Token) -> Place:
        return Place(self.text, token.start_pos or 0, token.end_pos or 0)

    def block(self, block: Tree[Token], defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Read what stands in a pair of braces, and give the variables that it names."""
        if depth > MAX_NESTING:
            raise TooLarge(f"the braces are nested deeper than the limit of {MAX_NESTING}")
        defaults = dict(defaults)
        found: list[str] = []
        for chain in (tree for tree in _trees(block) if tree.data == "chain"):
            *ends, listed = _trees(chain)
            attributes = {_text(_tokens(a)[0]).lower(): _tokens(a)[-1] for a in _trees(listed)}
            keyword = _tokens(ends[0])[0].lower() if ends[0].data == "node" else ""
            keywords = ("graph",) if self.dagitty else ("graph", "node", "edge")
            if len(ends) == 1 and attributes and keyword in keywords:
                defaults[keyword] = defaults.get(keyword, {}) | attributes
                continue
            groups = [self.end(end, defaults, depth) for end in ends]
            for (left, right), arrow in zip(pairwise(groups), _tokens(chain), strict=True):
                self.edges(left, arrow, right, defaults["edge"] | attributes)
            for name in groups[0] if len(groups) == 1 else ():
                self.describe(name, attributes)
            found += (name for group in groups for name in group)
        return list(dict.fromkeys(found))

    def end(self, end: Tree[Token], defaults: dict[str, Attributes], depth: int) -> list[str]:
        names = [_text(token) for token in _tokens(end)]
        if end.data == "node":
            if len(names) > 1 and self.dagitty:
                raise InputError("a name with `:` needs quotes", self.place(_tokens(end)[0]))
            if names[0] not in self.draft.variables:
                self.draft.add(names[:1])
                self.describe(names[0], defaults["node"])
            return names[:1]  # the rest is a port
        found = self.block(end if end.data == "block" else _trees(end)[0], defaults, depth + 1)
        if names:
            found = self.subgraphs[names[0]] = self.subgraphs.get(names[0], []) + found
        return found

    def edges(
        self, left: list[str], arrow: Token, right: list[str], attributes: Attributes
    ) -> None:
        settings = {key: _text(value).lower() for key, value in attributes.items()}
        if "invis" in settings.get("style", ""):
            return  # it only steers the layout, and is not in the picture
        sign = PASTED.get(arrow, str(arrow))
        if sign in ("->", "--"):
            sign = _drawn(settings.get("dir", "forward" if sign == "->" else "none"), settings)
        self.draft.join(left, sign, right, self.place(arrow))

    def describe(self, name: str, attributes: Attributes) -> None:
        for key, token in attributes.items():
            value = _text(token)
            mark = SHORT_FLAGS.get(key, key) if value.lower() == key else key
            holds = value.lower() not in NO
            if key == "observed":
                mark, holds = "latent", not holds
            if mark in MARKS:
                self.draft.mark(mark, name, holds)
            elif key == "pos":
                self.draft.positions[name] = self.position(token)
            elif key == "values":
                try:
                    self.draft.values[name] = read_values(value)
                except InputError as error:
                    raise InputError(error.message, self.place(token)) from None

    def position(self, token: Token) -> tuple[float, float]:
        try:
            x, y = map(float, _text(token).rstrip("!").split(",")[:2])
        except ValueError:
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InputError('a position is two numbers, as in pos="0.5,1"', self.place(token))
        return (x, y) if self.dagitty else (x, 0 - y)


def _drawn(direction: str, settings: dict[str, str]) -> str:
    """The edge as Graphviz would draw it."""

    def end(shape: str, drawn: bool, arrowhead: str) -> str:
        if not drawn or shape == "none":
            return ""
        return "@" if shape == "odot" else arrowhead

    tail = end(settings.get("arrowtail", ""), direction in ("back", "both"), "<")
    head = end(settings.get("arrowhead", ""), direction not in ("back", "none"), ">")
    return f"{tail}-{head}" if tail or head else "--"
