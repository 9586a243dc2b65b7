"""Statements as equations between probabilities, and the part of a diagram that they concern."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from symcausal.graphs.admg import Admg, members
from symcausal.rules.forms.factors import REAL
from symcausal.terms.arithmetic import ONE
from symcausal.terms.binding import free_symbols, fresh, substitute
from symcausal.terms.nodes import (
    Constant,
    Independent,
    Logic,
    Mul,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.vocabulary import Domains, Vocabulary
from symcausal.terms.walks import children, definitions_in, subterms
from symcausal.terms.worlds import intervened
from symcausal.theory.assumptions import is_unit_level, mentioned

Item = TypeVar("Item")

MAX_SPLIT = 4
"""An assumed independence of up to so many variables is also used for each subset of them."""

INDEPENDENT_VALUE = "#="
"""Opens the name of a symbol for a value of one of two things that are independent."""


def certain(statement: Term) -> Relation:
    """On a diagram, any unit may be given mass; so to hold in every unit is to be certain."""
    return Relation(Probability((statement,)), "=", ONE)


def product_form(statement: Independent, vocabulary: Vocabulary | None = None) -> Relation:
    """`P(a, b, c) P(c) = P(a, c) P(b, c)`, with a new symbol for each value.

    With a vocabulary, the symbols are fit to print.
    """
    values: dict[Term, Symbol] = {}

    def event(part: Term) -> Term:
        if isinstance(part, Relation | Logic):
            return part
        of = part.name if isinstance(part, Variable) else REAL
        stem = "#" if part in statement.given else INDEPENDENT_VALUE
        symbol = Symbol(f"{stem}{len(values)}", of)
        if vocabulary:
            usual = vocabulary.value_of(of) if isinstance(part, Variable) else Symbol("k")
            symbol = fresh(usual, {*free_symbols(statement), *values.values()})
        return Relation(part, "=", values.setdefault(part, symbol))

    left, right, given = (tuple(map(event, parts)) for parts in statement.fields()[:3])
    both = Mul((Probability(left + right + given), Probability(given)))
    return Relation(both, "=", Mul((Probability(left + given), Probability(right + given))))


def equations_of(statement: Term, graph: Admg | None) -> Iterator[Relation]:
    """Equations between quantities that follow from a statement."""
    if isinstance(statement, Independent) and not (statement.cut_into or statement.cut_out_of):
        for left in _subsets(statement.left):
            for right in _subsets(statement.right):
                equation = product_form(Independent(left, right, statement.given))
                for each in (equation, *_summed_over_strata(equation, graph)):
                    yield from _with_own_values(each)
    elif isinstance(statement, Relation) and statement.comparison == "=":
        yield certain(statement) if is_unit_level(statement) else statement


def _summed_over_strata(equation: Relation, graph: Admg | None) -> list[Relation]:
    """The normal form sums out a condition that has no child, so the equation must do so too."""
    joint, stratum = children(equation.left)
    indices = tuple(
        symbol
        for symbol in free_symbols(stratum)
        if symbol.name[0] == "#" and symbol.of and symbol.of != REAL
        if graph is None or not graph.children_of(graph.mask([symbol.of]))
    )
    summed = Relation(Sum(indices, joint), "=", Sum(indices, Ratio(equation.right, stratum)))
    return [summed] if indices else []


def _subsets(parts: Sequence[Item]) -> list[tuple[Item, ...]]:
    sizes = range(1, len(parts) + 1) if len(parts) <= MAX_SPLIT else (1, len(parts))
    return [subset for size in sizes for subset in combinations(parts, size)]


def _with_own_values(equation: Relation) -> Iterator[Relation]:
    """Also the cases in which a variable takes the value forced on it, since worlds merge there."""
    parts = list(subterms(equation))
    forced = dict.fromkeys(pair for part in parts if isinstance(part, Variable) for pair in part.do)
    pairs = [
        (symbol, value)
        for symbol in (symbol for symbol in free_symbols(equation) if symbol.name[0] == "#")
        for name, value in forced
        if name == symbol.of and isinstance(value, Symbol | Constant)
    ]
    for chosen in ((), *_subsets(pairs)):
        case = substitute(equation, dict(chosen))
        assert isinstance(case, Relation)
        yield case


def restricted(
    graph: Admg, terms: Sequence[Term], assume: Sequence[Term], domains: Domains
) -> Admg:
    """The latent projection on the variables mentioned, less the arrows that are assumed idle."""
    statements = [*terms, *assume]
    graph = graph.project(graph.mask(mentioned(statements)))
    if not assume:
        return graph
    statements += [definition.body for definition in definitions_in(*statements)]
    # A parent that is the same in every world needs no subscript: no other value of it matters.
    varying = graph.descendants(graph.mask(v for each in statements for v in intervened(each)))
    parents = graph.parents.copy()
    for statement in assume:
        match statement:
            case Relation(Variable(name, do), "=", Variable(other, redo)) if name == other:
                node = graph.index[name]
                for one, two in (dict(do), dict(redo)), (dict(redo), dict(do)):
                    if name not in one | two and not graph.parents[node] & varying & ~graph.mask(
                        one
                    ):
                        parents[node] &= ~graph.mask(_idle(one, two, domains))
    return graph.with_edges(graph.nodes, parents, graph.siblings)


def coarsened(graph: Admg, statements: Sequence[Term]) -> Admg:
    """A diagram with more models, in which only the variables that are forced have children.

    Any other parent becomes a part of its child's noise. An assumed independence then speaks of
    whole factors, where the finer diagram would have split them.
    """
    statements = [*statements, *(each.body for each in definitions_in(*statements))]
    graph = graph.project(graph.mask(mentioned(statements)))
    forced = graph.mask(name for each in statements for name in intervened(each))
    sources = {node: graph.ancestors(graph.bits[node], ~forced) for node in members(graph.nodes)}
    parents, siblings = [0] * len(graph.bits), [0] * len(graph.bits)
    for node, own in sources.items():
        parents[node], near = graph.parents_of(own) & forced, own | graph.siblings_of(own)
        siblings[node] = sum(graph.bits[i] for i in sources if i != node and sources[i] & near)
    return graph.with_edges(graph.nodes, parents, siblings)


def _idle(one: dict[str, Term], other: dict[str, Term], domains: Domains) -> list[str]:
    """The forced variables that have no effect, if an outcome is the same in the two worlds."""
    fixed = [name for name, v in one.items() if not (isinstance(v, Symbol) and v.of == name)]
    if not fixed:
        used = {part for value in other.values() for part in subterms(value)}
        return [name for name, value in one.items() if value not in used]
    name = fixed[0]
    covers = {one[name], other.get(name)} == set(map(Constant, domains.get(name, ())))
    return fixed if len(fixed) == 1 and covers and other == one | {name: other[name]} else []
