"""Name the rules behind a step that is proved, as its author would.

The terms that the two sides do not share are paired by routes of kernel steps. The names are
given only if the laws of probability then do the rest.
"""

from collections.abc import Iterator, Sequence

from symcausal.budget import Budget
from symcausal.checking.explaining.routes import (
    MAX_PAIRS,
    Mean,
    Router,
    in_world_of,
    means_in,
    only_in,
    replaced,
)
from symcausal.errors import SymcausalError
from symcausal.graphs.graph import Graph
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.search import solve
from symcausal.prove.problem import SHORT_PROOF, Method, Problem, is_proved
from symcausal.results.verdicts import Ground
from symcausal.rules.equality import are_equal
from symcausal.rules.premises import restricted
from symcausal.rules.step import Step
from symcausal.terms.binding import unfold
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Independent, Indicator, Relation, Term, Variable
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import counterfactual_form, intervened, random_variables
from symcausal.theory.assumptions import Assumptions, is_unit_level, mentioned
from symcausal.theory.theory import Theory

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
    return tuple(dict.fromkeys([*(found or _by_method(problem, method, work)), *stated, *declared]))


def _needed(problem: Problem, work: int) -> Problem:
    """Without each assumption and declared domain that the proof can do without."""
    budget = Budget(max(work, SHORT_PROOF))
    bare = problem._replace(assume=Assumptions())
    if len(problem.assume) > 1 and is_proved(bare, budget, work):
        problem = bare
    for statement in problem.assume:
        fewer = problem._replace(assume=Assumptions(s for s in problem.assume if s != statement))
        problem = fewer if is_proved(fewer, budget, work) else problem
    named = mentioned([problem.statement, *problem.assume])
    problem = problem._replace(domains={v: d for v, d in problem.domains.items() if v in named})
    if problem.domains and is_proved(problem._replace(domains={}), budget, work):
        return problem._replace(domains={})
    return problem


def _by_method(problem: Problem, method: Method, work: int) -> list[Ground]:
    statement = problem.statement
    if method == "graphoid":
        return [Ground("graphoid axioms")]
    if isinstance(statement, Independent):
        return [Ground("independence", ("the joint probability factors",))]
    if not mentioned([statement]):
        return [Ground("arithmetic")]
    if method == "cells" and isinstance(statement, Relation) and statement.comparison != "=":
        return [Ground("order", ("the difference is a sum of terms that are never negative",))]
    if work < SHORT_PROOF // 5 and (rule := _structural_rule(problem, work)):
        return [Ground(rule, ("it holds in every unit",) if is_unit_level(statement) else ())]
    if method == "cells":
        return [Ground("response types", ("the sides agree on each type",))]
    graph = restricted(problem.graph, [statement], problem.assume, problem.domains)
    districts = ["{" + ", ".join(graph.named(district)) + "}" for district in graph.districts()]
    listed = ", ".join(districts[:8] + ["..."] * (len(districts) > 8))
    return [Ground("factorization by district", (f"the sides agree in the factors of {listed}",))]


def _structural_rule(problem: Problem, work: int) -> str | None:
    """The axioms that suffice, if it still holds once all the variables are confounded."""
    statement, graph = problem.statement, problem.graph
    graph = graph.project(graph.mask(mentioned([statement, *problem.assume])))
    everyone = [graph.nodes & ~bit if bit & graph.nodes else 0 for bit in graph.bits]
    earlier = [others & (bit - 1) for others, bit in zip(everyone, graph.bits, strict=True)]

    def holds_with(parents: list[int]) -> bool:
        denser = problem._replace(graph=graph.with_edges(graph.nodes, parents, everyone))
        return is_proved(denser, Budget(), 2 * work + 500)

    if not holds_with(graph.parents):
        return None
    variables = [p for p in subterms(counterfactual_form(statement)) if isinstance(p, Variable)]
    worlds = {frozenset(dict(variable.do)) for variable in variables}
    if all(variable.name in dict(variable.do) for variable in variables):
        return "effectiveness"
    if worlds == {frozenset()}:
        return LAWS.rule
    # Where no two worlds can be the same, consistency has nothing to work on.
    joins = any(isinstance(p, Relation | Indicator) for p in [*subterms(statement)][1:]) or any(
        random_variables(value) for variable in variables for _, value in variable.do
    )
    axiom = "consistency" if frozenset() in worlds else "composition"
    if earlier == graph.parents or holds_with(earlier):
        return axiom
    return f"{axiom}, exclusion" if joins else "exclusion"


def _by_routes(claim: Relation, problem: Problem, graph: Graph) -> list[Ground] | None:
    if not mentioned([claim]):
        return None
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
    except (SymcausalError, Obstructed):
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
    is_identification = not all(
        any(map(_is_causal, means)) for means in map(means_in, (left, right))
    )
    if is_identification and not assume and len(mentioned([claim])) <= MAX_REPLAYED_VARIABLES:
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
        if _is_causal(mean) and not random_variables(mean):
            answer = solve(mean, Theory(graph)).answer()
            changes[mean] = unfold(answer.result())
            steps += [step for step in answer.steps() if _is_causal_rule(step.rule)]
    return steps, replaced(claim.left, changes), replaced(claim.right, changes)


def _is_causal(mean: Mean) -> bool:
    return bool(intervened(mean))


def _is_causal_rule(rule: str) -> bool:
    words = ("rule ", "consistency", "independence", "exclusion", "district", "factor")
    return any(word in rule.replace("chain rule", "") for word in words)
