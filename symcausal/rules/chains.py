"""Apply a step inside a larger formula."""

from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.arithmetic import multiply
from symcausal.terms.nodes import Average, Mul, Term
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
