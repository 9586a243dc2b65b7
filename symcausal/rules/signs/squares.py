"""Inequalities between moments that come to this: a mean square is never negative."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

from symcausal.terms.arithmetic import add, subtract
from symcausal.terms.nodes import (
    Average,
    Constant,
    Covariance,
    Expectation,
    Mul,
    Power,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import counterfactual_form, own_values, random_variables

MAX_SQUARES = 40


def squares_for(claim: Term, domains: Domains) -> list[Term]:
    """Quantities that are never negative, made of the parts of a claim about second moments."""
    parts = list(subterms(claim))
    if not any(isinstance(part, Covariance | Power) for part in parts):
        return []
    averages = [p for p in subterms(counterfactual_form(claim)) if isinstance(p, Average)]
    bodies = [b for a in averages if isinstance(a, Covariance) for b in (a.left, a.right)]
    bodies += [a.body for a in averages if isinstance(a, Expectation)]
    bodies = [body.base if isinstance(body, Power) else body for body in bodies]
    subjects = list(dict.fromkeys(body for body in bodies if random_variables(body)))
    strata = dict.fromkeys(a.given for a in averages if not random_variables(a))
    predictors = dict.fromkeys(tuple(own_values(a)) for a in averages if own_values(a))
    found = (s for given in strata for s in _squares(subjects, given, list(predictors), domains))
    return list(islice(found, MAX_SQUARES))


def _squares(
    subjects: list[Term], given: Terms, predictors: list[Terms], domains: Domains
) -> Iterator[Term]:
    def variance(term: Term, more: Terms = ()) -> Term:
        return Covariance(term, term, given + more)

    def mean(*factors: Term) -> Term:
        return Expectation(Mul(factors), given)

    for term in subjects:
        yield variance(term)
        for own in predictors:
            yield Expectation(variance(term, own), given)
            yield variance(Expectation(term, given + own))
        values = domains.get(term.name, ()) if isinstance(term, Variable) else ()
        if numbers := [value for value in values if not isinstance(value, str)]:
            offset = subtract(mean(term), Constant(Fraction(min(numbers) + max(numbers), 2)))
            yield Mul((offset, offset))
    for one, other in combinations(subjects, 2):
        yield variance(add((one, other)))
        yield variance(subtract(one, other))
        if isinstance(one, Variable) and isinstance(other, Variable):
            # Cauchy and Schwarz, about the means and about zero.
            both = Covariance(one, other, given)
            yield subtract(Mul((variance(one), variance(other))), Mul((both, both)))
            both_raw = Mul((mean(one, other), mean(one, other)))
            yield subtract(Mul((mean(one, one), mean(other, other))), both_raw)
