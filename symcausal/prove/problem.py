"""A statement to be judged on a diagram, and the attempt to prove it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from symcausal.budget import Budget, share
from symcausal.errors import TooLarge
from symcausal.graphs.admg import Admg
from symcausal.graphs.counterfactuals import open_counterfactual_path
from symcausal.rules import graphoid
from symcausal.rules.equality import are_equal
from symcausal.rules.order import is_ordered
from symcausal.rules.premises import certain, coarsened, product_form
from symcausal.rules.step import Inapplicable
from symcausal.rules.substitution import structural, substituted
from symcausal.terms.arithmetic import ZERO, subtract
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Call,
    Expectation,
    Independent,
    Indicator,
    Logic,
    Mul,
    Relation,
    Sum,
    Term,
    Terms,
)
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import subterms
from symcausal.theory.assumptions import NOTHING, Assumptions, is_unit_level

SHORT_PROOF = share(1 / 16)
"""The work within which most steps are proved."""

Method = Literal["separation", "assumption", "graphoid", "factors", "cells"]


class Problem(NamedTuple):
    statement: Term
    graph: Admg
    domains: Domains
    assume: Assumptions = NOTHING


def prove(problem: Problem, budget: Budget) -> Method | None:
    """The method that proves it, if one does. Raises `TooLarge` where the budget ends first."""
    statement, graph, _, assume = problem
    budget.spend(20 + len(graph.bits))
    if (groups := graphoid.groups_of(statement)) and not open_counterfactual_path(graph, *groups):
        return "separation"
    if assume and canonical(statement) in map(canonical, assume):
        return "assumption"
    if graphoid.follows(statement, graph, assume, budget):
        return "graphoid"
    if isinstance(statement, Logic) and statement.connective in ("and", "or"):
        proofs = [prove(problem._replace(statement=part), budget) for part in statement.parts]
        if (all if statement.connective == "and" else any)(proofs):
            return next(filter(None, proofs))
        if statement.connective == "and":
            return None
    failure = None
    for method, attempt in _attempts(problem):
        try:
            if attempt(budget.part(max(SHORT_PROOF, budget.limit // 3))):
                return method
        except TooLarge as error:
            failure = error
    if failure:
        raise failure
    return None


def _attempts(problem: Problem) -> Iterator[tuple[Method, Callable[[Budget], bool]]]:
    """The ways to compare the two sides, the cheapest first."""
    statement, graph, domains, assume = problem
    claim = _as_relation(statement)
    variants = dict.fromkeys([(claim, assume), _with_equations_used(claim, problem)])

    def coarse() -> list[Admg]:
        other = coarsened(graph, [claim, *assume])
        fine = graph.project(other.nodes)
        is_same = (other.directed(), other.bidirected()) == (fine.directed(), fine.bidirected())
        return [] if is_same else [other]

    if claim.comparison == "=":
        for each, premises in variants:
            yield "factors", partial(are_equal, each.left, each.right, graph, domains, premises)
        # An assumption may be plainer to see on a coarser diagram, or on none.
        for other in (*coarse(), None) if assume else ():
            yield "factors", partial(are_equal, claim.left, claim.right, other, domains, assume)
    for each, premises in variants if _needs_order(problem) else ():
        yield "cells", partial(is_ordered, each, graph, domains, premises)
    for other in coarse() if claim.comparison != "=" else ():
        yield "cells", partial(is_ordered, claim, other, domains, assume)


def is_proved(problem: Problem, budget: Budget, effort: int = SHORT_PROOF) -> bool:
    """A try that takes at most `effort` out of the budget."""
    try:
        return prove(problem, budget.part(effort)) is not None
    except (TooLarge, Inapplicable):
        return False


def _as_relation(statement: Term) -> Relation:
    """The comparison of two quantities to which a statement comes."""
    if isinstance(statement, Independent):
        return product_form(statement)
    match statement:
        case Logic("implies", (*premises, Relation(left, "=" | "<=" | ">=" as comparison, right))):
            if not is_unit_level(statement):
                where = Indicator(tuple(premises))
                return Relation(Mul((where, left)), comparison, Mul((where, right)))
    if not isinstance(statement, Relation):
        return certain(statement)
    if not is_unit_level(statement):
        return statement
    if statement.comparison == "=" and any(isinstance(p, Sum) for p in subterms(statement)):
        gap = subtract(statement.left, statement.right)
        return Relation(Expectation(Mul((gap, gap))), "=", ZERO)
    return certain(statement)


def _with_equations_used(claim: Relation, problem: Problem) -> tuple[Relation, Terms]:
    _, graph, domains, assume = problem
    equations = structural(graph, domains, assume)
    left, right = (substituted(side, equations) for side in (claim.left, claim.right))
    premises = tuple(s if is_unit_level(s) else substituted(s, assume) for s in assume)
    return Relation(left, claim.comparison, right), premises


def _needs_order(problem: Problem) -> bool:
    """Without order or assumptions, cells tell no more than the normal form does."""
    return bool(problem.assume) or any(
        isinstance(part, Call) or (isinstance(part, Relation) and part.comparison != "=")
        for part in subterms(problem.statement)
    )
