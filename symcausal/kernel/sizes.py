"""How large a term is with its shared parts written out, which is what a walk of it costs.

A few lines of a certificate can spell a term of 2^100 nodes. Here each node is measured once.

>>> from symcausal.terms.nodes import Add, Constant
>>> term = Constant(1)
>>> for _ in range(10):
...     term = Add((term, term))
>>> Sizes().nodes(term)
2047
"""

from symcausal.errors import TooLarge
from symcausal.terms.nodes import Term

MAX_DEPTH = 150
MAX_NODES = 2_000_000


class Sizes:
    def __init__(self) -> None:
        self._known: dict[int, tuple[int, int, Term]] = {}
        """By identity. The term is kept, so that no other can take its place in memory."""

    def nodes(self, part: object) -> int:
        """Of a term, or of the terms in nested tuples. Raises `TooLarge` if one is past a limit."""
        return self._measured(part)[0]

    def _measured(self, part: object) -> tuple[int, int]:
        if type(part) is tuple:
            inner = [*map(self._measured, part)]
            return sum(size for size, _ in inner), max((depth for _, depth in inner), default=0)
        if not isinstance(part, Term):
            return 0, 0
        if id(part) not in self._known:
            size, depth = self._measured(part.fields())
            if size > MAX_NODES or depth > MAX_DEPTH:
                raise TooLarge(f"a term has over {MAX_NODES:,} nodes, or over {MAX_DEPTH} levels")
            self._known[id(part)] = size + 1, depth + 1, part
        return self._known[id(part)][:2]
