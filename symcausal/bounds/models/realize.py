"""Explicit equations from distributions over response types."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from symcausal.bounds.problem.response import ResponseTypes
from symcausal.models.scm import SCM
from symcausal.models.tables import from_tables
from symcausal.terms.nodes import Value
from symcausal.terms.vocabulary import Domains

Group = tuple[Sequence[str], Mapping[int, Fraction]]
"""Variables that share one noise term, and the probability of each type, by number."""

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")


def model_of(types: ResponseTypes, groups: Sequence[Group], coins: Domains | None = None) -> SCM:
    """A model with one independent noise term for each group.

    Of each type, a group reads only its own variables' responses. Inputs, and the variables in
    `coins`, take each of their values with the same probability.
    """
    noise: dict[str, Any] = {}
    mechanisms: dict[str, Any] = {}
    inputs = {p: types.domains[p] for own in types.parents.values() for p in own}
    free = {
        name: values
        for name, values in {**inputs, **(coins or {})}.items()
        if name not in types.parents
    }
    for name, values in free.items():
        noise[f"U_{name}"] = {level: Fraction(1, len(values)) for level in range(len(values))}
        mechanisms[name] = ((f"U_{name}",), values.__getitem__)
    for group in groups:
        add_group(types, group, noise, mechanisms)
    domains = {**free, **{name: types.domains[name] for name in types.parents}}
    return from_tables(noise, mechanisms, domains)


def add_group(
    types: ResponseTypes, group: Group, noise: dict[str, Any], mechanisms: dict[str, Any]
) -> None:
    """Enter a noise term with one level for each type, and the mechanisms that read it."""
    names, masses = group
    source = "U_" + "_".join(names)
    indices = [index for index, mass in masses.items() if mass]
    noise[source] = {level: masses[index] for level, index in enumerate(indices)}
    for name in names:
        tables = [types.table(index, name) for index in indices]
        mechanisms[name] = ((source, *types.parents[name]), partial(_response, tables))


def _response(
    tables: Sequence[Mapping[tuple[Value, ...], Value]], level: int, *parents: Value
) -> Value:
    return tables[level][parents]


def coupled(
    distributions: Mapping[Key, Mapping[Outcome, Fraction]],
) -> tuple[dict[int, Fraction], dict[Key, list[Outcome]]]:
    """One noise term that serves several distributions, by their quantiles.

    Gives the probability of each of its levels, and each distribution's outcome at each level.
    """
    ends = {key: list(accumulate(masses.values())) for key, masses in distributions.items()}
    cuts = sorted({Fraction(0)}.union(*ends.values()))
    outcomes = {
        key: [listed[bisect_right(ends[key], cut)] for cut in cuts[:-1]]
        for key, masses in distributions.items()
        for listed in [list(masses)]
    }
    return {level: high - low for level, (low, high) in enumerate(pairwise(cuts))}, outcomes
