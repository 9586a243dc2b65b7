"""A query made concrete, and the smallest part of a diagram on which it is still refused."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

from symcausal.errors import SymcausalError
from symcausal.graphs.graph import Graph
from symcausal.terms import nodes as n
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Term, Value
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import intervened

Refuses = Callable[[Term, Graph], bool]


class Instance(NamedTuple):
    query: Term
    """With a constant for each free symbol."""
    domains: dict[str, list[Value]]


def instance(query: Term, graph: Graph, others: Sequence[Term], rng: Random | None) -> Instance:
    """With no `rng`, the plainest one: two values for a variable, unless more are named."""
    named: dict[str, list[Value]] = {variable: [] for variable in graph.observed}
    for term in (query, *others):
        for variable, value in _constants(term):
            if variable in named and value not in named[variable]:
                named[variable].append(value)
    values: dict[n.Symbol, Term] = {}
    for symbol in free_symbols(query):
        if symbol.of not in named:
            values[symbol] = n.Constant(rng.choice((1, 2, -1)) if rng else 1)
            continue
        declared = graph.values.get(symbol.of)
        options = list(declared or ())[::-1] or [_unused(named[symbol.of])]
        if rng:
            rng.shuffle(options)
        value = next((each for each in options if each not in named[symbol.of]), options[0])
        named[symbol.of].append(value)
        values[symbol] = n.Constant(value)
    forced = intervened(query)
    domains = {}
    for variable, used in named.items():
        spare = rng is not None and variable in forced and rng.random() < 0.5
        while len(set(used)) < 2 or spare:
            spare = spare and len(set(used)) < 2
            used.append(_unused(used))
        domain = graph.values.get(variable) or sorted(set(used), key=lambda v: (type(v) is str, v))
        domains[variable] = list(domain)
        if rng and len(domain) > 2:
            rng.shuffle(domains[variable])
    return Instance(substitute(query, values), domains)


def _constants(term: Term) -> Iterator[tuple[str, Value]]:
    """The values that a term names, and one on the far side of each threshold."""
    for part in subterms(term):
        if isinstance(part, n.Variable | n.Average):
            yield from ((v, each.value) for v, each in part.do if isinstance(each, n.Constant))
        match part:
            case n.Relation(n.Variable(variable), comparison, n.Constant(value)):
                yield variable, value
                if not isinstance(value, str) and comparison not in ("=", "!="):
                    yield variable, value + 1 if comparison in ("<=", ">") else value - 1


def _unused(used: Sequence[Value]) -> Value:
    if any(isinstance(value, str) for value in used):
        return next(label for i in count(1) if (label := f"other{i}") not in used)
    return next(value for i in count() if (value := 1 - i if i < 2 else i) not in used)


def obstacle(
    query: Term, graph: Graph, refuses: Refuses | None, rng: Random | None
) -> Graph | None:
    """Drop edges, many at a time and then one by one, for as long as the query stays refused.

    A model of what remains is a model of the whole diagram. None if the whole is not refused.
    """
    whole = graph.structure
    edges = [(edge, True) for edge in whole.bidirected()] + [(e, False) for e in whole.directed()]
    values = {name: domain for name, domain in graph.values.items() if name not in graph.latent}

    def diagram(kept: Sequence[tuple[tuple[str, str], bool]]) -> Graph:
        directed, bidirected = (
            [edge for edge, arc in kept if arc is kind] for kind in (False, True)
        )
        return Graph.from_edges(directed, bidirected, variables=graph.observed, values=values)

    def still_refused(kept: Sequence[tuple[tuple[str, str], bool]]) -> bool:
        try:
            return refuses is not None and refuses(query, diagram(kept))
        except SymcausalError:  # as when dropping an edge makes the evidence impossible
            return False

    if refuses is None:
        return diagram([edge for edge in edges if rng is None or rng.random() < 0.8])
    if not still_refused(edges):
        return None
    if rng:
        rng.shuffle(edges)
    size = max(1, len(edges) // 2)
    while True:
        before = len(edges)
        for start in reversed(range(0, before, size)):
            if still_refused(rest := edges[:start] + edges[start + size :]):
                edges = rest
        if size == 1 and len(edges) == before:
            return diagram(edges)
        size = max(1, size // 2)
