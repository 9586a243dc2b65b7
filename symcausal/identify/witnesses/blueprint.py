"""A finite model as conditional tables, and the exact test that two agree on what is known."""

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from symcausal.data.elimination import Factor, eliminate, grid
from symcausal.models.scm import SCM
from symcausal.models.tables import from_tables
from symcausal.terms.nodes import Value
from symcausal.theory.studies import Study

Arc = tuple[str, str]
"""A bidirected edge, which stands for a noise term that its two ends share."""

Node = str | Arc

Row = Mapping[Value, Fraction]
"""A variable's distribution given its inputs. Its own noise, from low to high, picks the values in
this order; so the order says how the variable responds across worlds, which no experiment sees."""


class Mechanism(NamedTuple):
    inputs: tuple[Node, ...]
    rows: Mapping[tuple[Value, ...], Row]


class Blueprint(NamedTuple):
    domains: Mapping[Node, Sequence[Value]]
    """Shared noise is uniform on its domain."""
    mechanisms: Mapping[str, Mechanism]

    def replacing(self, variable: str, mechanism: Mechanism) -> "Blueprint":
        return Blueprint(self.domains, {**self.mechanisms, variable: mechanism})


def seen_in(model: Blueprint, study: Study) -> tuple[str, ...]:
    """The model's variables that a study sets or records."""
    names = set(study.named(study.nodes))
    return tuple(variable for variable in model.mechanisms if variable in names)


def factors_under(model: Blueprint, study: Study, without: str | None = None) -> list[Factor]:
    """The truncated factorisation, up to the constant that makes shared noise sum to 1."""
    factors, arms = [], study.arms
    for variable, (inputs, rows) in model.mechanisms.items():
        if variable in arms:
            arm = arms[variable]
            tried = {(value,): int(arm in (None, value)) for value in model.domains[variable]}
            factors.append(Factor((variable,), tried))
        elif variable != without:
            cells = {(*key, value): p for key, row in rows.items() for value, p in row.items()}
            factors.append(Factor((*inputs, variable), cells))
    return factors


def strata(model: Blueprint, study: Study) -> list[dict[tuple[Value, ...], Fraction]]:
    """The conditional distribution in each stratum of a study, over the cells of `seen_in`."""
    seen, held = seen_in(model, study), study.named(study.given | study.do)
    found: dict[tuple[Value, ...], dict[tuple[Value, ...], Fraction]] = {}
    for cell, p in eliminate(factors_under(model, study), model.domains, seen).cells.items():
        stratum = (x for v, x in zip(seen, cell, strict=True) if v in held)
        found.setdefault(tuple(stratum), {})[cell] = p
    totals = [(cells, sum(cells.values())) for cells in found.values()]
    return [{cell: p / total for cell, p in cells.items()} for cells, total in totals if total]


def agree(first: Blueprint, second: Blueprint, study: Study) -> bool:
    """Is the sum of squared differences 0? Elimination finds it without listing the joint."""
    if study.given:
        return strata(first, study) == strata(second, study)
    seen = set(study.named(study.nodes))
    # Whole numbers, on one scale for both models, spare the reduction of ever longer fractions.
    scaled: tuple[list[Factor], list[Factor]] = [], []
    for pair in zip(factors_under(first, study), factors_under(second, study), strict=True):
        scale = math.lcm(*(p.denominator for factor in pair for p in factor.cells.values()))
        for side, (scope, cells) in zip(scaled, pair, strict=True):
            side.append(Factor(scope, {cell: int(p * scale) for cell, p in cells.items()}))

    def inner(*sides: int) -> Any:
        factors = []
        domains: dict[object, Sequence[Value]] = {}
        for copy, side in enumerate(sides):
            names = {node: node if node in seen else (copy, node) for node in first.domains}
            domains |= {names[node]: domain for node, domain in first.domains.items()}
            for scope, cells in scaled[side]:
                factors.append(Factor(tuple(names[node] for node in scope), cells))
        return eliminate(factors, domains).cells[()]

    assert first.domains == second.domains
    return bool(inner(0, 0) + inner(1, 1) == 2 * inner(0, 1))


def realise(model: Blueprint) -> SCM:
    """The structural equations, with one noise term of its own for each variable."""
    used = {node for inputs, _ in model.mechanisms.values() for node in inputs}
    arcs = [node for node in model.domains if isinstance(node, tuple) and node in used]
    stem = "U"
    while any(variable.startswith(stem) for variable in model.mechanisms):
        stem += "U"
    names: dict[Node, str] = {arc: f"{stem}{i}" for i, arc in enumerate(arcs, 1)}
    noise = {
        names[a]: dict.fromkeys(model.domains[a], Fraction(1, len(model.domains[a]))) for a in arcs
    }
    mechanisms: dict[str, Any] = {}
    for variable, (inputs, rows) in model.mechanisms.items():
        cuts = sorted({cut for row in rows.values() for cut in itertools.accumulate(row.values())})
        own = f"{stem}_{variable}"
        noise[own] = dict(enumerate(b - a for a, b in itertools.pairwise([Fraction(0), *cuts])))
        sources = [*(names.get(node, node) for node in inputs), own]
        mechanisms[variable] = (sources, partial(_respond, rows, cuts))
    return from_tables(noise, mechanisms, {v: model.domains[v] for v in model.mechanisms})


def _respond(rows: Mapping[tuple[Value, ...], Row], cuts: list[Fraction], *inputs: Any) -> Value:
    row = rows[inputs[:-1]]
    reached = zip(row, itertools.accumulate(row.values()), strict=True)
    return next(value for value, top in reached if cuts[inputs[-1]] <= top)


def keys_of(
    inputs: Sequence[Node], domains: Mapping[Node, Sequence[Value]]
) -> list[tuple[Any, ...]]:
    return list(grid([domains[node] for node in inputs]))
