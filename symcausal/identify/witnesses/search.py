"""The search for a witness. Proposals are guesses; only a pair that is verified exactly is kept."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from symcausal.errors import SymcausalError, TooLarge
from symcausal.graphs.admg import Admg, members
from symcausal.graphs.graph import Graph
from symcausal.identify.witnesses.blueprint import Blueprint, Node, Study, agree, realise
from symcausal.identify.witnesses.instances import Instance, Refuses, instance, obstacle
from symcausal.identify.witnesses.parity import Pair, Parities, recoupled
from symcausal.identify.witnesses.perturbation import perturbed, random_model
from symcausal.identify.witnesses.witness import Witness, satisfies, value_in
from symcausal.terms import nodes as n
from symcausal.terms.nodes import Probability, Term
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import counterfactual_form, intervened, random_variables

PARITY_ATTEMPTS = 8
NOISE_LEVELS = (2, 3, 3, 4, 5, 7, 9)
"""Of each shared noise term, in the attempts that perturb a random model."""
MAX_PERTURBED_CELLS = 400
MAX_PERTURBED_VARIABLES = 12


def require_witness(
    query: Term,
    graph: Graph,
    *,
    known: Sequence[Probability] = (),
    assume: Sequence[Term] = (),
    refuses: Refuses | None = None,
) -> Witness:
    """The witness to a refusal that a completeness theorem has already proved."""
    witness = find_witness(query, graph, known=known, assume=assume, refuses=refuses)
    if witness is None:
        raise TooLarge(
            "the query is not identifiable, but the search for two small models that show it "
            "reached its limit"
        )
    return witness


def find_witness(
    query: Term,
    graph: Graph,
    *,
    known: Sequence[Probability] = (),
    assume: Sequence[Term] = (),
    refuses: Refuses | None = None,
) -> Witness | None:
    """Two strictly positive models of the diagram and the assumptions that prove a refusal."""
    if any(name in graph.values for name in graph.latent):
        return None  # a hidden variable with few values cannot carry every model of the projection
    studies = [_study(each) for each in known] or [Study(frozenset(graph.observed), {})]
    for attempt, levels in enumerate([*[0] * PARITY_ATTEMPTS, *NOISE_LEVELS]):
        rng = Random(attempt)
        varied = None if attempt in (0, PARITY_ATTEMPTS, PARITY_ATTEMPTS + 1) else rng
        case = instance(query, graph, [*known, *assume], varied)
        part = obstacle(case.query, graph, refuses, varied)
        if part is None:
            continue
        trial = _Trial(case, part.structure, studies, assume)
        with suppress(TooLarge):
            pairs = trial.perturbations(levels, rng) if levels else trial.parities()
            for pair in pairs:
                if witness := trial.verified(pair):
                    return witness
    return None


def _study(known: Probability) -> Study:
    """All that a known distribution could show. It may show less, which only helps a witness."""
    spread = counterfactual_form(known)
    assert isinstance(spread, Probability)
    variables = random_variables(n.Indicator((*spread.events, *spread.given)))
    arms = {
        v: x.value if isinstance(x, n.Constant) else None for each in variables for v, x in each.do
    }
    return Study(frozenset(variable.name for variable in variables), arms)


class _Trial:
    """Proposals on one obstacle. The variables outside it are independent coins."""

    def __init__(
        self, case: Instance, graph: Admg, studies: Sequence[Study], assume: Sequence[Term]
    ) -> None:
        self._query, self._studies, self._assume = case.query, studies, assume
        asked = {part.name for part in subterms(case.query) if isinstance(part, n.Variable)}
        self._asked, self._forced = graph.mask(asked), graph.mask(intervened(case.query))
        self._graph = graph.subgraph(graph.ancestors(self._asked | self._forced))
        self._domains = {name: case.domains[name] for name in graph.named(self._graph.nodes)}
        idle = graph.cut(into=graph.nodes)
        self._coins = Parities(idle, case.domains).model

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
                    yield parities.hedge(district, inner)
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
        if graph.nodes.bit_count() > MAX_PERTURBED_VARIABLES:
            return
        for variable in reversed(graph.named(graph.nodes)):
            shared: dict[Node, int] = {
                arc: levels if variable in arc else max(2, (levels + 1) // 2)
                for arc in graph.bidirected()
            }
            model = random_model(graph, self._domains, shared, rng)
            scope = (*model.mechanisms[variable].inputs, variable)
            if math.prod(len(model.domains[node]) for node in scope) > MAX_PERTURBED_CELLS:
                continue
            others = perturbed(model, variable, self._studies, rng)
            mixed = next(others, None)
            if mixed and self._differing((model, mixed)):
                yield from ((model, other) for other in (*islice(others, 6), mixed))
        if levels == NOISE_LEVELS[0]:
            shared = dict.fromkeys(graph.bidirected(), levels)
            yield from self._couplings(random_model(graph, self._domains, shared, rng))

    def verified(self, pair: Pair) -> Witness | None:
        if not all(agree(*pair, study) for study in self._studies):
            return None
        witness = self._differing(pair)
        if witness and all(satisfies(model, s) for model in witness for s in self._assume):
            return witness
        return None

    def _differing(self, pair: Pair) -> Witness | None:
        domains, mechanisms = self._coins
        first, second = (
            realise(Blueprint({**domains, **model.domains}, {**mechanisms, **model.mechanisms}))
            for model in pair
        )
        try:
            values = value_in(first, self._query), value_in(second, self._query)
        except SymcausalError:  # the evidence may be impossible in a proposal
            return None
        return Witness(first, second, self._query, values) if values[0] != values[1] else None
