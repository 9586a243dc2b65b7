"""A random term as a linear combination of the parts that are not linear.

Expectation is linear, so a sum of many terms never has to be tabulated as a whole.
"""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from symcausal.algebra.folding import product, ratio, total
from symcausal.models.structure.twin import Network, replace_variables
from symcausal.terms.arithmetic import ONE, ZERO, multiply
from symcausal.terms.nodes import Add, Mul, Ratio, Term, Variable
from symcausal.terms.worlds import random_variables


class Combination(NamedTuple):
    constant: Term
    coefficients: dict[int, Term]
    """Of nodes of the network."""


def combination(
    network: Network, top: int, fixed: Callable[[Term], Term], shared: Callable[[Term], Term]
) -> Combination:
    """`fixed` works out a term that is the same in every unit, and `shared` names a long one."""
    constants: list[Term] = []
    atoms: dict[int, list[Term]] = {}
    paths: dict[int, list[Term]] = {top: [ONE]}
    pending = [-top]
    while pending:  # from the last node down, so that all the paths to a node are in before it
        index = -heappop(pending)
        label, equation, slots, inputs = network.nodes[index]
        weight = shared(total(paths.pop(index)))
        declared = isinstance(label, Variable) and label.name in network.model.values
        if equation is None or declared or index in network.loops:
            atoms.setdefault(index, []).append(weight)
            continue
        sources = dict(zip(slots, inputs, strict=True))
        for coefficient, part in _summands(equation):
            scaled = product([fixed(coefficient), weight])
            if part is None:
                constants.append(scaled)
            elif isinstance(part, Variable):
                if sources[part] not in paths:
                    heappush(pending, -sources[part])
                paths.setdefault(sources[part], []).append(scaled)
            else:
                labels = {slot: network.nodes[source].label for slot, source in sources.items()}
                atom = index if part is equation else network.add(replace_variables(part, labels))
                atoms.setdefault(atom, []).append(scaled)
    coefficients = {index: shared(total(atoms[index])) for index in sorted(atoms)}
    return Combination(total(constants), {i: c for i, c in coefficients.items() if c != ZERO})


def _summands(term: Term) -> Iterator[tuple[Term, Term | None]]:
    """Each is a coefficient, with the random term that it multiplies, if there is one."""
    if not random_variables(term):
        yield term, None
    elif isinstance(term, Add):
        for each in term.terms:
            yield from _summands(each)
    elif (
        isinstance(term, Mul)
        and len(random := [f for f in term.factors if random_variables(f)]) == 1
    ):
        rest = [factor for factor in term.factors if factor is not random[0]]
        yield from ((multiply([*rest, c]), part) for c, part in _summands(random[0]))
    elif isinstance(term, Mul) and len(random) < len(term.factors):
        yield multiply(f for f in term.factors if f not in random), Mul(tuple(random))
    elif isinstance(term, Ratio) and not random_variables(term.denominator):
        yield from ((ratio(c, term.denominator), part) for c, part in _summands(term.numerator))
    else:
        yield ONE, term
