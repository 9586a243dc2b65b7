"""Part a term into what varies and its coefficients, which is what a mean passes through.

>>> from symcausal.printing.text import to_text
>>> from symcausal.terms.nodes import Symbol, Variable
>>> line = Mul((Symbol("a"), Add((Symbol("b"), Variable("X")))))
>>> [(to_text(c), part and to_text(part)) for c, part in summands(line)]
[('a*b', None), ('a', 'X')]
"""

from collections.abc import Callable, Iterator

from symcausal.algebra.folding import ratio
from symcausal.terms.arithmetic import ONE, multiply
from symcausal.terms.nodes import Add, Mul, Ratio, Term
from symcausal.terms.worlds import random_variables


def summands(
    term: Term, varies: Callable[[Term], object] = random_variables
) -> Iterator[tuple[Term, Term | None]]:
    """Each is a coefficient, with the term that it multiplies, if there is one that `varies`."""
    if not varies(term):
        yield term, None
    elif isinstance(term, Add):
        for each in term.terms:
            yield from summands(each, varies)
    elif isinstance(term, Mul):
        random = [factor for factor in term.factors if random_variables(factor)]
        fixed = [factor for factor in term.factors if factor not in random]
        if len(random) == 1:
            yield from ((multiply([*fixed, c]), part) for c, part in summands(random[0], varies))
        else:
            yield multiply(fixed), Mul(tuple(random)) if fixed else term
    elif isinstance(term, Ratio) and not random_variables(term.denominator):
        below = term.denominator
        yield from ((ratio(c, below), part) for c, part in summands(term.numerator, varies))
    else:
        yield ONE, term
