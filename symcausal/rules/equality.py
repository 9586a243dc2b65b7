"""Are two formulas equal in every model of a diagram? Compare their normal forms."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from symcausal.graphs.admg import Admg
from symcausal.rules.algebra import UNDEFINED, Algebra
from symcausal.rules.factors import (
    FREE,
    LABEL,
    Argument,
    Polynomial,
    Renaming,
    arguments_in,
    factors_in,
    minus,
)
from symcausal.rules.premises import conjuncts, equations_of, restricted
from symcausal.rules.rewriting import law_of
from symcausal.rules.translation import Translation
from symcausal.terms.nodes import Term
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import definitions_in


class Comparison:
    """The normal forms for some terms, given a diagram (or none), domains and assumptions."""

    def __init__(
        self,
        terms: Sequence[Term],
        graph: Admg | None,
        domains: Domains,
        assume: Sequence[Term] = (),
        unfolds: bool = True,
    ) -> None:
        self.assume = conjuncts(assume)
        self.algebra = Algebra(graph and restricted(graph, terms, self.assume), domains)
        self.form = Translation(self.algebra, unfolds)
        self.vanishing = [
            minus(self.form(equation.left), self.form(equation.right))
            for statement in self.assume
            for equation in equations_of(statement)
        ]

    def enter(self, listed: Sequence[str], complements: bool = False) -> None:
        """From now on, write out the sums over `listed`, and use the assumed equations."""
        algebra = self.algebra
        algebra.listed, algebra.complements, algebra.laws = listed, complements, []
        for vanishing in self.vanishing:
            for values in self.assignments(vanishing):
                if law := law_of(algebra, algebra.put(vanishing, values)):
                    algebra.laws.append(law)

    def assignments(self, *forms: Polynomial) -> Iterator[Renaming]:
        """Each way to give values to the free symbols of the listed variables."""
        domains, listed = self.algebra.domains, self.algebra.listed
        symbols = sorted(a for a in arguments_of(forms) if a.kind == FREE and a.of in listed)
        self.algebra.spend(prod(len(domains[symbol.of]) for symbol in symbols))
        for values in product(*(domains[symbol.of] for symbol in symbols)):
            yield dict(zip(symbols, values, strict=True))

    def listings(self, *forms: Polynomial) -> list[list[str]]:
        """The declared variables whose values are named; then all the declared ones that occur."""
        factors = [factor for form in (*forms, *self.vanishing) for factor in factors_in(form)]
        entries = [entry for factor in factors for entry in factor.entries]
        pairs = [pair for e in entries for pair in (*e.under, (e.variable, e.value))]
        named = {name for name, value in pairs if value.kind <= LABEL}
        named.update(argument.of for factor in factors for argument in factor.arguments)
        few, every = (
            sorted(names & self.algebra.domains.keys())
            for names in (named, named | {name for name, _ in pairs})
        )
        return [few] * bool(few) + [every] * (every != few)

    def agree(self, left: Polynomial, right: Polynomial) -> bool:
        """Are they equal wherever both are defined, and defined somewhere?"""
        algebra, defined = self.algebra, False
        for values in self.assignments(left, right):
            if algebra.listed or algebra.laws:
                one, other = algebra.put(left, values), algebra.put(right, values)
            else:
                one, other = left, right
            if is_undefined(one) or is_undefined(other):
                continue
            if algebra.cleared(minus(one, other))[0]:
                return False
            defined = True
        return defined

    def equal(self, left: Term, right: Term) -> bool:
        one, other = self.form(left), self.form(right)
        if self.agree(one, other):
            return True
        stages: list[tuple[list[str], bool]] = [([], False)] if self.vanishing else []
        for listed in self.listings(one, other):
            stages += [(listed, False)] * bool(self.vanishing) + [(listed, True)]
        for stage in stages:
            self.enter(*stage)
            if self.agree(one, other):
                return True
        return False


def arguments_of(forms: Sequence[Polynomial]) -> set[Argument]:
    factors = (factor for form in forms for monomial, _ in form for factor in monomial.factors)
    return {argument for factor in factors for argument in arguments_in(factor)}


def is_undefined(form: Polynomial) -> bool:
    """Is it undefined whatever the values of its free symbols?"""
    return any(
        UNDEFINED in monomial.factors and all(f.kind != "equal" for f in monomial.factors)
        for monomial, _ in form
    )


def are_equal(
    left: Term, right: Term, graph: Admg | None, domains: Domains, assume: Sequence[Term] = ()
) -> bool:
    """True is a proof, under positivity; False proves nothing. `TooLarge` ends the budget."""
    choices = (False, True) if definitions_in(left, right) else (True,)
    return any(
        Comparison((left, right), graph, domains, assume, unfolds).equal(left, right)
        for unfolds in choices
    )
