"""Independences that follow from others by the graphoid axioms (Dawid, 1979; Pearl, 1988).

A statement about sets is the same as all its *elementary* statements, each about two variables
given a set. Those are closed under contraction, and under intersection where positivity holds.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from symcausal.graphs.admg import members
from symcausal.graphs.counterfactuals import are_separated, minimise
from symcausal.kernel.proofs import Checker, Proof
from symcausal.terms.nodes import Independent, Term, Variable

MAX_VARIABLES = 7

Groups = tuple[list[Variable], list[Variable], list[Variable]]
Elementary = tuple[int, int, int]
"""The numbers of two variables, and the set of those given."""


def groups_of(statement: Term) -> Groups | None:
    """The three sets of an independence, if it speaks of variables alone."""
    if not isinstance(statement, Independent) or statement.cut_into or statement.cut_out_of:
        return None
    parts = statement.left, statement.right, statement.given
    if not all(isinstance(part, Variable) for group in parts for part in group):
        return None
    left, right, given = ([v for v in group if isinstance(v, Variable)] for group in parts)
    return left, right, given


def by_graphoid_axioms(checker: Checker, claim: Term, assume: Sequence[Term]) -> Proof | None:
    """From the assumed independences and those of the diagram."""
    goal, stated = groups_of(claim), {each: g for each in assume if (g := groups_of(each))}
    if not goal or not stated or (graph := checker.graph) is None:
        return None
    everything = [v for groups in (goal, *stated.values()) for group in groups for v in group]
    least = {v: m if isinstance(m := minimise(graph, v), Variable) else v for v in everything}
    variables = [*dict.fromkeys(least.values())]

    def sets(groups: Groups) -> list[int]:
        return [sum({1 << variables.index(least[v]) for v in group}) for group in groups]

    left, right, given = sets(goal)
    left, right = left & ~given, right & ~given
    if len(variables) > MAX_VARIABLES or left & right or not left or not right:
        return None
    known = _Closure(variables)
    everyone = (1 << len(variables)) - 1
    for i, j, held in _elementary(everyone, everyone, 0):
        checker.spend(10)
        if i < j and are_separated(
            graph, *(part := known.statement(1 << i, 1 << j, held)).fields()[:3]
        ):
            known.add(Proof("separation", part), 1 << i, 1 << j, held)
    for statement, groups in stated.items():
        known.add(Proof("assumption", statement), *sets(groups))
    is_positive = not any(v.do or v.name in checker.hypotheses.scarce for v in variables)
    known.close(is_positive, checker)
    if not known.proofs.keys() >= {*_elementary(left, right, given)}:
        return None
    return Proof("weak union", claim, premises=[known.joined(left, right, given)])


class _Closure:
    def __init__(self, variables: Sequence[Variable]) -> None:
        self._variables = variables
        self.proofs: dict[Elementary, Proof] = {}
        """For each elementary statement, a proof of one of which it is a part."""

    def statement(self, *sets: int) -> Independent:
        left, right, given = (tuple(self._variables[i] for i in members(each)) for each in sets)
        return Independent(left, right, given)

    def add(self, proof: Proof, *sets: int) -> None:
        for each in _elementary(*sets):
            self.proofs.setdefault(each, proof)

    def _one(self, i: int, j: int, given: int) -> Proof:
        return Proof(
            "weak union", self.statement(1 << i, 1 << j, given), premises=[self.proofs[i, j, given]]
        )

    def close(self, is_positive: bool, checker: Checker) -> None:
        known, size, count = self.proofs, len(self._variables), 0
        while count < (count := len(known)):
            checker.spend(count)
            for i, j, k in permutations(range(size), 3):
                for given in (g for g in range(1 << size) if not g & (1 << i | 1 << j | 1 << k)):
                    firsts = [(i, j, given), *[(i, j, given | 1 << k)] * is_positive]
                    first, second = (
                        next((each for each in firsts if each in known), None),
                        (i, k, given | 1 << j),
                    )
                    sets = 1 << i, 1 << j | 1 << k, given
                    if first and second in known and not known.keys() >= {*_elementary(*sets)}:
                        premises = [self._one(*first), self._one(*second)]
                        self.add(
                            Proof("contraction", self.statement(*sets), premises=premises), *sets
                        )

    def joined(self, left: int, right: int, given: int) -> Proof:
        """A statement about sets, from its elementary ones."""
        if (last := 1 << right.bit_length() - 1) != right:
            rest = right ^ last
            halves = [self.joined(left, rest, given), self.joined(left, last, given | rest)]
            return Proof("contraction", self.statement(left, right, given), premises=halves)
        if left.bit_count() == 1:
            return self._one(left.bit_length() - 1, right.bit_length() - 1, given)
        return Proof(
            "weak union",
            self.statement(left, right, given),
            premises=[self.joined(right, left, given)],
        )


def _elementary(left: int, right: int, given: int) -> Iterator[Elementary]:
    for i in members(left & ~given):
        for j in members(right & ~given & ~(1 << i)):
            others = members((left | right) & ~given & ~(1 << i | 1 << j))
            for size in range(len(others) + 1):
                for more in combinations(others, size):
                    held = given | sum(1 << k for k in more)
                    yield from ((i, j, held), (j, i, held))
