"""A statement to be judged on a diagram, and the attempt to prove it."""

from typing import NamedTuple

from symcausal.bounds.simplex import minimize
from symcausal.errors import TooLarge
from symcausal.graphs.admg import Admg
from symcausal.graphs.counterfactuals import open_counterfactual_path
from symcausal.rules.equality import are_equal
from symcausal.rules.order import is_ordered
from symcausal.rules.premises import certain, is_unit_level, product_form
from symcausal.rules.step import Inapplicable
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Call, Independent, Logic, Relation, Term, Terms, Variable
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import subterms


class Problem(NamedTuple):
    statement: Term
    graph: Admg
    domains: Domains
    assume: Terms = ()


def is_separation(statement: Term, graph: Admg) -> bool:
    if not isinstance(statement, Independent):
        return False
    groups = statement.fields()[:3]
    plain = all(isinstance(part, Variable) for group in groups for part in group)
    return plain and open_counterfactual_path(graph, *groups) is None


def as_relation(statement: Term) -> Relation:
    """The comparison of two quantities to which a statement comes."""
    if isinstance(statement, Independent):
        return product_form(statement)
    if isinstance(statement, Relation) and not is_unit_level(statement):
        return statement
    return certain(statement)


def prove(problem: Problem) -> str | None:
    """The method that proves it, if one does. Raises `TooLarge` where the budget ends first."""
    statement, graph, domains, assume = problem
    if is_separation(statement, graph):
        return "separation"
    if canonical(statement) in map(canonical, assume):
        return "assumption"
    if isinstance(statement, Logic) and not is_unit_level(statement):
        proofs = [prove(problem._replace(statement=part)) for part in statement.parts]
        enough = {"and": all(proofs), "or": any(proofs)}.get(statement.connective)
        return next(filter(None, proofs)) if enough else None
    claim = as_relation(statement)
    if claim.comparison == "=" and are_equal(claim.left, claim.right, graph, domains, assume):
        return "factors"
    if needs_order(problem) and is_ordered(claim, graph, domains, assume, minimize):
        return "cells"
    return None


def needs_order(problem: Problem) -> bool:
    """Without order or assumptions, cells tell no more than the normal form does."""

    return bool(problem.assume) or any(
        isinstance(part, Call) or (isinstance(part, Relation) and part.comparison != "=")
        for part in subterms(problem.statement)
    )


def is_proved(problem: Problem) -> bool:
    try:
        return prove(problem) is not None
    except (TooLarge, Inapplicable):
        return False
