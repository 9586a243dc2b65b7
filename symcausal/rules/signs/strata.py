"""Write a polynomial as the sum, over the values of one slot, of a polynomial for one stratum."""

from collections.abc import Sequence

from symcausal.rules.forms.algebra import Algebra
from symcausal.rules.forms.factors import (
    BOUND,
    OPEN,
    Argument,
    Entry,
    Factor,
    Monomial,
    Polynomial,
    Slot,
    added,
    factors_in,
    lone,
    scaled,
)


def first_slot(forms: Sequence[Polynomial]) -> Slot | None:
    """A slot whose value is summed over, and whose parents' values are not."""
    for form in forms:
        slots = [e.slot for monomial, _ in form for e in _summed(monomial) if _is_fixed(e)]
        if slots:
            return min(slots)
    return None


def _summed(monomial: Monomial) -> list[Entry]:
    entries = (entry for factor in factors_in(((monomial, 1),)) for entry in factor.entries)
    return [e for e in entries if e.value in monomial.indices and e.value.of == e.variable]


def _is_fixed(entry: Entry) -> bool:
    return all(forced.kind != BOUND for _, forced in entry.under)


def in_stratum(algebra: Algebra, form: Polynomial, slot: Slot, value: Argument) -> Polynomial:
    """A polynomial whose sum over `value` is the form."""
    found = []
    for monomial, c in form:
        index = next((entry.value for entry in _summed(monomial) if entry.slot == slot), None)
        if index is None:
            part = _with_entry(algebra, monomial, Entry(*slot, value))
        else:
            others = tuple(other for other in monomial.indices if other != index)
            part = algebra.put(((Monomial(others, monomial.factors), 1),), {index: value})
        found.append(scaled(part, c))
    return added(found)


def _with_entry(algebra: Algebra, monomial: Monomial, entry: Entry) -> Polynomial:
    """Total probability: the entry joins some factors that are independent of each other."""
    graph = algebra.graph
    assert graph is not None
    indices, factors = algebra.opened(monomial)

    def fit(factor: Factor) -> int:
        return -sum(other.variable == entry.variable for other in factor.entries)

    joined, near, rest = [entry], 0, []
    for factor in sorted(factors, key=fit):
        nodes = graph.mask(other.variable for other in factor.entries)
        taken = any(e.slot == entry.slot and e.value.kind == OPEN for e in factor.entries)
        if factor.kind == "joint" and not nodes & near and not taken:
            joined += factor.entries
            near |= nodes | graph.siblings_of(nodes)
        else:
            rest.append(lone(factor))
    return algebra.total(indices, [algebra.joint(joined), *rest])
