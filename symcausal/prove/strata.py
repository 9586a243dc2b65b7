"""Write a form as the sum, over the values of one slot, of a form for one stratum."""

from collections.abc import Iterator, Sequence

from symcausal.graphs.admg import ALL
from symcausal.kernel.forms import (
    BOUND,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    Slot,
    Value,
    added,
    scaled,
)
from symcausal.prove.facts import Facts
from symcausal.prove.patterns import factors_in, listed


def first_slot(forms: Sequence[Polynomial]) -> Slot | None:
    """A slot whose value is summed over, and whose parents' values are not."""
    for form in forms:
        sums = (one for monomial, _ in form for one in listed(monomial) if one.kind == "sum")
        entries = (entry for one in sums for entry in _summed(one.parts[0], one.values))
        if slots := [
            (name, under) for name, under, _ in entries if all(x.kind != BOUND for _, x in under)
        ]:
            return min(slots)
    return None


def _summed(form: Polynomial, indices: Sequence[Value]) -> Iterator[Entry]:
    entries = (entry for one in factors_in(form) for entry in one.entries)
    return (e for e in entries if e.value in indices and e.value.of == e.variable)


def in_stratum(facts: Facts, form: Polynomial, slot: Slot, value: Value) -> Polynomial:
    """A form whose sum over `value` is the one given."""
    algebra, found = facts.algebra, []
    for monomial, c in form:
        indices, opened = facts.opened(monomial)
        index = next((e.value for e in _summed(((opened, 1),), indices) if e[:2] == slot), None)
        if index is None:
            part = algebra.total(indices, _with_entry(facts, opened, Entry(*slot, value)))
        else:
            others = [each for each in indices if each != index]
            part = algebra.total(others, algebra.put(((opened, 1),), {index: value}))
        found.append(scaled(part, c))
    return added(found)


def _with_entry(facts: Facts, monomial: Monomial, entry: Entry) -> Polynomial:
    """Total probability: the entry joins some factors that are independent of each other."""
    algebra, graph = facts.algebra, facts.algebra.graph

    def fit(one: Factor) -> int:
        return -sum(other.variable == entry.variable for other in one.entries)

    joined, near, rest = [entry], 0, [power for power in monomial if power[1] < 1]
    for one in sorted(listed(monomial), key=fit):
        nodes = graph.mask(other.variable for other in one.entries) if graph else ALL
        if one.kind == "joint" and not nodes & near:
            joined += one.entries
            near |= nodes | graph.siblings_of(nodes) if graph else ALL
        else:
            rest.append((one, 1))
    return algebra.times(algebra.joint(joined), ((algebra.merged(rest), 1),))
