"""Apply a step inside a larger formula, and join steps into lines."""

from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.arithmetic import multiply
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Average, Mul, Phrase, Term
from symcausal.terms.walks import map_children


def inside(whole: Term, step: Step) -> Step:
    """Use an equation at each place where its left side occurs.

    It holds for all values of its symbols, so a sum around that place may bind them.
    """

    def replaced(term: Term) -> Term:
        if term == step.left:
            return step.right
        if isinstance(term, Average) and term.do:
            return term
        inner = map_children(term, replaced)
        return multiply(inner.factors) if isinstance(inner, Mul) and inner != term else inner

    if whole == step.left:
        return step
    after = replaced(whole)
    if step.relation != "=" or (after == whole and step.left != step.right):
        raise Inapplicable("no equation for ", step.left, " applies within ", whole)
    return step._replace(left=whole, right=after)


def join(first: Step, *others: Step) -> Step:
    """Consecutive steps as one."""
    steps = (first, *others)
    for earlier, later in zip(steps, others, strict=False):
        if earlier.right != later.left and canonical(earlier.right) != canonical(later.left):
            raise Inapplicable("a step ends at ", earlier.right, ", not at ", later.left)
    orders = [step.relation for step in steps if step.relation != "="]
    if len(set(orders)) > 1:
        raise Inapplicable("steps by <= and by >= cannot be joined")
    reason: Phrase = ()
    for each in dict.fromkeys(step.reason for step in steps if step.reason):
        reason += ("; ", *each) if reason else each
    rule = ", ".join(dict.fromkeys(step.rule for step in steps))
    return Step(first.left, orders[0] if orders else "=", steps[-1].right, rule, reason)


class Chain:
    """A derivation that grows by one line at a time."""

    def __init__(self, start: Term) -> None:
        self.current = start
        self.steps: list[Step] = []

    def apply(self, *steps: Step) -> None:
        """Add one line, made of these steps in turn, each used within the formula so far."""
        applied = []
        for step in steps:
            applied.append(inside(self.current, step))
            self.current = applied[-1].right
        if applied and applied[0].left != self.current:
            self.steps.append(join(*applied))
