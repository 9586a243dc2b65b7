"""Jensen's inequality: the mean of a convex function is at least the function of the mean."""

from collections.abc import Callable, Iterator
from functools import partial

from symcausal.terms.arithmetic import ONE, multiply, negate, subtract
from symcausal.terms.nodes import (
    Call,
    Constant,
    Expectation,
    Mul,
    Power,
    Probability,
    Ratio,
    Sum,
    Term,
)
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables

Function = Callable[[Term], Term]


def jensen_gaps(claim: Term) -> Iterator[Term]:
    """Quantities that are never negative where the claim is defined, one for each mean in it."""
    for part in dict.fromkeys(subterms(claim)):
        if isinstance(part, Expectation | Sum) and not random_variables(part):
            factors = part.body.factors if isinstance(part.body, Mul) else (part.body,)
            for place, factor in enumerate(factors):
                weights = factors[:place] + factors[place + 1 :]
                if all(map(_is_chance, weights)):
                    total = partial(_total, part, weights)
                    for convex, inner in _convex_forms(factor):
                        at_mean = convex(Ratio(total(inner), total(ONE)))
                        yield subtract(total(convex(inner)), Mul((total(ONE), at_mean)))
        match part:
            case Call("log", (Probability(),)) if not random_variables(part):
                yield negate(part)


def _total(mean: Expectation | Sum, weights: tuple[Term, ...], term: Term) -> Term:
    body = multiply((*weights, term))
    return (
        Sum(mean.indices, body) if isinstance(mean, Sum) else Expectation(body, mean.given, mean.do)
    )


def _convex_forms(term: Term) -> Iterator[tuple[Function, Term]]:
    """A function, convex where the term is defined, and where it is the term or its negative."""
    match term:
        case Call("exp", (inner,)):
            yield (lambda t: Call("exp", (t,))), inner
        case Call("log", (inner,)):
            for each in (inner, Ratio(ONE, inner)):
                yield (lambda t: negate(Call("log", (t,)))), each
        case Ratio(Constant(1), inner) if _is_chance(inner):
            yield partial(Ratio, ONE), inner
        case Power(base, Constant(power) as exponent) if not isinstance(power, str):
            if 0 < power < 1 and (power.denominator % 2 == 0 or _is_chance(base)):
                yield (lambda t: negate(Power(t, exponent))), base
            elif power > 0 and power % 2 == 0:
                yield (lambda t: Power(t, exponent)), base
                yield (lambda t: Mul((t, t))), Power(base, Constant(power // 2))
            elif _is_chance(base):
                yield (lambda t: Power(t, exponent)), base


def _is_chance(term: Term) -> bool:
    return isinstance(term, Probability)
