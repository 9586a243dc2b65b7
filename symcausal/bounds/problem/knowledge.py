"""What is known and assumed, sorted by how a linear program can use it."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from symcausal.bounds.problem.linear import in_subscripts, named_in
from symcausal.bounds.problem.response import MAX_TYPES
from symcausal.budget import Budget
from symcausal.data.evaluation import Evaluator
from symcausal.errors import Undecided
from symcausal.graphs.graph import Graph
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.formulas.strata import Strata
from symcausal.identify.search import solve
from symcausal.rules.premises import keeps_positivity, of_every_unit
from symcausal.terms.arithmetic import takes
from symcausal.terms.binding import free_symbols, unfold
from symcausal.terms.nodes import (
    Average,
    Constant,
    Independent,
    Logic,
    Probability,
    Relation,
    Symbol,
    Term,
    Value,
    Variable,
)
from symcausal.terms.walks import subterms

MAX_EXACT_WORK = 60_000_000
"""For the duals of all the exact programs of a query, in comparisons of rays."""

Values = Mapping[Symbol, Value]


class Regime(NamedTuple):
    """The variables of a known distribution, `P(measured | do(forced), given)`."""

    measured: frozenset[str]
    given: frozenset[str]
    forced: frozenset[str]
    arms: frozenset[tuple[str, Value]] = frozenset()
    """The forced variables that the experiment sets to one value only."""
    whole: bool = True
    """Whether it is known at all values of the others, in one world."""


class Knowledge:
    def __init__(
        self,
        query: Term,
        graph: Graph,
        known: Sequence[Probability],
        assume: Sequence[Term],
        most_types: int = MAX_TYPES,
    ) -> None:
        known = tuple(_completed(each, graph) for each in known)
        assume = tuple(part for each in assume for part in _conjuncts(each))
        self.graph, self.known, self.assume = graph, known, assume
        self.most_types, self.budget = most_types, Budget(MAX_EXACT_WORK)
        everything = Regime(frozenset(graph.observed), frozenset(), frozenset())
        self.regimes = [_regime(each) for each in known] or [everything]

        self.independences = [each for each in assume if isinstance(each, Independent)]
        self.is_even = all(r.whole and not r.arms for r in self.regimes) and all(
            keeps_positivity(each) and not isinstance(each, Independent) for each in assume
        )
        """Whether a distribution that is known at some values of its conditions is so at all."""
        self.of_units: dict[Term, Term] = {}
        """Statements about every unit, such as monotonicity: as stated, and in subscripts."""
        self.of_averages: dict[Term, Term] = {}
        for statement in assume:
            read, forced = named_in(statement)
            declared = all(v in graph.values and v not in graph.latent for v in read | forced)
            if declared and not any(isinstance(p, Independent) for p in subterms(statement)):
                plain = of_every_unit(in_subscripts(statement, graph))
                averaged = any(isinstance(part, Average) for part in subterms(plain))
                (self.of_averages if averaged else self.of_units)[statement] = plain

        self.linear = [*self.of_units.values(), *self.of_averages.values()]

        names = set().union(*named_in(*assume), *(each for r in self.regimes for each in r[:3]))
        visible = graph.full.mask(sorted(names)) | graph.structure.mask(
            sorted(set().union(*named_in(query)))
        )
        self.structure = graph.structure.project(visible)
        """The diagram without the variables of which nothing is known, assumed or asked."""
        self._arbitrary: set[Symbol] = set()
        self._formulas: dict[Term, Term | None] = {}
        self._grounds: dict[Term, set[Term]] = {}
        self._strata = Strata(graph, assume)

    def formula(self, term: Term) -> Term | None:
        """A term in the known distributions, if the diagram identifies it."""
        if term not in self._formulas:
            found = term if self._is_given(term) else self._identified(term)
            self._formulas[term] = None if found and self._strata.empty_in(found) else found
        return self._formulas[term]

    def grounds(self, formulas: Iterable[Term]) -> set[Term]:
        """The assumed independences by which any part of the formulas was found."""
        parts = (part for each in formulas for part in subterms(each)) if self._grounds else ()
        return {statement for part in parts for statement in self._grounds.get(part, ())}

    def arbitrary_in(self, formula: Term) -> list[Symbol]:
        """The free symbols on which a formula does not depend, such as the napkin's `z`."""
        free = free_symbols(formula) if self._arbitrary else ()
        return [symbol for symbol in free if symbol in self._arbitrary]

    def value(self, formula: Term, data: Evaluator, values: Values) -> Fraction:
        return Fraction(data.value(formula, values, self.arbitrary_in(formula)))

    def _identified(self, term: Term) -> Term | None:
        try:
            answer = solve(term, self.graph, self.known, self.independences)
        except (Obstructed, Undecided):
            return None
        self._arbitrary.update(answer.arbitrary())
        formula = unfold(answer.result())
        if used := answer.used():
            self._grounds.setdefault(formula, set()).update(used)
        return formula

    def _is_given(self, term: Term) -> bool:
        if not isinstance(term, Probability):
            return False
        names = []
        for event in (*term.events, *term.given):
            match event:
                case Relation(Variable(name, ()), "=", Constant() | Symbol()):
                    names.append(name)
                case _:
                    return False
        measured, given = set(names[: len(term.events)]), set(names[len(term.events) :])
        arms = {(name, value.value) for name, value in term.do if isinstance(value, Constant)}
        return all(isinstance(value, Constant | Symbol) for _, value in term.do) and any(
            each.whole
            and dict(term.do).keys() == each.forced
            and arms >= each.arms
            and measured <= each.measured
            and each.given <= given <= each.given | each.measured
            for each in self.regimes
        )


def _completed(distribution: Probability, graph: Graph) -> Probability:
    """The chance of one value of a binary variable gives that of the other."""
    match distribution.events:
        case (Relation(Variable(name) as variable, "=", Constant(value)),):
            values = graph.values.get(name, ())
            if len(values) == 2 and value in values:
                event = takes(variable, graph.vocabulary.value_of(name))
                return Probability((event,), distribution.given, distribution.do)
    return distribution


def _conjuncts(statement: Term) -> Sequence[Term]:
    match statement:
        case Logic("and", parts) if any(isinstance(p, Average) for p in subterms(statement)):
            return parts
    return (statement,)


def _regime(distribution: Probability) -> Regime:
    measured, given = named_in(*distribution.events)[0], named_in(*distribution.given)[0]
    worlds = {part.do for part in subterms(distribution) if isinstance(part, Variable)}
    do = (*distribution.do, *(pair for world in worlds if len(worlds) == 1 for pair in world))
    arms = frozenset((name, value.value) for name, value in do if isinstance(value, Constant))
    whole = len(worlds) == 1 and all(map(_any_value, (*distribution.events, *distribution.given)))
    forced = named_in(distribution)[1]
    return Regime(frozenset(measured), frozenset(given), frozenset(forced), arms, whole)


def _any_value(event: Term) -> bool:
    match event:
        case Variable(_, do) | Relation(Variable(_, do), "=", Symbol()):
            return all(isinstance(value, Constant | Symbol) for _, value in do)
    return False
