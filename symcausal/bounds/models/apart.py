"""Two models that keep to the assumptions, agree on all that is known, and differ on a query.

Only the variables that matter get response types; all others are independent coins. The types of
each clique are drawn independently, with every allowed type possible. With the other cliques fixed,
each known probability is linear in one clique's distribution, which is then moved in a direction
that none of them sees.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import prod
from random import Random

from flint import fmpz_mat

from symcausal.algebra.matrices import Number
from symcausal.bounds.models.realize import model_of
from symcausal.bounds.problem.knowledge import Knowledge
from symcausal.bounds.problem.linear import in_subscripts, named_in
from symcausal.bounds.problem.response import ResponseTypes, members
from symcausal.bounds.programs.frames import is_clique
from symcausal.budget import share
from symcausal.errors import SymcausalError
from symcausal.graphs.admg import Admg
from symcausal.identify.witnesses.instances import instance
from symcausal.identify.witnesses.witness import Witness, satisfies, value_in
from symcausal.models.scm import SCM
from symcausal.terms.nodes import Constant, Term, Variable
from symcausal.terms.vocabulary import Domains
from symcausal.theory.studies import Study

ATTEMPTS = 4


def models_apart(query: Term, knowledge: Knowledge) -> Witness | None:
    graph = knowledge.graph
    if not all(study.is_whole for study in knowledge.studies):
        return None
    for attempt in range(ATTEMPTS):
        rng = Random(attempt)
        case = instance(query, graph, knowledge.theory.statements, rng if attempt else None)
        ground = in_subscripts(case.query, graph)
        domains = {name: tuple(values) for name, values in case.domains.items()}
        for scope in _scopes(ground, knowledge):
            with suppress(SymcausalError):
                for witness in _Search(knowledge, scope, domains, rng).witnesses(case.query):
                    if all(satisfies(model, s) for model in witness for s in knowledge.assume):
                        return witness
    return None


def _scopes(query: Term, knowledge: Knowledge) -> Iterator[Admg]:
    """Parts of the diagram: the variables named, and then also those on the paths between them."""
    graph = knowledge.graph
    # A hidden variable with declared values may have too few of them to stand for any noise.
    narrow = graph.full.mask(name for name in graph.latent if name in graph.values)
    g = graph.full.subgraph(~narrow).project(graph.structure.nodes)
    named = g.mask(set().union(*named_in(query, *knowledge.of_units.values())))
    between = g.descendants(named) & g.ancestors(named)
    assumed = [each for s in knowledge.independences for each in (*s.left, *s.right)]
    factual = g.mask({each.name for each in assumed if isinstance(each, Variable) and not each.do})
    for nodes in dict.fromkeys((named, between)):
        part = g.subgraph(nodes)
        yield part.with_edges(nodes, part.parents, part.cut(into=factual).siblings)


def _share(g: Admg, nodes: int, knowledge: Knowledge) -> bool:
    """Three variables that hidden causes join in pairs need not have one cause in common."""
    return is_clique(g, nodes) and (nodes.bit_count() < 3 or is_clique(knowledge.graph.full, nodes))


class _Search:
    def __init__(self, knowledge: Knowledge, g: Admg, domains: Domains, rng: Random) -> None:
        self._knowledge, self._g, self._domains, self._rng = knowledge, g, domains, rng
        parents = {name: g.named(g.parents[g.index[name]]) for name in g.named(g.nodes)}
        self._types = ResponseTypes(parents, domains, share(1 / 80))
        self._allowed = members(self._types.satisfying(knowledge.of_units.values()))
        self._cliques: list[int] = []
        for name in reversed(parents):
            bit = g.mask([name])
            fitting = next((each for each in self._cliques if _share(g, each | bit, knowledge)), 0)
            self._cliques = [*(each for each in self._cliques if each != fitting), fitting | bit]

    def _own_types(self, clique: int) -> dict[int, int]:
        """For each allowed type, the first one in which the clique's variables respond alike."""
        first: dict[tuple[object, ...], int] = {}
        found = {}
        for index in self._allowed:
            tables = (self._types.table(index, name).values() for name in self._g.named(clique))
            found[index] = first.setdefault(tuple(v for table in tables for v in table), index)
        return found

    def witnesses(self, query: Term) -> Iterator[Witness]:
        owns = [self._own_types(clique) for clique in self._cliques]
        weights = [
            {index: self._rng.randint(2, 4) for index in dict.fromkeys(own.values())}
            for own in owns
        ]
        if prod(map(len, weights)) != len(self._allowed):
            return  # the assumptions tie two cliques together
        cells = [cell for study in self._knowledge.studies for cell in self._cells(study)]
        first = self._model(weights)
        value = value_in(first, query)
        for moved in range(len(owns)):
            for direction in self._unseen(cells, moved, owns, weights):
                reach = max(map(abs, direction))
                shifted = {
                    index: weight + Fraction(step, reach)
                    for (index, weight), step in zip(weights[moved].items(), direction, strict=True)
                }
                second = self._model([*weights[:moved], shifted, *weights[moved + 1 :]])
                if (other := value_in(second, query)) != value:
                    yield Witness(first, second, query, (value, other))

    def _cells(self, study: Study) -> Iterator[int]:
        """The joint of the typed variables in each arm of a known distribution."""
        types, domains = self._types, self._domains
        forced = [name for name in types.parents if name in study.arms]
        shown = [name for name in types.parents if study.graph.mask([name]) & study.recorded]
        for arm in product(*(domains[name] for name in forced)):
            if study.has_arm(dict(zip(forced, arm, strict=True))):
                do = tuple(zip(forced, map(Constant, arm), strict=True))
                cells = [types.everything]
                for name in shown:
                    spread = types.values(Variable(name, do)).values()
                    cells = [cell & each for cell in cells for each in spread if cell & each]
                yield from cells

    def _unseen(
        self,
        cells: Sequence[int],
        moved: int,
        owns: Sequence[dict[int, int]],
        weights: Sequence[dict[int, int]],
    ) -> list[list[int]]:
        """Changes to one clique's weights that leave each known probability exactly as it is."""
        rows = []
        for cell in (self._types.everything, *cells):
            row = dict.fromkeys(weights[moved], 0)
            for index in members(cell):
                if index in owns[moved]:
                    others = (
                        w[own[index]]
                        for own, w in zip(owns, weights, strict=True)
                        if w is not weights[moved]
                    )
                    row[owns[moved][index]] += prod(others)
            rows.append(list(row.values()))
        basis, nullity = fmpz_mat(rows).nullspace()
        directions = [list(map(int, each)) for each in basis.transpose().tolist()[:nullity]]
        if len(directions) <= 8:
            return directions
        # If any direction changes the query, then so does almost any blend of them all.
        shares = [self._rng.randint(-9, 9) for _ in directions]
        blend = [
            sum(s * x for s, x in zip(shares, column, strict=True))
            for column in zip(*directions, strict=True)
        ]
        return [*directions[:7], *[blend] * any(blend)]

    def _model(self, weights: Sequence[Mapping[int, Number]]) -> SCM:
        groups = [
            (self._g.named(clique), {i: Fraction(w) / sum(own.values()) for i, w in own.items()})
            for clique, own in zip(self._cliques, weights, strict=True)
        ]
        return model_of(self._types, groups, self._domains)
