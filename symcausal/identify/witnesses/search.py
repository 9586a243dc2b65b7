"""The search for a witness. Proposals are guesses; only a pair that is verified exactly is kept."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain
from random import Random
from typing import NamedTuple

from symcausal.errors import SymcausalError, TooLarge
from symcausal.graphs.admg import Admg, members
from symcausal.graphs.counterfactuals import open_counterfactual_path
from symcausal.identify.engine.events import names_in
from symcausal.identify.witnesses.blueprint import Blueprint, Node, agree, realise
from symcausal.identify.witnesses.instances import (
    Instance,
    Refuses,
    instance,
    obstacle,
    within_domains,
)
from symcausal.identify.witnesses.parity import Pair, Parities, coins, inputs_of, recoupled
from symcausal.identify.witnesses.perturbation import perturbed, random_model
from symcausal.identify.witnesses.witness import Witness, satisfies, value_in
from symcausal.models.scm import SCM
from symcausal.terms import nodes as n
from symcausal.terms.nodes import Term, Value
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import intervened
from symcausal.theory.studies import Study
from symcausal.theory.theory import Theory


class Attempt(NamedTuple):
    levels: int = 0
    """Of each shared noise term in a random model that is perturbed; 0 for parity models."""
    is_varied: bool = True
    """Are the instance and the obstacle drawn at random?"""
    is_shrunk: bool = True
    """Where the search for formulas is not complete, its smallest obstacle may be none at all."""


ATTEMPTS = (
    Attempt(is_varied=False),
    *[Attempt()] * 7,
    *(Attempt(levels, is_varied=False) for levels in (2, 3)),
    *map(Attempt, (3, 4, 5, 7, 9)),
    Attempt(2, is_varied=False, is_shrunk=False),
)
MAX_PERTURBED_CELLS = 400
MAX_PERTURBED_VARIABLES = 100
MAX_MEETINGS = 12
"""Variables with several inputs, which are what makes elimination costly."""
MAX_INPUTS = 7
MAX_VALUES = 100
"""Of one variable of an obstacle."""
MAX_MOVED = 8
"""The variables whose tables are moved, in one attempt."""
MAX_DRAWS = 12
"""The instances of a query that one attempt draws, to find one that is refused."""


def witness_builder(query: Term, theory: Theory, refuses: Refuses) -> Callable[[], Witness] | None:
    """Find and verify a witness on an obstacle. The builder adds the diagram's other variables.

    The models agree on all that a study could show, at every value of what it records.
    """
    graph, studies, assume, others = theory.graph, theory.studies, theory.assume, theory.statements
    if not all(study.is_plain for study in studies):
        return None
    for seed, (levels, is_varied, is_shrunk) in enumerate(ATTEMPTS):
        rng = Random(seed)
        varied = rng if is_varied else None
        # A model keeps an assumption surely if its diagram does; else by luck, which is tried less.
        lucky = varied is None or not assume.are_independences
        for draw in range(MAX_DRAWS):
            case = instance(query, graph, others, rng if draw else varied)
            part = obstacle(case.query, graph, others, refuses if is_shrunk else None, varied)
            unsure = [each for each in assume if part and not _implies(part.full, each)]
            if part and (lucky or not unsure):
                break
        else:
            continue
        if any(len(case.domains[name]) > MAX_VALUES for name in part.values):
            return None
        trial = _Trial(case, part.full, studies, unsure)
        with suppress(TooLarge):
            for pair in trial.perturbations(levels, rng) if levels else trial.parities():
                if values := trial.verified(pair):
                    return partial(_witness, pair, case, values)
    return None


def _implies(graph: Admg, statement: Term) -> bool:
    if not isinstance(statement, n.Independent) or statement.cut_into or statement.cut_out_of:
        return False
    sides = statement.left, statement.right, statement.given
    left, right, given = ([v for v in side if isinstance(v, n.Variable)] for side in sides)
    plain = len(left + right + given) == sum(map(len, sides)) and {*left}.isdisjoint(right)
    return plain and open_counterfactual_path(graph, left, right, given) is None


def _witness(pair: Pair, case: Instance, values: Sequence[Fraction]) -> Witness:
    first, second = (_with_coins(model, case.domains) for model in pair)
    return Witness(first, second, case.query, values)


def _with_coins(model: Blueprint, domains: Mapping[str, Sequence[Value]]) -> SCM:
    """The variables outside an obstacle are independent coins."""
    every = dict(model.domains)
    every.update(domains.items())
    return realise(Blueprint(every, {**coins(domains), **model.mechanisms}))


class _Trial:
    """Proposals on one obstacle."""

    def __init__(
        self, case: Instance, graph: Admg, studies: Sequence[Study], assume: Sequence[Term]
    ) -> None:
        self._query, self._studies, self._assume = case.query, studies, assume
        asked = {part.name for part in subterms(case.query) if isinstance(part, n.Variable)}
        self._asked, self._forced = graph.mask(asked), graph.mask(intervened(case.query))
        self._graph = graph.subgraph(graph.ancestors(self._asked | self._forced))
        self._domains = {name: case.domains[name] for name in graph.named(self._graph.nodes)}
        self._assumed = {name: case.domains[name] for name in names_in(*assume)}

    def parities(self) -> Iterator[Pair]:
        graph, forced = self._graph, self._forced
        parities = Parities(graph, self._domains)
        reached = graph.ancestors(self._asked & ~forced, within=~forced)
        for district in graph.districts():
            inners = graph.districts(district & reached)
            for switch in members(forced & district):
                inners += graph.districts(
                    district & graph.ancestors(self._asked, ~(1 << switch)) & ~(1 << switch)
                )
            for inner in dict.fromkeys(inners):
                if inner != district:
                    yield from parities.hedges(district, inner, forced)
            for switch in members(graph.parents_of(district)):
                yield from parities.gates(district, switch)
        yield from self._couplings(parities.model)

    def _couplings(self, model: Blueprint) -> Iterator[Pair]:
        graph = self._graph
        for parent in members(graph.descendants(self._forced)):
            name = graph.names[parent]
            for child in graph.named(graph.children[parent]):
                for value in self._domains[name][1:]:
                    yield model, recoupled(model, child, name, value)

    def perturbations(self, levels: int, rng: Random) -> Iterator[Pair]:
        graph = self._graph
        inputs = {node: len(inputs_of(graph, node)) for node in members(graph.nodes)}
        meetings = sum(count > 1 for count in inputs.values())
        if (
            len(inputs) > MAX_PERTURBED_VARIABLES
            or meetings > MAX_MEETINGS
            or max(inputs.values(), default=0) > MAX_INPUTS
        ):
            return
        # A variable that only passes a cause on is tried last.
        nodes = sorted(inputs, key=lambda node: (inputs[node] < 2, -node))
        for variable in (graph.names[node] for node in nodes[:MAX_MOVED]):
            shared: dict[Node, int] = {
                arc: levels if variable in arc else max(2, (levels + 1) // 2)
                for arc in graph.bidirected()
            }
            model = random_model(graph, self._domains, shared, rng)
            scope = (*model.mechanisms[variable].inputs, variable)
            if math.prod(len(model.domains[node]) for node in scope) > MAX_PERTURBED_CELLS:
                continue
            if not self._keeps_assumptions(model):
                continue
            others = perturbed(model, variable, self._studies, rng)
            mixed = next(others, None)
            if mixed and self._differing((model, mixed)):
                pairs = ((model, other) for other in chain(others, [mixed]))
                yield from filter(self._differing, pairs)
        if levels == 2:
            shared = dict.fromkeys(graph.bidirected(), levels)
            yield from self._couplings(random_model(graph, self._domains, shared, rng))

    def verified(self, pair: Pair) -> tuple[Fraction, Fraction] | None:
        """The query's two values, if the pair is a witness."""
        if not all(agree(*pair, study) for study in self._studies):
            return None
        values = self._differing(pair)
        return values if values and all(map(self._keeps_assumptions, pair)) else None

    def _keeps_assumptions(self, blueprint: Blueprint) -> bool:
        if not self._assume:
            return True
        model = _with_coins(blueprint, self._assumed)
        return all(satisfies(model, statement) for statement in self._assume)

    def _differing(self, pair: Pair) -> tuple[Fraction, Fraction] | None:
        models = [realise(model) for model in pair]
        try:
            for query in dict.fromkeys((within_domains(self._query, self._domains), self._query)):
                first, second = (value_in(model, query) for model in models)
                if first == second:
                    return None
        except SymcausalError:  # the evidence may be impossible in a proposal
            return None
        return first, second
