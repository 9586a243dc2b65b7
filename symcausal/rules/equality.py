"""Are two formulas equal in every model of a diagram? Compare their normal forms."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import product
from math import prod

from symcausal.budget import Budget
from symcausal.graphs.admg import Admg
from symcausal.rules.forms.algebra import UNDEFINED, Algebra
from symcausal.rules.forms.factors import (
    FREE,
    LABEL,
    Argument,
    Polynomial,
    Renaming,
    arguments_in,
    factors_in,
    lone,
    minus,
)
from symcausal.rules.forms.rewriting import Rewriter
from symcausal.rules.forms.scores import score_law
from symcausal.rules.forms.translation import Translation
from symcausal.rules.forms.units import Units
from symcausal.rules.premises import INDEPENDENT_VALUE, equations_of, restricted
from symcausal.terms import nodes as n
from symcausal.terms.events import conjuncts
from symcausal.terms.nodes import Term
from symcausal.terms.vocabulary import Domains
from symcausal.terms.walks import children, definitions_in
from symcausal.terms.worlds import random_variables
from symcausal.theory.assumptions import Assumptions, is_unit_level, keeps_positivity, of_every_unit


class Comparison:
    """The normal forms of two sides, given a diagram (or none), domains and assumptions."""

    def __init__(
        self,
        sides: tuple[Term, Term],
        graph: Admg | None,
        domains: Domains,
        assume: Sequence[Term],
        budget: Budget,
        unfolds: bool = True,
    ) -> None:
        self.assume, self._terms = conjuncts(assume), sides
        graph = graph and restricted(graph, sides, self.assume, domains)
        self.algebra = Algebra(graph, domains, budget)
        self.algebra.has_positivity = bool(graph) and all(map(keeps_positivity, self.assume))
        self._standing = [score_law(self.algebra)]
        self.algebra.laws = self._standing
        self.form = Translation(self.algebra, unfolds)
        self.sides = self.form(sides[0]), self.form(sides[1])
        self._has_equality = any(f.kind == "equal" for s in self.sides for f in factors_in(s))
        self.on_units = [s for s in map(of_every_unit, self.assume) if is_unit_level(s)]
        self.units = Units(self.form, graph, self.on_units) if graph and self.on_units else None

    @cached_property
    def vanishing(self) -> list[Polynomial]:
        """Each is assumed to be 0."""
        return [
            minus(self.form(equation.left), self.form(equation.right))
            for statement in self.assume
            for equation in equations_of(statement, self.algebra.graph)
        ]

    @cached_property
    def _denominators(self) -> list[Polynomial]:
        terms = dict.fromkeys(part for side in self._terms for part in _needed_nonzero(side))
        return [self.form(term) for term in terms]

    @contextmanager
    def unassumed(self) -> Iterator[None]:
        """For a while, rewrite by no assumption."""
        laws, self.algebra.laws = self.algebra.laws, self._standing
        yield
        self.algebra.laws = laws

    def enter(self, listed: Sequence[str], complements: bool = False) -> None:
        """From now on, write out the sums over `listed`, and rewrite by the assumptions."""
        algebra = self.algebra
        algebra.listed, algebra.complements, algebra.laws = (), False, self._standing
        vanishing = self.vanishing
        algebra.listed, algebra.complements = listed, complements
        if not self.assume:
            return
        rewriter = Rewriter(algebra, Assumptions(self.assume).scarce)
        algebra.laws = [*self._standing, *([self.units.law] if self.units else []), rewriter.law]
        for each in vanishing:
            for values in self.assignments(each):
                # An independence at a first value follows from those of fewer variables.
                if not complements or not any(
                    symbol.key.startswith(INDEPENDENT_VALUE)
                    and value == algebra.domains[symbol.of][0]
                    for symbol, value in values.items()
                ):
                    rewriter.add(algebra.put(each, values))

    def assignments(self, *forms: Polynomial) -> Iterator[Renaming]:
        """Each way to give values to the free symbols of the listed variables."""
        domains, listed = self.algebra.domains, self.algebra.listed
        symbols = sorted(a for a in arguments_of(forms) if a.kind == FREE and a.of in listed)
        self.algebra.spend(prod(len(domains[symbol.of]) for symbol in symbols))
        for values in product(*(domains[symbol.of] for symbol in symbols)):
            yield dict(zip(symbols, values, strict=True))

    def listings(self, *more: Polynomial) -> list[list[str]]:
        """The declared variables whose values are named; then all the declared ones that occur."""
        forms = (*self.sides, *self.vanishing, *more)
        factors = [factor for form in forms for factor in factors_in(form)]
        entries = [entry for factor in factors for entry in factor.entries]
        pairs = [pair for e in entries for pair in (*e.under, (e.variable, e.value))]
        named = {name for name, value in pairs if value.kind <= LABEL}
        named.update(argument.of for factor in factors for argument in factor.arguments)
        few, every = (
            sorted(names & self.algebra.domains.keys())
            for names in (named, named | {name for name, _ in pairs})
        )
        return [few] * bool(few) + [every] * (every != few)

    def wherever_defined(self, holds: Callable[[Polynomial], bool], rewrites: bool = True) -> bool:
        """Does the left side less the right pass the test wherever both are defined, and are they
        defined somewhere? `rewrites` says whether the assumed equations are used on them first.
        """
        algebra, defined = self.algebra, False
        is_plain = not algebra.listed and algebra.laws is self._standing
        for values in self.assignments(*self.sides):
            with nullcontext() if rewrites else self.unassumed():
                left, right = (s if is_plain else algebra.put(s, values) for s in self.sides)
            may_vanish = self.assume or algebra.has_divided_by_zero or self._has_equality
            denominators = self._denominators if may_vanish else []
            needed = [algebra.put(each, values) for each in denominators]
            if not all(needed):
                continue
            indicators = [
                lone(block.factors[0])
                for each in needed
                for block in algebra.content(each)[0]
                if not block.indices and block.factors[0].kind == "equal"
            ]
            excess = minus(left, right)
            if not holds(algebra.times(excess, *indicators) if indicators else excess):
                return False
            defined = defined or not (is_undefined(left) or is_undefined(right))
        return defined

    def agree(self) -> bool:
        return self.wherever_defined(lambda excess: not self.algebra.cleared(excess)[0])

    def stages(self) -> Iterator[tuple[list[str], bool]]:
        """Which sums to write out, and whether to take complements; the cheapest first."""
        if self.assume:
            yield [], False
        for listed in self.listings():
            yield listed, True
            if self.assume:
                yield listed, False

    def are_equal(self) -> bool:
        if self.agree():
            return True
        for stage in self.stages():
            self.enter(*stage)
            if self.agree():
                return True
        return False


def _needed_nonzero(term: Term) -> list[Term]:
    """Quantities whose being 0 leaves a term undefined. A zero factor would hide that."""
    if isinstance(term, n.Average):
        is_conditional = term.given and not random_variables(term)
        return [n.Probability(term.given, (), term.do)] if is_conditional else []
    parts = [p for p in children(term) if not isinstance(p, n.Constant) or p.value == 0]
    if isinstance(term, n.Add | n.Ratio | n.Call) or (isinstance(term, n.Mul) and len(parts) == 1):
        own = [term.denominator] if isinstance(term, n.Ratio) else []
        return own + [each for part in parts for each in _needed_nonzero(part)]
    return []


def arguments_of(forms: Sequence[Polynomial]) -> set[Argument]:
    factors = (factor for form in forms for monomial, _ in form for factor in monomial.factors)
    return {argument for factor in factors for argument in arguments_in(factor)}


def is_undefined(form: Polynomial) -> bool:
    """Does it divide by 0 whatever the values of its free symbols?"""
    return any(
        UNDEFINED in monomial.factors and all(f.kind != "equal" for f in monomial.factors)
        for monomial, _ in form
    )


def are_equal(
    left: Term,
    right: Term,
    graph: Admg | None,
    domains: Domains,
    assume: Sequence[Term] = (),
    budget: Budget | None = None,
) -> bool:
    """True is a proof, under positivity; False proves nothing. `TooLarge` ends the budget."""
    choices = (False, True) if definitions_in(left, right) else (True,)
    return any(
        Comparison((left, right), graph, domains, assume, budget or Budget(), unfolds).are_equal()
        for unfolds in choices
    )
