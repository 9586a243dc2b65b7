"""Counterexamples about one distribution, drawn in another causal order.

`X _||_ Y | Z` with `X` and `Y` dependent is easy to draw where `Z` comes first, and takes a
coincidence where it comes last. The chain rule turns the one model into the other.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, combinations, pairwise
from math import lcm

from symcausal.checking.counterexamples.population import Mechanism, Noise, Population, rows
from symcausal.graphs.admg import Admg
from symcausal.terms.nodes import Variable


def complete_in_order(names: Sequence[str]) -> Admg:
    return Admg.build(names, list(combinations(names, 2)), ())


def refactored(model: Population, graph: Admg) -> Population:
    """A model of the diagram, with each variable's distribution given its parents as it was."""
    mechanisms: dict[str, Mechanism] = {}
    weights: dict[Noise, list[int]] = {}
    columns = {name: model.column(Variable(name), {}, model.everyone) for name in model.domains}
    for name in graph.named(graph.mask(model.domains)):
        parents = graph.named(graph.parents[graph.index[name]] & graph.mask(model.domains))
        domain, ends = model.domains[name], {}
        for row, units in rows([columns[parent] for parent in parents], model.everyone):
            masses = [model.mass(units & columns[name].get(value, 0)) for value in domain]
            ends[row] = [Fraction(total, sum(masses)) for total in accumulate(masses)]
        cuts = sorted({Fraction(0), *(end for each in ends.values() for end in each)})
        scale = lcm(*(cut.denominator for cut in cuts))
        weights[name,] = [int((high - low) * scale) for low, high in pairwise(cuts)]
        table = {
            row: tuple(domain[sum(end < cut for end in each)] for cut in cuts[1:])
            for row, each in ends.items()
        }
        mechanisms[name] = Mechanism(parents, (), table)
    return Population(model.domains, mechanisms, weights, model.budget)
