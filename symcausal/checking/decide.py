"""The verdict on one statement."""

from collections.abc import Sequence

from symcausal.checking.naming import failed_condition, grounds_of
from symcausal.checking.problem import Problem, prove
from symcausal.checking.refuting import Refutation, Search, as_counterexample
from symcausal.checking.repairs import repairs_of
from symcausal.errors import InputError, TooLarge
from symcausal.graphs.counterfactuals import open_counterfactual_path
from symcausal.graphs.graph import Graph
from symcausal.models.scm import SCM
from symcausal.results.verdicts import Ground, Verdict
from symcausal.rules.premises import conjuncts, is_unit_level
from symcausal.rules.step import Inapplicable
from symcausal.terms.nodes import Independent, Logic, Phrase, Relation, Term, Variable


def decide(statement: Term, model: Graph | SCM, assume: Sequence[Term] = ()) -> Verdict:
    """Prove or refute a relation, an independence or an implication, for all values of its symbols."""
    claim, premises = statement, tuple(conjuncts(assume))
    if isinstance(claim, Logic) and claim.connective == "implies":
        *stated, conclusion = claim.parts
        if not any(map(_speaks_of_units, stated)):
            claim, premises = conclusion, (*premises, *conjuncts(stated))
    if isinstance(model, Graph):
        verdict = on_diagram(claim, model, premises)
    else:
        from symcausal.checking.equations import on_equations

        verdict = on_equations(claim, model, premises, on_diagram)
    return verdict._replace(statement=statement, model=model, assumptions=tuple(assume))


def _speaks_of_units(statement: Term) -> bool:
    return any(map(is_unit_level, conjuncts([statement])))


def on_diagram(
    statement: Term, graph: Graph, assume: Sequence[Term], refutes: bool = True
) -> Verdict:
    problem = Problem(statement, graph.full, graph.values, tuple(assume))
    if isinstance(statement, Independent) and (statement.cut_into or statement.cut_out_of):
        cut = graph.full.cut(
            graph.full.mask(statement.cut_into), graph.full.mask(statement.cut_out_of)
        )
        problem = Problem(Independent(*statement.fields()[:3]), cut, graph.values)
    method, stopped = None, "no proof was found"
    try:
        method = prove(problem)
    except TooLarge as error:
        stopped = error.message
    except Inapplicable as error:
        stopped = "no rule covers a part of it" if error.why else stopped
    grounds = grounds_of(problem, graph, method) if method else ()
    if method and (not refutes or not _may_be_vacuous(problem, grounds)):
        return Verdict(statement, "proved", grounds)
    if not refutes:
        return Verdict(statement, "unproved", why=(stopped,))
    search = Search(problem)
    try:
        found = search.example() if method else search.refutation()
    except TooLarge as error:
        if method:
            return Verdict(statement, "proved", grounds)
        return Verdict(statement, "unproved", why=(f"{stopped}, and {error.message}",))
    if found is None:
        return Verdict(
            statement, "unproved", why=(search.obstacle() or f"{stopped}, and no counterexample",)
        )
    if found.trial.holds:
        return Verdict(statement, "proved", grounds)
    return _refuted(problem, graph, found)


def _may_be_vacuous(problem: Problem, grounds: Sequence[Ground]) -> bool:
    """Assumptions may contradict each other, or rule out an event on which a side conditions."""
    used = [s for s in problem.assume if Ground("assumption", (s,)) in grounds]
    return any(not isinstance(s, Independent) for s in used)


def _refuted(problem: Problem, graph: Graph, found: Refutation) -> Verdict:
    try:
        repairs = repairs_of(problem, found)
    except InputError:
        repairs = ()
    return Verdict(
        problem.statement,
        "refuted",
        why=_why(problem, graph, found),
        counterexample=as_counterexample(found, problem),
        repairs=repairs,
    )


def _why(problem: Problem, graph: Graph, found: Refutation) -> Phrase:
    statement = problem.statement
    if isinstance(statement, Independent):
        groups = statement.fields()[:3]
        if all(isinstance(part, Variable) for group in groups for part in group):
            return (f"the path {open_counterfactual_path(problem.graph, *groups)} is open",)
        return ("they depend on each other in some model",)
    if not isinstance(statement, Relation) or is_unit_level(statement):
        return ("the diagram allows units in which it is false",)
    if statement.comparison != "=":
        return ("the diagram allows a model in which the sides stand in another order",)
    if failure := failed_condition(statement, graph, problem.assume):
        return failure
    if not any(m.parents or m.shared for m in found.model.mechanisms.values()):
        return (
            "no law of probability gives it: the sides differ even with no edge in the diagram",
        )
    return ("neither the laws of probability nor the diagram's independences give it",)
