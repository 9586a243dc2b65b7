"""Use an assumed equation between variables, such as `Y(d) = Y(0) + b d`, by substitution."""

from collections.abc import Callable, Iterator, Sequence

from symcausal.kernel.forms import constant
from symcausal.kernel.hypotheses import plain_value
from symcausal.kernel.proofs import Proof
from symcausal.prove.facts import Facts, Multiple
from symcausal.prove.units import any_value, at_any_values
from symcausal.terms.arithmetic import ZERO, add, negate, subtract
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import (
    Add,
    Average,
    Cases,
    Constant,
    Logic,
    Relation,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.units import valued
from symcausal.terms.walks import children, subterms
from symcausal.terms.worlds import counterfactual_form, intervened, own_values, random_variables


def solution(statement: Term) -> tuple[Variable, Term, int] | None:
    """The variable with which a side of the equation opens, what it equals, and 1 for the left."""
    if not isinstance(statement, Relation) or statement.comparison != "=":
        return None
    if any(isinstance(part, Average) for part in subterms(statement)):
        return None
    for one, other, sign in (
        (statement.left, statement.right, 1),
        (statement.right, statement.left, -1),
    ):
        first, *rest = one.terms if isinstance(one, Add) else (one,)
        if isinstance(first, Variable) and all(
            isinstance(value, Constant) or (isinstance(value, Symbol) and value.of == name)
            for name, value in first.do
        ):
            return first, add((other, *map(negate, rest))), sign
    return None


class Substitution:
    """`by_consistency` proves a statement on units that needs no assumption."""

    def __init__(
        self, facts: Facts, assumed: Sequence[Proof], by_consistency: Callable[[Term], Proof | None]
    ) -> None:
        self._facts, self._by_consistency = facts, by_consistency
        self.equations: list[Proof] = []
        for proof in assumed:
            if solved := solution(facts.statement(proof)):
                variable, value, sign = solved
                solved_for = facts.proof(
                    Relation(variable, "=", value), [Multiple(facts.fact(proof), constant(sign))]
                )
                self.equations += [*self._structural(solved_for, variable, value), solved_for]

    def _structural(self, proof: Proof, variable: Variable, value: Term) -> Iterator[Proof]:
        """`Y = b X + c W` holds under intervention too, if Y's noise is independent of X and W."""
        graph, causes = self._facts.algebra.graph, random_variables(value)
        if graph is not None and not variable.do and not intervened(value):
            names = graph.named(graph.parents_of(graph.mask([variable.name])))
            if names and {cause.name for cause in causes} <= {*names}:
                forced = Variable(variable.name, tuple((name, any_value(name)) for name in names))
                formula = valued(value, {cause: any_value(cause.name) for cause in causes})
                gap = Relation(subtract(forced, formula), "=", ZERO)
                if found := at_any_values(self._facts, proof, names, gap):
                    equation = Relation(forced, "=", formula)
                    yield self._facts.proof(equation, [Multiple(self._facts.fact(found))])

    def used_in(self, term: Term) -> Proof | None:
        """A proof that the term equals one in which each equation has been used once."""
        facts = self._facts
        proof = start = facts.proof(Relation(term, "=", counterfactual_form(term)))
        for equation in self.equations:
            variables = dict.fromkeys(_outer_variables(facts.statement(proof).fields()[2]))
            if changes := [
                found for each in variables if (found := self._instance(each, equation))
            ]:
                proof = Proof("substitution", premises=[proof, *changes])
        return None if proof is start else proof

    def _instance(self, variable: Variable, equation: Proof) -> Proof | None:
        """By composition, a variable that is not forced may be forced to the value that it has."""
        facts, forced = self._facts, dict(variable.do)
        pattern = facts.statement(equation).fields()[0]
        if variable.name != pattern.name or not forced.keys() <= dict(pattern.do).keys():
            return None
        pairs = [(forced.get(v) or Variable(v, variable.do), wanted) for v, wanted in pattern.do]
        values = {s: actual for actual, s in pairs if isinstance(s, Symbol)}
        tests = [(actual, c) for actual, c in pairs if isinstance(c, Constant) and actual != c]
        if any(isinstance(actual, Constant) for actual, _ in tests) or not all(
            map(self._fits, values.items())
        ):
            return None
        case, exposed = (
            Proof("instance", tuple(values.items()), premises=[equation]),
            substitute(pattern, values),
        )
        if exposed == variable:
            return case
        holds = Logic("and", tuple(Relation(actual, "=", c) for actual, c in tests))
        same = self._by_consistency(
            Relation(variable, "=", Cases(((exposed, holds),), variable) if tests else exposed)
        )
        return same and Proof("substitution", premises=[same, case])

    def _fits(self, pair: tuple[Symbol, Term]) -> bool:
        symbol, actual = pair
        if isinstance(actual, Variable):
            return actual.name == symbol.of and actual.name not in dict(actual.do)
        return bool(
            (value := plain_value(actual))
            and self._facts.algebra.ranges.holds(symbol.of or "", value)
        )


def _outer_variables(term: Term) -> Iterator[Variable]:
    """Those in no subscript, but for the bare ones, which stand for a unit's own values."""
    if isinstance(term, Variable):
        yield term
        return
    own = own_values(term) if isinstance(term, Average) else []
    for part in children(term):
        yield from () if part in own else _outer_variables(part)
