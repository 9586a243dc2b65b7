"""A further upper bound, where a mediator's responses are independent of the outcome's.

Split a joint probability by the mediator's value in each world. Each summand is then a product of
two probabilities, and is at most the product of their upper bounds. For PNS, that gives the bounds
of Mueller, Li and Pearl (2022) for a pure mediator and for a partial one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import compress, product

from symcausal.bounds.intervals.interval import Interval
from symcausal.bounds.problem.knowledge import Knowledge, Values
from symcausal.bounds.problem.linear import in_subscripts, named_in
from symcausal.bounds.problem.response import Unsupported
from symcausal.bounds.programs.relaxation import UPPER, extreme
from symcausal.data.evaluation import Evaluator
from symcausal.errors import TooLarge, Undecided
from symcausal.graphs.counterfactuals import minimise, open_counterfactual_path
from symcausal.terms.arithmetic import ONE, ZERO, add, divide, multiply
from symcausal.terms.nodes import (
    Call,
    Constant,
    Probability,
    Relation,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.worlds import random_variables

MAX_PRODUCTS = 25

Event = tuple[Variable, Term]


class MediatedInterval(Interval):
    """`products` is empty where the query is sharp without them, or does not split."""

    def __init__(self, query: Term, knowledge: Knowledge, formulas: bool) -> None:
        super().__init__(query, knowledge, formulas)
        self.products: list[list[Interval]] = []
        self.evidence: Term = ONE
        self.alone = False
        """Whether the sum of products is never above another upper term, and so replaces them."""
        self._divisor: Term = ONE
        if not self.sharp and isinstance(query, Probability):
            with suppress(Unsupported, Undecided, TooLarge):
                self._split(query, formulas)

    def _split(self, query: Probability, formulas: bool) -> None:
        knowledge, g = self.knowledge, self.knowledge.structure
        read, forced = map(g.mask, named_in(query))
        affected = g.descendants(forced)
        stratum = tuple(
            event
            for event in query.given
            if _gives_a_value(event) and not g.mask(named_in(event)[0]) & affected
        )
        evidence = tuple(each for each in query.given if each not in stratum)
        events = _in_worlds((*query.events, *evidence), set(g.named(forced)))
        if evidence:
            self.evidence = Probability(evidence, stratum)
        divisor = knowledge.formula(self.evidence) if evidence else ONE
        between = affected & g.ancestors(read) & ~read & ~forced
        for mediator in g.named(between) if events and divisor else ():
            if pairs := _factors(events, stratum, mediator, knowledge):
                products = [[Interval(p, knowledge, formulas) for p in pair] for pair in pairs]
                factors = [each for pair in products for each in pair]
                if evidence and not all(each.sharp for each in factors):
                    continue  # the term would be long, for little gain
                for factor in factors if formulas else ():
                    factor.end(UPPER)  # so that one too large is met here
                self.products, self._divisor = products, divisor or ONE
                self._inner += factors
                self.alone = all(each.sharp for each in factors) and self._below_margins(pairs)
                return

    def _below_margins(self, pairs: Sequence[Sequence[Probability]]) -> bool:
        """With one typed variable and nothing assumed, the other terms are the worlds' margins.

        Such a margin is a sum of products too, one for each value of the mediator. It is no smaller
        than ours if these are identified, and no value occurs in two of our products.
        """
        frames = [each for bounds in self.bounded for each in bounds.best]
        levels = [event for first, _ in pairs for event in first.events]
        margins = [Probability((e,), p.given) for pair in pairs for p in pair for e in p.events]
        return (
            not self.knowledge.assume
            and all(each.simple and len(each.stratum.typed) == 1 for each in frames)
            and len(set(levels)) == len(levels)
            and all(map(self.knowledge.formula, margins))
        )

    def end(self, end: int) -> Term:
        own = super().end(end)
        if end != UPPER or not self.products:
            return own
        pairs = ([factor.end(UPPER) for factor in pair] for pair in self.products)
        cap = divide(add(multiply(pair) for pair in pairs if ZERO not in pair), self._divisor)
        terms = own.arguments if isinstance(own, Call) else (own,)
        return cap if self.alone else extreme(UPPER, [*terms, cap])

    def number(self, end: int, data: Evaluator, values: Values) -> Fraction:
        own = super().number(end, data, values)
        if end != UPPER or not self.products:
            return own
        total = sum(
            a.number(UPPER, data, values) * b.number(UPPER, data, values) for a, b in self.products
        )
        return min(own, total / self.knowledge.value(self._divisor, data, values))

    def ingredients(self) -> Iterator[Term]:
        yield from super().ingredients()
        for pair in self.products:
            for factor in pair:
                yield from factor.ingredients()


def _gives_a_value(event: Term) -> bool:
    """Independence given a variable does not carry over to a range of its values."""
    match event:
        case Relation(Variable(_, ()), "=", Constant() | Symbol()):
            return True
    return False


def _in_worlds(entries: Terms, treatments: set[str]) -> list[Event]:
    """By consistency, a factual variable is the one under the treatment that was seen.

    Empty unless each entry gives the value of a variable whose subscripts are fixed.
    """
    events: list[Event] = []
    for entry in entries:
        match entry:
            case Relation(Variable(_, do) as variable, "=", Constant() as value) if all(
                isinstance(each, Constant) for _, each in do
            ):
                events.append((variable, value))
            case _:
                return []
    seen = tuple(
        {v.name: value for v, value in events if v.name in treatments and not v.do}.items()
    )
    return [
        (v if v.do or v.name in treatments else Variable(v.name, seen), value)
        for v, value in events
    ]


def _factors(
    events: Sequence[Event], stratum: Terms, mediator: str, knowledge: Knowledge
) -> list[list[Probability]]:
    """Pairs of probabilities whose products add up to that of the events; or none."""
    graph, g = knowledge.graph, knowledge.graph.full
    levels = [Constant(value) for value in graph.values.get(mediator, ())]
    sources = [minimise(g, Variable(mediator, variable.do)) for variable, _ in events]

    def held(variable: Variable, level: Term) -> Term:
        return minimise(g, Variable(variable.name, (*variable.do, (mediator, level))))

    felt = [bool(levels) and mediator in named_in(held(v, levels[0]))[1] for v, _ in events]
    worlds = list(dict.fromkeys(compress(sources, felt)))
    if len(worlds) < 2 or len(levels) ** len(worlds) > MAX_PRODUCTS:
        return []
    given = [variable for event in stratum for variable in random_variables(event)]
    pairs = []
    for chosen in product(levels, repeat=len(worlds)):
        at = dict(zip(worlds, chosen, strict=True))
        outcomes = [
            (held(variable, at.get(source, levels[0])), value)
            for (variable, value), source in zip(events, sources, strict=True)
        ]
        sides: list[Sequence[tuple[Term, Term]]] = [list(at.items()), outcomes]
        left, right = ([v for v, _ in side if isinstance(v, Variable)] for side in sides)
        if open_counterfactual_path(g, left, right, given) is not None:
            return []
        if len(set(outcomes)) == len(dict(outcomes)):  # else one variable takes two values
            pairs.append([_joint(side, stratum, knowledge) for side in sides])
    margin = _joint([(worlds[0], levels[0])], stratum, knowledge)
    return pairs if knowledge.formula(margin) else []


def _joint(
    events: Sequence[tuple[Term, Term]], stratum: Terms, knowledge: Knowledge
) -> Probability:
    relations = (in_subscripts(Relation(v, "=", value), knowledge.graph) for v, value in events)
    return Probability(tuple(dict.fromkeys(relations)), stratum)
