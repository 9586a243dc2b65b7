"""Use an assumed equation between variables, such as `Y(d) = Y(0) + b d`, by substitution."""

from collections.abc import Sequence

from symcausal.graphs.admg import Admg
from symcausal.terms.arithmetic import add, negate
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import (
    Add,
    Average,
    Cases,
    Constant,
    Independent,
    Logic,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import definitions_in, map_children, rewrite, subterms
from symcausal.terms.worlds import counterfactual_form, intervened
from symcausal.theory.assumptions import keeps_positivity, mentioned


def substituted(term: Term, assume: Sequence[Term]) -> Term:
    """A term with the same value, in which each equation has been used once."""
    for statement in assume:
        if solved := solution(statement):
            term = _replaced(counterfactual_form(term), *solved)
    return term


def structural(graph: Admg, domains: Domains, assume: Sequence[Term]) -> list[Term]:
    """`Y = b X + c W` holds under intervention too, if `Y`'s noise is independent of its parents.

    For then, by positivity, each unit has its like at any values of the parents. Declared values
    of `Y` might rule some of those out.
    """
    doubtful = [each for each in assume if not keeps_positivity(each)]
    if len(doubtful) != 1 or not (solved := solution(doubtful[0])):
        return list(assume)
    own = graph.mask([solved[0].name])
    parents = graph.parents_of(own)
    do = tuple((name, Symbol(f"#{name}", name)) for name in graph.named(parents))
    is_factual = not intervened(doubtful[0]) and not definitions_in(doubtful[0])
    if not is_factual or graph.mask(mentioned([solved[1]])) & ~parents:
        return list(assume)
    if solved[0].name in domains or graph.siblings_of(own) & graph.ancestors(parents):
        return list(assume)
    formula = rewrite(
        solved[1], lambda part: dict(do)[part.name] if isinstance(part, Variable) else part
    )
    return [Relation(Variable(solved[0].name, do), "=", formula), *assume]


def solution(statement: Term) -> tuple[Variable, Term] | None:
    """The variable with which the equation opens, and what it equals."""
    if not isinstance(statement, Relation) or statement.comparison != "=":
        return None
    if any(isinstance(part, Average) for part in subterms(statement)):
        return None
    for one, other in (statement.left, statement.right), (statement.right, statement.left):
        first, *rest = one.terms if isinstance(one, Add) else (one,)
        if isinstance(first, Variable) and all(
            isinstance(value, Constant) or (isinstance(value, Symbol) and value.of == name)
            for name, value in first.do
        ):
            return first, add((other, *map(negate, rest)))
    return None


def _replaced(term: Term, pattern: Variable, value: Term) -> Term:
    def walk(part: Term) -> Term:
        if isinstance(part, Variable):
            return _instance(part, pattern, value)
        if isinstance(part, Average) and any(isinstance(p, Variable) for p in _entries(part)):
            # A bare variable stands for the unit's own value, and must stay a variable.
            own = {p for p in _entries(part) if isinstance(p, Variable)}
            return map_children(part, lambda child: child if child in own else walk(child))
        return part if isinstance(part, Independent) else map_children(part, walk)

    return walk(term)


def _entries(average: Average) -> tuple[Term, ...]:
    return (*getattr(average, "events", ()), *average.given)


def _instance(variable: Variable, pattern: Variable, value: Term) -> Term:
    """By composition, a variable that is not forced may be forced to the value that it has."""
    forced = dict(variable.do)
    if variable.name != pattern.name or not forced.keys() <= dict(pattern.do).keys():
        return variable
    pairs = [(forced.get(v) or Variable(v, variable.do), wanted) for v, wanted in pattern.do]
    result = substitute(value, {s: actual for actual, s in pairs if isinstance(s, Symbol)})
    tests = tuple(Relation(actual, "=", c) for actual, c in pairs if isinstance(c, Constant))
    return Cases(((result, Logic("and", tests)),), variable) if tests else result
