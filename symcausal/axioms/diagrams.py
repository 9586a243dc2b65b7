"""A user's claim about every model of a diagram.

The checker proves it, or finds a model in which it fails. Hypothesis then shrinks that model: each
of its features may be kept or dropped, and the simplest choice is to drop them all.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from math import lcm
from typing import NamedTuple

from symcausal.axioms import claims
from symcausal.budget import Budget, share
from symcausal.checking.counterexamples.population import Mechanism, Population
from symcausal.checking.counterexamples.trials import Trial, trials
from symcausal.errors import TooLarge
from symcausal.graphs.graph import Graph
from symcausal.methods import verdict_on
from symcausal.models.running.computing import Arithmetic, Compiler, outcome
from symcausal.models.scm import SCM
from symcausal.models.structure.equations import components
from symcausal.models.tables import from_tables
from symcausal.results.axioms import Counterexample, Finding
from symcausal.terms.arithmetic import number_in
from symcausal.terms.nodes import Symbol, Term, Value, Variable
from symcausal.terms.vocabulary import as_value
from symcausal.theory.assumptions import mentioned
from symcausal.theory.theory import Theory

MAX_ASSIGNMENTS = 256
"""Values of the free symbols that are tried in one model."""
MAX_FEATURES = 2_000
"""Any further features of a model are kept."""

_Mechanisms = dict[str, tuple[tuple[str, ...], dict[tuple[Value, ...], Value]]]


class _Tables(NamedTuple):
    noise: dict[str, dict[Value, Fraction]]
    mechanisms: _Mechanisms
    domains: Mapping[str, tuple[Value, ...]]


def on_diagram(claim: Term, graph: Graph, seed: int) -> Finding:
    verdict = verdict_on(claim, Theory(graph))
    finding = claims.from_verdict(verdict)
    if verdict.counterexample is None:
        return finding
    model, values, _ = verdict.counterexample
    parameters = {symbol: value for symbol, value in values.items() if not symbol.of}
    if shrunk := _shrunk(claim, _tables(model), parameters, seed):
        model, trial = from_tables(*shrunk[0]), shrunk[1]
        sides = tuple((term, _exact(value)) for term, value in trial.sides if _is_open(term))
        do = claims.interventions(claim, trial.values)
        example = Counterexample(None, do, sides, values=trial.values, model=model)
        finding = finding._replace(counterexample=example)
    if (in_unit := claims.search(claim, model)) and in_unit.counterexample:
        return finding._replace(counterexample=in_unit.counterexample._replace(model=model))
    return finding


def _is_open(term: Term) -> bool:
    return number_in(term) is None


def _exact(value: object) -> object:
    return as_value(value) if isinstance(value, Fraction) else value


def _tables(model: SCM) -> _Tables:
    noise = {
        name: {level: Fraction(number_in(mass) or 0) for level, mass in law.masses().items()}
        for name, law in model.noise.items()
        if law
    }
    mechanisms = {}
    for name, equation in model.equations.items():
        inputs = model.inputs[name]
        function = Compiler([*map(Variable, inputs)], Arithmetic()).value(equation)
        rows = product(*(noise.get(source) or model.values[source] for source in inputs))
        mechanisms[name] = inputs, {row: outcome(function, row) for row in rows}
    return _Tables(noise, mechanisms, model.values)


def _shrunk(
    claim: Term, whole: _Tables, parameters: Mapping[Symbol, Value], seed: int
) -> tuple[_Tables, Trial] | None:
    from hypothesis import strategies as st

    from symcausal.axioms.searching import search

    budget = Budget(share(3 / 8))
    needed = [n for (n,) in components(mentioned([claim]), lambda n: _causes(whole, n))]
    asked = _Choices(())
    _simplified(whole, needed, asked)

    def test(kept: list[int]) -> tuple[_Tables, Trial] | bool:
        tables = _simplified(whole, needed, _Choices(kept))
        try:
            failure = _failure(claim, _population(tables, needed, budget), parameters)
        except TooLarge:
            return False
        return (tables, failure) if failure else False

    # A drawn byte is seldom 0, so a drawn model is nearly always the whole one.
    size = min(asked.count, MAX_FEATURES)
    features = st.binary(min_size=size, max_size=size).map(list)
    return search(features, test, 200, seed).found


class _Choices:
    def __init__(self, kept: "list[int] | tuple[()]") -> None:
        self.kept: Iterator[int] = iter(kept)
        self.count = 0

    def keeps(self) -> bool:
        self.count += 1
        return bool(next(self.kept, 1))


def _causes(tables: _Tables, name: str) -> list[str]:
    return [source for source in tables.mechanisms[name][0] if source not in tables.noise]


def _simplified(whole: _Tables, needed: list[str], choices: _Choices) -> _Tables:
    """The features are each input of an equation, each level of noise and its weight, and each
    entry of a table that is not the variable's first value.
    """
    levels = {
        name: list(whole.noise.get(name) or whole.domains[name]) for name in (*whole.noise, *needed)
    }
    used = {name: [choices.keeps() for _ in whole.mechanisms[name][0]] for name in needed}
    noise = {}
    for name, masses in whole.noise.items():
        kept = [level for level in masses if choices.keeps()] or levels[name][:1]
        weights = masses if choices.keeps() else dict.fromkeys(masses, Fraction(1))
        noise[name] = {level: weights[level] / sum(weights[k] for k in kept) for level in kept}
    mechanisms: _Mechanisms = {v: ((), {(): domain[0]}) for v, domain in whole.domains.items()}
    for name in needed:
        (inputs, table), first = whole.mechanisms[name], whole.domains[name][0]
        table = {row: v if v == first or choices.keeps() else first for row, v in table.items()}
        firsts = [next(iter(noise.get(source) or levels[source])) for source in inputs]
        mechanisms[name] = (
            inputs,
            {
                row: table[
                    tuple(
                        v if uses else f for v, f, uses in zip(row, firsts, used[name], strict=True)
                    )
                ]
                for row in table
            },
        )
    return _Tables(noise, mechanisms, whole.domains)


def _population(tables: _Tables, needed: list[str], budget: Budget) -> Population:
    weights, mechanisms = dict[tuple[str, ...], list[int]](), {}
    for name in needed:
        inputs, table = tables.mechanisms[name]
        parents, shared = _causes(tables, name), [each for each in inputs if each in tables.noise]
        cells = {}
        for row in product(*(tables.domains[parent] for parent in parents)):
            for drawn in product(*(enumerate(tables.noise[each]) for each in shared)):
                values = dict(zip([*parents, *shared], [*row, *(v for _, v in drawn)], strict=True))
                cells[*row, *(i for i, _ in drawn)] = (table[tuple(values[s] for s in inputs)],)
        mechanisms[name] = Mechanism(tuple(parents), tuple((each,) for each in shared), cells)
        for each in shared:
            masses = tables.noise[each].values()
            scale = lcm(*(mass.denominator for mass in masses))
            weights[each,] = [int(mass * scale) for mass in masses]
    return Population(tables.domains, mechanisms, weights, budget)


def _failure(claim: Term, model: Population, parameters: Mapping[Symbol, Value]) -> Trial | None:
    """Premises about distributions must hold at all values of their symbols."""
    premises, claim = ([], claim) if claims.speaks_of_units(claim) else claims.parted(claim)
    if not all(each.holds for premise in premises for each in trials(premise, model, parameters)):
        return None
    found = trials(claim, model, parameters, MAX_ASSIGNMENTS)
    return next((each for each in found if each.holds is False), None)
