"""Name the rules behind a step that is proved, as its author would.

The terms that the two sides do not share are paired by routes of kernel steps. The names are
given only if the laws of probability then do the rest.
"""

from collections.abc import Iterator, Sequence

from symcausal.checking.problem import SHORT_PROOF, Method, Problem, is_proved
from symcausal.checking.routes import MAX_PAIRS, Mean, Router, in_world_of, only_in, replaced
from symcausal.errors import SymcausalError
from symcausal.graphs.graph import Graph
from symcausal.identify.search import identify
from symcausal.results.verdicts import Ground
from symcausal.rules.budget import Budget
from symcausal.rules.equality import are_equal
from symcausal.rules.premises import is_unit_level, mentioned, restricted
from symcausal.rules.step import Step
from symcausal.terms.binding import unfold
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Independent, Relation, Term, Variable
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables

MAX_REPLAYED_VARIABLES = 12

LAWS = Ground("laws of probability")


def grounds_of(problem: Problem, graph: Graph, method: Method, work: int) -> tuple[Ground, ...]:
    """`work` is what the proof took. To name it may take a few times as much."""
    statement = problem.statement
    if method == "separation":
        return (Ground("independence", ("no path is open in the multi-world network",)),)
    if method == "assumption":
        return (Ground("assumption", (statement,)),)
    problem = _needed(problem, work + 500)
    is_equation = isinstance(statement, Relation) and statement.comparison == "="
    found = None
    if is_equation and not is_unit_level(statement):
        assert isinstance(statement, Relation)
        found = _by_routes(statement, problem, graph)
    stated = [Ground("assumption", (each,)) for each in problem.assume]
    declared = [Ground("declared values", (", ".join(problem.domains),))] if problem.domains else []
    return tuple(dict.fromkeys([*(found or _by_method(problem, method)), *stated, *declared]))


def _needed(problem: Problem, work: int) -> Problem:
    """Without each assumption and declared domain that the proof can do without."""
    budget = Budget(max(2 * work, SHORT_PROOF))
    bare = problem._replace(assume=())
    if len(problem.assume) > 1 and is_proved(bare, budget, work):
        problem = bare
    for statement in problem.assume:
        fewer = problem._replace(assume=tuple(s for s in problem.assume if s != statement))
        problem = fewer if is_proved(fewer, budget, work) else problem
    named = mentioned([problem.statement, *problem.assume])
    problem = problem._replace(domains={v: d for v, d in problem.domains.items() if v in named})
    if problem.domains and is_proved(problem._replace(domains={}), budget, work):
        return problem._replace(domains={})
    return problem


def _by_method(problem: Problem, method: Method) -> list[Ground]:
    statement = problem.statement
    if method == "graphoid":
        return [Ground("graphoid axioms")]
    if isinstance(statement, Independent):
        return [Ground("independence", ("the joint probability factors",))]
    if is_unit_level(statement):
        return [Ground("consistency, exclusion", ("it holds in every unit",))]
    if method == "cells":
        is_equation = isinstance(statement, Relation) and statement.comparison == "="
        how = (
            "the sides agree on each response type"
            if is_equation
            else "the difference is a sum of terms that are never negative"
        )
        return [Ground("response types" if is_equation else "order", (how,))]
    graph = restricted(problem.graph, [statement], problem.assume, problem.domains)
    districts = ["{" + ", ".join(graph.named(district)) + "}" for district in graph.districts()]
    listed = ", ".join(districts[:8] + ["..."] * (len(districts) > 8))
    return [Ground("factorization by district", (f"the sides agree in the factors of {listed}",))]


def _by_routes(claim: Relation, problem: Problem, graph: Graph) -> list[Ground] | None:
    if canonical(claim.left) == canonical(claim.right):
        return [Ground("rearrangement")]
    router, budget = Router(graph, problem.assume), Budget(SHORT_PROOF)
    try:
        for steps, left, right in _explanations(claim, router, graph, problem.assume):
            named = [Ground(step.rule, step.reason) for step in steps]
            if canonical(left) == canonical(right):
                return named
            if are_equal(left, right, None, problem.domains, (), budget.part(SHORT_PROOF // 2)):
                return [*named, LAWS]
    except SymcausalError:
        return None
    return None


def _explanations(
    claim: Relation, router: Router, graph: Graph, assume: Sequence[Term]
) -> Iterator[tuple[list[Step], Term, Term]]:
    """Some steps, and the two sides once they are made. The plainest guess comes first."""
    left, right = claim.left, claim.right
    yield [], left, right
    olds, news = only_in(left, right), only_in(right, left)
    if len(olds) * len(news) > MAX_PAIRS:
        return
    paired: dict[Term, Term] = {}
    steps: list[Step] = []
    for old in olds:
        for new in news:
            if route := router.route(old, new):
                paired[old] = new
                steps += route
                break
    if paired:
        yield steps, replaced(left, paired), right
    olds = [old for old in olds if old not in paired]
    news = [new for new in news if new not in paired.values()]
    for sources, targets in ((olds, news), (news, olds)):
        for source in sources[:2]:
            lifted, more = _lifted(targets, source, router)
            if lifted:
                yield steps + more, replaced(left, paired | lifted), replaced(right, lifted)
    if not assume and len(mentioned([claim])) <= MAX_REPLAYED_VARIABLES:
        yield _replayed(claim, graph)


def _lifted(
    means: Sequence[Mean], source: Mean, router: Router
) -> tuple[dict[Term, Term], list[Step]]:
    """Read observational terms as terms in the source's world, wherever the rules allow."""
    changes: dict[Term, Term] = {}
    steps: list[Step] = []
    for mean in means:
        if (forced := in_world_of(mean, source)) and (route := router.route(forced, mean)):
            changes[mean] = forced
            steps += route
    return changes, steps


def _replayed(claim: Relation, graph: Graph) -> tuple[list[Step], Term, Term]:
    """Our own derivation of each causal term that only one side has."""
    changes: dict[Term, Term] = {}
    steps: list[Step] = []
    for mean in only_in(claim.left, claim.right) + only_in(claim.right, claim.left):
        is_causal = mean.do or any(isinstance(p, Variable) and p.do for p in subterms(mean))
        if is_causal and not random_variables(mean):
            answer = identify(mean, graph)
            changes[mean] = unfold(answer.result())
            steps += [step for step in answer.steps() if _is_causal_rule(step.rule)]
    return steps, replaced(claim.left, changes), replaced(claim.right, changes)


def _is_causal_rule(rule: str) -> bool:
    words = ("rule ", "consistency", "independence", "exclusion", "district", "factor")
    return any(word in rule.replace("chain rule", "") for word in words)
