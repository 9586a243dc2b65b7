"""Solve a program for given data, stratum by stratum, in exact numbers."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import lcm

from symcausal.bounds.problem.knowledge import Values
from symcausal.bounds.programs.program import Costs, Program
from symcausal.bounds.programs.relaxation import Relaxation, Summand
from symcausal.bounds.solving.work import Budget, metered
from symcausal.data.evaluation import Evaluator
from symcausal.errors import InputError
from symcausal.simplex import Infeasible, minimize
from symcausal.terms.nodes import Symbol

MAX_NUMERIC_WORK = 5_000_000_000
"""In multiplications, for one end in one stratum."""


def strata_in(data: Evaluator, indices: tuple[Symbol, ...], values: Values) -> Iterator[Values]:
    for cell in product(*(data.domain(index.of or "") for index in indices)):
        yield {**values, **dict(zip(indices, cell, strict=True))}


def optimum(
    program: Program, costs: Costs, data: Evaluator, values: Values
) -> tuple[Fraction, dict[int, Fraction]]:
    """The least mean that the data allow in a stratum, and a distribution of types that has it."""
    data.require(program.constraints([]), values)
    known = [
        program.stratum.knowledge.value(program.stratum.known(block, cell), data, values)
        for block in program.blocks
        for cell in block.cells
    ]
    cheapest = program.cheapest(costs)
    rows = list(zip(zip(*cheapest, strict=True), known, strict=True))
    refusal = f"the program, of {len(cheapest):,} columns and {len(rows)} rows, is too large"
    with metered("solving the program", Budget(MAX_NUMERIC_WORK), refusal) as spend:
        outcome = minimize([costs[j] for j in cheapest.values()], rows, (), spend)
    if isinstance(outcome, Infeasible):
        unit = lcm(*(y.denominator for y in outcome.dual))
        data.require([program.constraint((0, *(int(y * unit) for y in outcome.dual)))], values)
        raise InputError("the data contradict the diagram or the assumptions")
    columns = list(cheapest.values())
    masses: dict[int, Fraction] = {}
    for place, mass in outcome.primal.items():
        for index, share in program.mixtures[columns[place]].items():
            masses[index] = masses.get(index, 0) + mass * share
    return outcome.value, masses


def blended(summands: Sequence[Summand], weights: Sequence[Fraction]) -> Costs:
    """The costs of a weighted sum of means."""
    columns = zip(*(summand.costs for summand in summands), strict=True)
    return tuple(sum(w * c for w, c in zip(weights, costs, strict=True) if c) for costs in columns)


def numeric_end(relaxation: Relaxation, end: int, data: Evaluator, values: Values) -> Fraction:
    """Where the inputs are exogenous, all means share one distribution of types, and a program."""
    summands, total = relaxation.summands, Fraction()
    groups = [summands] if relaxation.stratum.exogenous else [[each] for each in summands]
    for stratum in strata_in(data, relaxation.stratum.indices, values):
        for group in groups:
            weights = [end * relaxation.knowledge.value(s.weight, data, stratum) for s in group]
            if any(weights):
                costs = blended(group, weights)
                total += end * optimum(relaxation.program, costs, data, stratum)[0]
    return total / relaxation.knowledge.value(relaxation.denominator, data, values)
