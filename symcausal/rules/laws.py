"""Steps between whole formulas, by the laws of probability, a diagram or an assumption."""

from collections.abc import Sequence
from typing import Literal

from symcausal.graphs.graph import Graph
from symcausal.rules.equality import are_equal
from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.nodes import Phrase, Term
from symcausal.terms.vocabulary import Domains


def probability(
    before: Term,
    after: Term,
    rule: str = "laws of probability",
    reason: Phrase = (),
    values: Domains | None = None,
) -> Step:
    """A step that holds for every distribution, with the domains in `values`."""
    if not are_equal(before, after, None, values or {}):
        raise Inapplicable("the laws of probability do not turn ", before, " into ", after)
    return Step(before, "=", after, rule, reason)


def factorization(
    graph: Graph,
    before: Term,
    after: Term,
    rule: str = "factorization by district",
    reason: Phrase = (),
    assume: Sequence[Term] = (),
) -> Step:
    """A step whose two sides are the same in the counterfactual factors of the diagram."""
    if not are_equal(before, after, graph.full, graph.values, assume):
        raise Inapplicable(before, " and ", after, " differ in the factors of the diagram")
    return Step(before, "=", after, rule, reason)


def assumption(
    statement: Term,
    before: Term,
    after: Term,
    graph: Graph | None = None,
    values: Domains | None = None,
) -> Step:
    """A step that a stated independence or equation gives."""
    domains = values or (graph.values if graph else {})
    diagrams = (None, graph.full) if graph else (None,)
    if not any(are_equal(before, after, each, domains, (statement,)) for each in diagrams):
        raise Inapplicable(statement, " does not turn ", before, " into ", after)
    return Step(before, "=", after, "assumption", (statement,))


def computed(
    before: Term,
    after: Term,
    rule: str,
    reason: Phrase = (),
    relation: Literal["=", "<=", ">="] = "=",
) -> Step:
    """A step that rests on the caller's exact computation with a model's equations.

    Unlike the other rules, this one checks nothing.
    """
    return Step(before, relation, after, rule, reason)
