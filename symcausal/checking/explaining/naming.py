"""The names of the rules behind a step, read off its proof."""

from symcausal.kernel.diagrams import simpler
from symcausal.kernel.proofs import ON_A_SIMPLER_DIAGRAM, Checker, Proof, steps_of
from symcausal.kernel.theorem import Theorem
from symcausal.results.verdicts import Ground
from symcausal.terms.nodes import Independent, Indicator, Relation, Term
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import (
    counterfactual_form,
    is_unit_level,
    mentioned,
    random_variables,
    variables_in,
)

LAWS = Ground("laws of probability")
MAX_DISTRICTS_LISTED = 8


class CitedProof(Proof):
    """A part of a proof that is one use of a rule that a textbook would cite."""

    __slots__ = ("ground",)

    def __init__(self, proof: Proof, ground: Ground) -> None:
        super().__init__(proof.rule, *proof.details, premises=proof.premises)
        self.ground = ground


def grounds_of(theorem: Theorem, checker: Checker) -> tuple[Ground, ...]:
    """The rules that the proof cites, or else its method; then what it takes from the theory."""
    steps = steps_of(theorem.proof)
    rules = [step.ground for step in steps if isinstance(step, CitedProof)]
    rules = rules or _method(theorem.statement, steps, checker)
    assumed = [statement for statement, _ in theorem.assumptions]
    listed = [step.details[0].of for step in steps if step.rule == "declared values"]  # type: ignore[attr-defined]
    if any(step.rule == "response types" for step in steps):
        listed += mentioned([theorem.statement, *assumed])
    names = ", ".join(name for name in theorem.hypotheses.domains if name in listed)
    return tuple(
        dict.fromkeys(
            [
                *rules,
                *(Ground("assumption", (each,)) for each in assumed),
                *([Ground("declared values", (names,))] if names else []),
                *(Ground(name, ("the kernel takes it on trust",)) for name in theorem.oracles),
            ]
        )
    )


def _method(statement: Term, steps: list[Proof], checker: Checker) -> list[Ground]:
    rules = {step.rule for step in steps}
    if rules == {"assumption"}:
        return []
    if rules == {"separation"}:
        return [Ground("independence", ("no path is open in the multi-world network",))]
    if isinstance(statement, Independent):
        if steps[-1].rule == "weak union":
            return [Ground("graphoid axioms")]
        return [Ground("independence", ("the joint probability factors",))]
    if not mentioned([statement]):
        return [Ground("arithmetic")]
    if isinstance(statement, Relation) and statement.comparison != "=":
        return [Ground("order", ("the difference is a sum of terms that are never negative",))]
    diagram = next((s.details for s in reversed(steps) if s.rule == ON_A_SIMPLER_DIAGRAM), None)
    if diagram and diagram[3:] and diagram[3] in ("confounded", "complete"):
        rule = _axioms(statement, has_every_arrow=diagram[-1] == "complete")
        return [Ground(rule, ("it holds in every unit",) if is_unit_level(statement) else ())]
    if "antisymmetry" in rules and "response types" in rules:
        return [Ground("response types", ("the sides agree on each type",))]
    if not diagram or not any(
        s.rule == "combination" and False not in s.details[2:3] for s in steps
    ):
        return [LAWS]
    graph = simpler(checker, *diagram).graph  # type: ignore[arg-type]
    assert graph is not None
    districts = ["{" + ", ".join(graph.named(district)) + "}" for district in graph.districts()]
    shown = districts[:MAX_DISTRICTS_LISTED] + ["..."] * (len(districts) > MAX_DISTRICTS_LISTED)
    reason = f"the sides agree in the factors of {', '.join(shown)}"
    return [Ground("factorization by district", (reason,))]


def _axioms(statement: Term, has_every_arrow: bool) -> str:
    """The names of the axioms behind a step that holds with all the variables confounded."""
    parts = [*subterms(statement)]
    variables = variables_in(counterfactual_form(statement))
    worlds = {frozenset(dict(variable.do)) for variable in variables}
    if all(variable.name in dict(variable.do) for variable in variables):
        return "effectiveness"
    if worlds == {frozenset()}:
        return LAWS.rule
    axiom = "consistency" if frozenset() in worlds else "composition"
    # Where no two worlds can be the same, consistency has nothing to work on.
    joins = any(isinstance(part, Relation | Indicator) for part in parts[1:]) or any(
        random_variables(value) for variable in variables for _, value in variable.do
    )
    return axiom if has_every_arrow else f"{axiom}, exclusion" if joins else "exclusion"
