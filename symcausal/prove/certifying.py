"""Hand a proof that we found ourselves to the kernel."""

from symcausal.budget import Budget
from symcausal.errors import Fault
from symcausal.kernel.certificates import CHECKING
from symcausal.kernel.hypotheses import Hypotheses, Rejected
from symcausal.kernel.proofs import Checker, Proof
from symcausal.kernel.theorem import Claim, Theorem
from symcausal.terms.nodes import Relation, Term, Variable
from symcausal.theory.assumptions import mentioned
from symcausal.theory.theory import Theory


def hypotheses_of(theory: Theory) -> Hypotheses:
    """What the kernel is told of a theory. Of equations, that is their diagram."""
    graph = None if theory.model is None else theory.graph
    assume = theory.assume
    return Hypotheses(
        graph.full if graph else None,
        graph.values if graph else {},
        tuple((statement, label) for statement, label in assume.labelled),
        _scarce(theory),
        theory.known,
    )


def _scarce(theory: Theory) -> frozenset[str]:
    """An equation for a variable in its causes, as in `Y = b X + W`, restricts only that one."""
    assume, own = theory.assume, {}
    for statement in assume.against_positivity if theory.model else ():
        match statement:
            case Relation(Variable(name), "=", value) if name not in theory.domains:
                graph = theory.graph.full
                if not graph.mask(mentioned([value])) & ~graph.ancestors(graph.mask([name])):
                    own[name] = statement
    others = assume.only(each for each in assume if each not in own.values())
    return frozenset({*own, *others.scarce})


def checker_for(statement: Term, theory: Theory, budget: Budget | None = None) -> Checker:
    return Checker(hypotheses_of(theory), statement, budget or Budget())


def certified(checker: Checker, proof: Proof, claim: Claim = "holds") -> Theorem:
    """The theorem, checked with a budget of its own. Raises `TooLarge` where that ends."""
    searching, checker.budget = checker.budget, Budget(CHECKING, "a check of the proof")
    try:
        return Theorem(checker, proof, claim)
    except Rejected as error:
        raise Fault(f"the kernel rejected a proof of ours: {error.message}") from error
    finally:
        checker.budget = searching
