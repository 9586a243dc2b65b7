"""What must hold for an equation to have a real value.

Algebra alone would not notice: it takes `sqrt(X)**2` for `X`, and `log(X) < 0` for `X < 1`.

>>> from symcausal.printing.text import to_text
>>> [(guards, to_text(demand)) for guards, demand in demands(Call("log", (Variable("X"),)))]
[((), 'X > 0')]
"""

from collections.abc import Iterator
from fractions import Fraction

from symcausal.terms.arithmetic import ONE, ZERO
from symcausal.terms.nodes import (
    Call,
    Cases,
    Constant,
    Logic,
    Power,
    Relation,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import children
from symcausal.terms.worlds import random_variables


def demands(term: Term, guards: Terms = ()) -> Iterator[tuple[Terms, Relation]]:
    """What must hold of each random argument, with the events under which it is looked at."""
    if isinstance(term, Cases):
        for value, event in term.branches:
            yield from demands(event, guards)
            yield from demands(value, (*guards, event))
            guards = (*guards, Logic("not", (event,)))
        yield from demands(term.otherwise or ZERO, guards)
    elif not isinstance(term, Variable):
        for child in children(term):
            yield from demands(child, guards)
        if (demand := _demand(term)) and random_variables(demand):
            yield guards, demand


def _demand(term: Term) -> Relation | None:
    match term:
        case Call("log", (argument,)):
            return Relation(argument, ">", ZERO)
        case Power(base, Constant(Fraction())):
            return Relation(base, ">=", ZERO)
        case Call("acosh", (argument,)):
            return Relation(argument, ">=", ONE)
        case Call("asin" | "acos" | "atanh" as function, arguments):
            return Relation(Call("abs", arguments), "<" if function == "atanh" else "<=", ONE)
    return None
