"""Small changes that would make a refuted step right. Each one offered is proved."""

from collections.abc import Iterator, Sequence
from itertools import islice

from symcausal.checking.problem import Problem, is_proved
from symcausal.checking.refuting import Refutation, Search
from symcausal.checking.routes import Mean, fixed_by, means_in, only_in, rebuilt, replaced, subject
from symcausal.checking.shrinking import edges_of, with_edges
from symcausal.checking.trials import trial
from symcausal.rules.premises import is_unit_level, mentioned
from symcausal.terms.arithmetic import ONE, add, negate, subtract, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Add,
    Average,
    Comparison,
    Constant,
    Independent,
    Phrase,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.walks import children, map_children, subterms
from symcausal.terms.worlds import counterfactual_form

MAX_CANDIDATES = 150
"""Changes of one term that are tried in the counterexample."""
MAX_ATTEMPTS = 12
"""Proofs tried for each kind of repair."""

_OTHER_SIGNS: dict[str, list[Comparison]] = {"<=": [">="], ">=": ["<="], "<": ["<="], ">": [">="]}


def repairs_of(problem: Problem, found: Refutation) -> tuple[Phrase, ...]:
    """At most one change to the step, and one to what is assumed."""
    kinds = _changed_step(problem, found), _changed_setting(problem)
    return tuple(repair for kind in kinds for repair in islice(kind, 1))


def _changed_step(problem: Problem, found: Refutation) -> Iterator[Phrase]:
    claim = problem.statement
    if not isinstance(claim, Relation) or is_unit_level(claim):
        return
    for sign in _OTHER_SIGNS.get(claim.comparison, ()):
        if is_proved(problem._replace(statement=Relation(claim.left, sign, claim.right))):
            yield (f"it holds with {sign} in place of {claim.comparison}",)
    model, values, attempts = found.model, found.trial.values, 0
    model.budget.left = model.budget.limit
    for old, new in islice(_candidates(claim, problem), MAX_CANDIDATES):
        repaired = Relation(claim.left, claim.comparison, replaced(claim.right, {old: new}))
        is_idle = canonical(repaired.right) == canonical(claim.left)
        if is_idle or not set(free_symbols(repaired)) <= values.keys():
            continue
        if attempts < MAX_ATTEMPTS and trial(repaired, model, values).holds:
            attempts += 1
            if is_proved(problem._replace(statement=repaired)):
                yield ("it holds with ", new, " in place of ", old)


def _candidates(claim: Relation, problem: Problem) -> Iterator[tuple[Term, Term]]:
    """A part of the right side, and what the author may have meant."""
    news = only_in(claim.right, claim.left) or means_in(claim.right)
    everything = means_in(claim.left) + means_in(claim.right)
    events = list(dict.fromkeys(event for mean in everything for event in mean.given))
    events += [takes(*pair) for mean in everything for pair in mean.do]
    for mean in news:
        for other in _near(mean, list(dict.fromkeys(events)), problem):
            yield mean, other
    for part in subterms(claim.right):
        for place, term in enumerate(part.terms) if isinstance(part, Add) else ():
            terms = children(part)
            yield part, add([*terms[:place], negate(term), *terms[place + 1 :]])
    for mean in news:
        yield mean, subtract(ONE, mean)
        for old in only_in(claim.left, claim.right):
            yield from [(mean, old)] * (subject(old) == subject(mean))


def _near(mean: Mean, events: Sequence[Term], problem: Problem) -> Iterator[Term]:
    """With one condition fewer or more, or with another value in one place."""
    for event in mean.given:
        yield rebuilt(mean, tuple(e for e in mean.given if e != event), mean.do)
    present = mentioned([mean])
    for event in events:
        if (pair := fixed_by(event)) and pair[0] not in present:
            yield rebuilt(mean, (*mean.given, event), mean.do)
    symbols = list(dict.fromkeys(p for p in subterms(problem.statement) if isinstance(p, Symbol)))
    for name in present:
        options = [
            *map(Constant, problem.domains.get(name, ())),
            *(s for s in symbols if s.of == name),
        ]
        for value in options:
            if (changed := _with_value(mean, name, value)) != mean:
                yield changed


def _with_value(term: Term, name: str, value: Term) -> Term:
    match term:
        case Relation(Variable() as variable, "=", _) if variable.name == name:
            return takes(variable, value)
    term = map_children(term, lambda child: _with_value(child, name, value))
    if isinstance(term, Variable | Average):
        do = tuple((each, value if each == name else old) for each, old in term.do)
        return type(term)(*term.fields()[:-1], do)
    return term


def _changed_setting(problem: Problem) -> Iterator[Phrase]:
    for statement in islice(_assumptions(problem), MAX_ATTEMPTS):
        stronger = problem._replace(assume=(*problem.assume, statement))
        if is_proved(stronger) and Search(stronger).is_satisfiable():
            yield ("it holds if we assume ", statement)
    edges = edges_of(problem)
    for edge in edges[:MAX_ATTEMPTS]:
        graph = with_edges(problem.graph, [other for other in edges if other != edge])
        if is_proved(problem._replace(graph=graph)):
            yield (f"it holds if the diagram has no edge {edge}",)
    for name in mentioned([problem.statement])[:MAX_ATTEMPTS]:
        binary = problem._replace(domains={name: (0, 1), **problem.domains})
        if name not in problem.domains and is_proved(binary):
            yield (f"it holds if {name} is declared to take the values 0 and 1",)


def _assumptions(problem: Problem) -> Iterator[Term]:
    """Ignorability and monotonicity, for each outcome and treatment that the step speaks of."""
    parts = list(subterms(counterfactual_form(problem.statement)))
    variables = list(dict.fromkeys(part for part in parts if isinstance(part, Variable)))
    graph = problem.graph
    for outcome, treatment in dict.fromkeys(
        (v.name, v.do[0][0]) for v in variables if len(v.do) == 1
    ):
        affected = graph.descendants(graph.mask([treatment]))
        if outcome == treatment or not graph.mask([outcome]) & affected:
            continue
        others = graph.mask(mentioned([problem.statement])) & ~affected
        covariates = tuple(map(Variable, graph.named(others)))
        potential = Variable(outcome, ((treatment, Symbol(treatment.lower(), treatment)),))
        yield Independent((potential,), (Variable(treatment),), covariates)
        if set(problem.domains.get(treatment, ())) == {0, 1}:
            low, high = (Variable(outcome, ((treatment, Constant(value)),)) for value in (0, 1))
            yield Independent((low, high), (Variable(treatment),), covariates)
            yield Relation(high, ">=", low)
