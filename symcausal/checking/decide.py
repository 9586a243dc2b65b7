"""The verdict on one statement."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, islice

from symcausal.budget import MAX_OPERATIONS, Budget
from symcausal.checking.counterexamples.refuting import Refutation, Search, as_counterexample
from symcausal.checking.counterexamples.trials import trials
from symcausal.checking.explaining.naming import grounds_of
from symcausal.checking.explaining.reasons import why_false
from symcausal.checking.explaining.repairs import repairs_of
from symcausal.checking.letters import doubted
from symcausal.checking.positivity import unvaried
from symcausal.checking.premises import as_implication, doubt_of_ranges, is_cited_as, with_ranges
from symcausal.checking.problem import SHORT_PROOF, Problem, is_proved, prove
from symcausal.errors import InputError, SymcausalError, TooLarge
from symcausal.graphs.graph import Graph
from symcausal.models.scm import SCM
from symcausal.results.verdicts import Ground, Verdict
from symcausal.rules.premises import is_unit_level, keeps_positivity, mentioned, scarce
from symcausal.rules.step import Inapplicable
from symcausal.terms.arithmetic import ONE, ZERO, is_negative, takes
from symcausal.terms.binding import free_symbols, unfold
from symcausal.terms.events import conjuncts
from symcausal.terms.nodes import (
    Constant,
    Independent,
    Logic,
    Power,
    Probability,
    Ratio,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.walks import definitions_in, rewrite, subterms
from symcausal.terms.worlds import counterfactual_form, random_variables

SHORT_SEARCH = 24
"""The models tried between a short search for a proof and a long one."""
MAX_READINGS = 64
"""The most combinations of declared values at which an implication is proved one by one."""
MAX_LINEAR = 8
"""The most variables of a diagram whose linear model is tried as a counterexample."""


def decide(statement: Term, model: Graph | SCM, assume: Sequence[Term] = ()) -> Verdict:
    """Prove or refute a relation, independence or implication, for all values of its symbols."""
    implication, stated = as_implication(statement, model.values), conjuncts(assume)
    claim, hypotheses, events = implication
    if denied := _denied(statement):
        verdict = _denial(denied, claim, model, stated)
    else:
        verdict = _judged(claim, model, [*stated, *hypotheses, *events])
    if verdict.verdict == "proved" and (events or implication.held()):
        readings = list(islice(implication.narrow_readings(model.values), MAX_READINGS + 1))
        narrow = (_judged(each, model, [*stated, *premises]) for each, premises in readings)
        if len(readings) > MAX_READINGS or any(each.verdict != "proved" for each in narrow):
            verdict = Verdict(claim, "unproved", why=implication.doubt())
    universal = [s for each in hypotheses for s in free_symbols(each) if s.of]
    if names := [s.name for s in dict.fromkeys(universal) if s not in implication.held()]:
        note = f"the premises are read as holding for all {', '.join(names)}"
        verdict = verdict._replace(notes=(*verdict.notes, note))
    used = tuple(each for each in stated if _rests_on(verdict, each))
    return verdict._replace(statement=statement, model=model, assumptions=tuple(assume), used=used)


def _rests_on(verdict: Verdict, assumption: Term) -> bool:
    """A model keeps to every assumption. A proof cites some, a range perhaps in a wider form."""
    if verdict.counterexample or verdict.rule == "not in general":
        return True
    rules = ("assumption", "declared values")
    cited = [part for rule, reason in verdict.grounds if rule in rules for part in reason]
    return any(is_cited_as(assumption, each) for each in cited)


def _without_separations(assume: Sequence[Term], model: Graph | SCM) -> list[Term]:
    """A separation in a cut diagram is true or false of the diagram, and adds nothing to it."""
    for premise in filter(_is_of_cut_diagram, assume):
        if decide(premise, model).verdict == "refuted":
            raise InputError("an assumed separation is false in the diagram; change the diagram")
    return [premise for premise in assume if not _is_of_cut_diagram(premise)]


def _judged(claim: Term, model: Graph | SCM, assume: Sequence[Term]) -> Verdict:
    assume = _without_separations(assume, model)
    if not isinstance(model, Graph):
        try:
            return _on_equations(claim, model, assume)
        except InputError as error:  # such as impossible evidence; other steps are still judged
            return Verdict(claim, "unproved", why=(error.message,))
    problem = _problem(claim, model, assume)
    narrow, wide = (with_ranges(problem, half_open=each) for each in (False, True))
    verdict = _on_diagram(wide, model)
    if verdict.verdict == "proved" and narrow != wide:
        verdict = _on_diagram(narrow, model)
        if verdict.verdict != "proved":
            return Verdict(claim, "unproved", why=doubt_of_ranges(narrow.assume, wide.assume))
    note = "an assumed range of a variable is read as holding under every intervention"
    return verdict if narrow == problem else verdict._replace(notes=(*verdict.notes, note))


def _denied(claim: Term) -> Term | None:
    """The equation between averages, or the independence, that a claim denies in general.

    A conclusion, or a claim that a quantity is not some number, is relied on in the model at hand,
    as when one divides by it. So it is no such denial, and must hold in every model.
    """
    match claim:
        case Relation(left, "!=", right) if not is_unit_level(claim):
            return Relation(left, "=", right) if mentioned([left]) and mentioned([right]) else None
        case Logic("not", (Independent() as independence,)):
            return independence
    return None


def _denial(denied: Term, claim: Term, model: Graph | SCM, assume: Sequence[Term]) -> Verdict:
    """An author who writes `!=` means "not in general", since paths may always cancel."""
    opposite = _judged(denied, model, assume)
    opposite = doubted(opposite._replace(statement=denied, model=model, assumptions=tuple(assume)))
    notes = ("a denial is read as `not in general`: one model in which it is so proves it",)
    if opposite.verdict == "refuted":
        return Verdict(claim, "proved", (Ground("not in general", opposite.why),), notes=notes)
    if opposite.verdict == "unproved":
        return opposite
    example = _judged(claim, model, assume).counterexample
    why = ("what it denies holds in every model, by ", opposite.rule)
    return Verdict(claim, "refuted" if example else "unproved", (), why, example, notes=notes)


def _is_of_cut_diagram(statement: Term) -> bool:
    return isinstance(statement, Independent) and bool(statement.cut_into or statement.cut_out_of)


def _problem(claim: Term, graph: Graph, assume: Sequence[Term]) -> Problem:
    full = graph.full
    if isinstance(claim, Independent) and _is_of_cut_diagram(claim):
        cut = full.cut(full.mask(claim.cut_into), full.mask(claim.cut_out_of))
        return Problem(Independent(claim.left, claim.right, claim.given), cut, graph.values)
    return Problem(claim, full, graph.values, tuple(assume))


def _on_equations(claim: Term, model: SCM, assume: Sequence[Term]) -> Verdict:
    from symcausal.checking.equations import by_closed_forms

    if model.loops or not all(name in model.variables for name in mentioned([claim, *assume])):
        if _is_of_cut_diagram(claim):
            return Verdict(claim, "unproved", why=("separation is not read from such equations",))
        return by_closed_forms(claim, model, assume)
    problem = _problem(claim, model.graph, assume)
    if _is_of_cut_diagram(claim):
        return _on_diagram(problem, model.graph)
    # The closed forms have the last word, since equations need not have a diagram's positivity.
    by_rules, _ = _attempt(problem, model.graph, SHORT_PROOF)
    if by_rules.verdict == "proved" and isinstance(claim, Independent) and not assume:
        return by_rules
    verdict = by_closed_forms(claim, model, assume)
    if verdict.verdict == "refuted" or by_rules.verdict != "proved":
        return verdict
    if verdict.verdict == "proved":
        return by_rules
    is_strict = isinstance(claim, Relation) and claim.comparison in ("<", ">", "!=")
    if is_strict:
        return verdict
    used = [each for each in assume if Ground("assumption", (each,)) in by_rules.grounds]
    if names := unvaried(claim, used, model):
        why = (
            "it holds on the diagram of the equations where no stratum is empty, but they may "
            f"leave `{names[0]}` no chance of some value; check it on their `graph`"
        )
        return Verdict(claim, "unproved", why=(why,))
    return by_rules


def _attempt(problem: Problem, graph: Graph, effort: int) -> tuple[Verdict, bool]:
    """Proved or unproved; and whether more effort might change that."""
    budget, why = Budget(effort), "no proof was found"
    try:
        if method := prove(problem, budget):
            grounds = grounds_of(problem, graph, method, budget.spent)
            return Verdict(problem.statement, "proved", grounds), False
    except TooLarge as error:
        return Verdict(problem.statement, "unproved", why=(error.message,)), True
    except Inapplicable:
        why = "no rule covers a part of it"
    return Verdict(problem.statement, "unproved", why=(why,)), False


def _on_diagram(problem: Problem, graph: Graph) -> Verdict:
    verdict, was_cut_short = _attempt(problem, graph, SHORT_PROOF)
    search, found = Search(problem), None
    if was_cut_short and not (found := search.refutation(SHORT_SEARCH)):
        verdict, _ = _attempt(problem, graph, MAX_OPERATIONS)
    if verdict.verdict == "unproved":
        found = found or search.refutation()
        unproved = verdict._replace(why=(*verdict.why, f", and {search.obstacle()}"))
        if found:
            return _refuted(problem, graph, found)
        return _refuted_if_linear(problem, graph) or unproved
    return _in_view_of_assumptions(verdict, problem, graph, search)


def _refuted_if_linear(problem: Problem, graph: Graph) -> Verdict | None:
    """A shifted dose, as in `Y_{X + 1}`, leaves every finite domain, but not the real line."""
    parts = subterms(counterfactual_form(problem.statement))
    doses = [value for part in parts if isinstance(part, Variable) for _, value in part.do]
    is_shifted = not all(isinstance(dose, Constant | Symbol | Variable) for dose in doses)
    if not is_shifted or problem.domains or len(problem.graph.names) > MAX_LINEAR:
        return None
    from symcausal.checking.equations import by_closed_forms

    with suppress(SymcausalError):
        verdict = by_closed_forms(problem.statement, SCM.linear(graph), problem.assume)
        if example := verdict.counterexample:
            own = {s for term in (problem.statement, *problem.assume) for s in free_symbols(term)}
            example = example._replace(values={s: v for s, v in example.values.items() if s in own})
            why = "it fails in a linear model of the diagram"
            return verdict._replace(why=(why,), counterexample=example)
    return None


def _in_view_of_assumptions(
    verdict: Verdict, problem: Problem, graph: Graph, search: Search
) -> Verdict:
    """Assumptions may conflict, or rule out the positivity on which a proof rests.

    An empty stratum of no weight does a proof no harm, since a conditional mean is bounded. One
    over a unit's own chance is not: weighting cannot stand in for units that do not exist.
    """
    used = [s for s in problem.assume if Ground("assumption", (s,)) in verdict.grounds]
    divisors, rare = _random_divisors(problem.statement), scarce(problem.assume)
    doubtful = [each for each in problem.assume if not keeps_positivity(each)]
    is_weighted = not set(mentioned(divisors)).isdisjoint(mentioned(doubtful))
    is_touched = not rare.isdisjoint(mentioned([problem.statement]))
    if not is_weighted and not is_touched and all(isinstance(s, Independent) for s in used):
        return verdict
    found = search.example()
    if found and not found.trial.holds:
        return _refuted(problem, graph, found)
    if (
        is_weighted
        and not search.has_positivity
        and not (found and all(_never_vanishes(each, found) for each in divisors))
    ):
        why = "it divides by a chance that the assumptions may make 0"
        found = search.refutation()
        return (
            _refuted(problem, graph, found)
            if found
            else Verdict(problem.statement, "unproved", why=(why,))
        )
    if found:
        return verdict
    if search.is_undefined and not search.has_positivity:
        return Verdict(problem.statement, "unproved", why=(search.obstacle(),))
    if is_proved(problem._replace(statement=Relation(ONE, "<=", ZERO)), Budget()):
        return Verdict(problem.statement, "unproved", why=("the assumptions conflict",))
    return verdict._replace(notes=(f"it follows from the assumptions, but {search.obstacle()}",))


def _never_vanishes(divisor: Term, found: Refutation) -> bool:
    """The chance of a unit's own value is never 0 for that unit, but may be for another value."""

    def at_any_value(part: Term) -> Term:
        if not isinstance(part, Probability):
            return part
        events = (
            takes(e, Symbol(f"#{e.name}", e.name)) if isinstance(e, Variable) else e
            for e in part.events
        )
        return Probability(tuple(events), part.given, part.do)

    claim = Relation(rewrite(unfold(divisor), at_any_value), "!=", ZERO)
    return all(each.holds for each in trials(claim, found.model, found.trial.values))


def _random_divisors(statement: Term) -> list[Term]:
    """A definition's symbols may stand for a unit's own values, so all its divisors count."""
    named = [part for each in definitions_in(statement) for part in subterms(each.body)]
    parts = [*subterms(statement), *named]
    divisors = [part.denominator for part in parts if isinstance(part, Ratio)]
    divisors += [p.base for p in parts if isinstance(p, Power) and is_negative(p.exponent)]
    return [each for each in divisors if random_variables(each) or each in named]


def _distinctions(claim: Term, found: Refutation) -> list[Term]:
    """That symbols for one variable differ, if in the counterexample some do not."""
    values = found.trial.values
    pairs = [(a, b) for a, b in combinations(free_symbols(claim), 2) if a.of and a.of == b.of]
    if not isinstance(claim, Relation) or is_unit_level(claim):
        return []
    coincide = any(values[a] == values[b] for a, b in pairs)
    return [Relation(a, "!=", b) for a, b in pairs] if coincide else []


def _refuted(problem: Problem, graph: Graph, found: Refutation) -> Verdict:
    if distinct := _distinctions(problem.statement, found):
        # An author thinks of x and x' as different, and is better served by a model where they are.
        guarded = problem._replace(statement=Logic("implies", (*distinct, problem.statement)))
        if is_proved(guarded, Budget()):
            guard = distinct[0] if len(distinct) == 1 else Logic("and", tuple(distinct))
            why = ("it fails only where two symbols stand for the same value",)
            example, repair = as_counterexample(found, problem), ("it holds where ", guard)
            return Verdict(problem.statement, "refuted", (), why, example, (repair,))
        found = Search(guarded).refutation(SHORT_SEARCH) or found
    repairs = repairs_of(problem, found)
    return Verdict(
        problem.statement,
        "refuted",
        why=why_false(problem, graph, found.model, repairs.slip),
        counterexample=as_counterexample(found, problem),
        repairs=repairs.phrases,
    )
