"""Visit and rebuild terms. No walk enters a definition unless it says so."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from symcausal.terms.nodes import Constant, Definition, Named, Symbol, Term

Node = TypeVar("Node", bound=Term)

_LEAVES = frozenset((Constant, Symbol))
"""Half of all nodes, which a walk need not open."""


def children(term: Term) -> list[Term]:
    """The terms directly within a term, from left to right."""
    found: list[Term] = []
    if type(term) not in _LEAVES:
        _gather(term.fields(), found)
    return found


def _gather(fields: tuple[Any, ...], found: list[Term]) -> None:
    for field in fields:
        if isinstance(field, Term):
            found.append(field)
        elif field and type(field) is tuple:
            _gather(field, found)


def map_children(term: Node, change: Callable[[Term], Term]) -> Node:
    """The same kind of node, with `change` applied to each term directly within it."""
    return term if type(term) in _LEAVES else type(term)(*_mapped(term.fields(), change))


def _mapped(fields: tuple[Any, ...], change: Callable[[Term], Term]) -> tuple[Any, ...]:
    return tuple(
        [
            change(f)
            if isinstance(f, Term)
            else _mapped(f, change)
            if f and type(f) is tuple
            else f
            for f in fields
        ]
    )


def subterms(term: Term) -> Iterator[Term]:
    """A term and everything within it, in reading order."""
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        if type(term) not in _LEAVES:
            pending += reversed(children(term))


def rewrite(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply `change` to every subterm, from the inside out."""
    return change(map_children(term, lambda child: rewrite(child, change)))


def replaced(term: Term, changes: Mapping[Term, Term]) -> Term:
    """The term with each outermost subterm that is a key of `changes` replaced by its value."""
    return changes.get(term) or map_children(term, lambda child: replaced(child, changes))


def definitions_in(*terms: Term) -> list[Definition]:
    """The definitions that the terms use, directly or not, each after those that it uses."""
    ordered: list[Definition] = []
    seen: set[Definition] = set()
    pending: list[tuple[Definition, bool]] = []

    def push(term: Term) -> None:
        used, parts, walked = [], [term], set()
        while parts:
            # Once each, since the terms of a long bound share a few probabilities.
            if id(part := parts.pop()) not in walked:
                walked.add(id(part))
                if isinstance(part, Named):
                    used.append(part.definition)
                parts += reversed(children(part))
        pending.extend((definition, False) for definition in reversed(used))

    for term in reversed(terms):
        push(term)
    while pending:
        definition, finished = pending.pop()
        if finished:
            ordered.append(definition)
        elif definition not in seen:
            seen.add(definition)
            pending.append((definition, True))
            push(definition.body)
    return ordered


def with_bodies(*terms: Term) -> list[Term]:
    """The terms, and then the body of each definition that they use."""
    return [*terms, *(definition.body for definition in definitions_in(*terms))]
