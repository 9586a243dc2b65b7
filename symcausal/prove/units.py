"""Assumptions that hold in every unit, such as monotonicity, at work on probabilities."""

from collections.abc import Iterator, Sequence

from symcausal.kernel.arithmetic import excess
from symcausal.kernel.forms import ONE, Factor, Monomial, Value, factor, lone, minus
from symcausal.kernel.inequalities import are_compatible
from symcausal.kernel.logic import general_symbols
from symcausal.kernel.proofs import Proof
from symcausal.kernel.response_types import Units
from symcausal.prove.facts import Fact, Facts, Multiple, negated
from symcausal.prove.rewriting import total_probability
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import ZERO, takes
from symcausal.terms.nodes import Term
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables, under


class OnUnits:
    """Statements on units, each with its proof."""

    def __init__(self, facts: Facts, proofs: Sequence[Proof]) -> None:
        self._facts = facts
        self.proofs = [
            each for proof in proofs for each in (proof, *_in_each_stratum(facts, proof))
        ]
        self.units = self._units(self.proofs)

    def _units(self, proofs: Sequence[Proof]) -> Units:
        checker = self._facts.checker
        proved = map(checker.proved, proofs)
        return Units(self._facts.form, [(p.statement, general_symbols(checker, p)) for p in proved])

    def law(self, indices: list[Value], monomial: Monomial) -> list[Multiple]:
        """Entries that no unit has are never met; an entry that the others imply says nothing."""
        if indices or len(monomial) != 1 or monomial[0][0].kind != "joint" or monomial[0][1] != 1:
            return []
        joint = monomial[0][0]
        if self._is_impossible(joint):
            return [Multiple(self._vanishing(joint))]
        for place, entry in enumerate(joint.entries):
            values = self._facts.algebra.ranges.declared.get(entry.variable, ())
            rest = joint.entries[:place] + joint.entries[place + 1 :]
            others = [
                factor("joint", [*rest, entry._replace(value=v)])
                for v in values
                if v != entry.value
            ]
            if entry.value in values and all(map(self._is_impossible, others)):
                never = [Multiple(self._vanishing(each), negated(ONE)) for each in others]
                return [total_probability(self._facts, joint, place), *never]
        return []

    def _is_impossible(self, joint: Factor) -> bool:
        return not are_compatible(self.units.demands(joint.entries))

    def _vanishing(self, joint: Factor) -> Fact:
        alone = (
            p for p in self.proofs if not are_compatible(self._units([p]).demands(joint.entries))
        )
        premises = [one] if (one := next(alone, None)) else self.proofs
        claim = n.Relation(self._facts.base(joint), "=", ZERO)
        return Fact(lone(joint), Proof("response types", claim, premises=premises))


def mean_square(statement: Term) -> n.Relation:
    """The claim about the population from which a statement on units follows."""
    gap, _ = excess(statement)
    return n.Relation(n.Expectation(n.Mul((gap, gap))), "=", ZERO)


def at_any_values(
    facts: Facts, proof: Proof, names: Sequence[str], statement: Term
) -> Proof | None:
    """A statement on units, with some variables forced, from the same where they are observed.

    It follows if their values are independent of all else that it speaks of, since by positivity
    some units have any values of them.
    """
    algebra = facts.algebra
    stratum = n.Indicator(tuple(takes(name, any_value(name)) for name in names))
    truth = facts.truth(proof)
    within = n.Relation(n.Mul((stratum, excess(facts.statement(truth.proof))[0])), "=", ZERO)
    weighted = Proof("combination", within, (((), stratum, ()),), premises=[truth.proof])
    weight = negated(algebra.power(facts.form(n.Expectation(stratum)), -1))
    multiple = Multiple(facts.fact(Proof("mean", premises=[weighted])), weight)
    claim = n.Logic("and", (statement,))
    if minus(facts.form(mean_square(claim).left), facts.amount([multiple])):
        return None
    certain = Proof("almost surely", claim, premises=[facts.proof(mean_square(claim), [multiple])])
    return Proof("conjunct", 0, premises=[certain])


def any_value(name: str) -> n.Symbol:
    return n.Symbol(f"#{name}", name)


def _in_each_stratum(facts: Facts, proof: Proof) -> Iterator[Proof]:
    """An assumption on one variable's responses, with its other parents forced too."""
    graph, statement = facts.algebra.graph, facts.statement(proof)
    variables = random_variables(statement)
    if graph is None or any(isinstance(part, n.Average) for part in subterms(statement)):
        return
    (name, forced), *unlike = dict.fromkeys((v.name, graph.mask(dict(v.do))) for v in variables)
    others = graph.parents_of(graph.mask([name])) & ~forced
    barred = forced | graph.siblings_of(graph.mask([name]))
    if others and not unlike and not graph.ancestors(others) & barred:
        names = graph.named(others)
        wider = under(statement, tuple((each, any_value(each)) for each in names))
        yield from filter(None, [at_any_values(facts, proof, names, wider)])
