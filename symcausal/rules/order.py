"""Order: is a formula never negative, in any model of a diagram that keeps to the assumptions?

Clear the denominators, split on each maximum and indicator, and go into one stratum of each sum
over an open domain. What is left is a polynomial in the masses of cells. It is never negative if no
coefficient is, once multiples of what is known to be non-negative have been taken away.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Literal, NamedTuple

from symcausal.algebra.simplex import Optimum, Row, minimize
from symcausal.budget import Budget
from symcausal.graphs.admg import Admg
from symcausal.graphs.graph import Graph
from symcausal.rules.equality import Comparison, arguments_of, is_undefined
from symcausal.rules.forms.algebra import ONE
from symcausal.rules.forms.factors import (
    BOUND,
    FREE,
    INDICATORS,
    LABEL,
    UNIT,
    Argument,
    Factor,
    Polynomial,
    added,
    arguments_in,
    as_number,
    closed,
    factors_in,
    is_above_zero,
    is_plain,
    lone,
    minus,
    scaled,
)
from symcausal.rules.forms.facts import Fact, are_compatible, facts_of
from symcausal.rules.forms.rewriting import is_positive
from symcausal.rules.premises import certain
from symcausal.rules.signs.cells import Cells
from symcausal.rules.signs.convexity import jensen_gaps
from symcausal.rules.signs.squares import squares_for
from symcausal.rules.signs.strata import first_slot, in_stratum
from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.nodes import Phrase, Relation, Term
from symcausal.terms.vocabulary import Domains

MAX_STRATA = 40
MAX_PRODUCTS = 40
MULTIPLICATIONS_PER_OPERATION = 100


class Case(NamedTuple):
    known: tuple[Polynomial, ...] = ()
    """Each is non-negative."""
    pooled: tuple[Polynomial, ...] = ()
    """Each has a non-negative sum over the strata, so it needs the same weight in all of them."""
    facts: tuple[Fact, ...] = ()
    strata: int = 0


def bounded(
    graph: Graph,
    left: Term,
    relation: Literal["<=", ">="],
    right: Term,
    rule: str = "order",
    reason: Phrase = (),
    assume: Sequence[Term] = (),
) -> Step:
    """An inequality that holds on the diagram."""
    claim = Relation(left, relation, right)
    if not is_ordered(claim, graph.full, graph.values, assume):
        raise Inapplicable("no certificate was found for ", claim)
    return Step(left, relation, right, rule, reason)


def is_ordered(
    claim: Relation,
    graph: Admg,
    domains: Domains,
    assume: Sequence[Term] = (),
    budget: Budget | None = None,
) -> bool:
    """True is a proof of the comparison, under positivity; False proves nothing."""
    comparison = Comparison((claim.left, claim.right), graph, domains, assume, budget or Budget())
    squares = [] if claim.comparison == "=" else [*squares_for(claim, domains), *jensen_gaps(claim)]
    return Order(comparison, [comparison.form(each) for each in squares]).proves(claim.comparison)


class Order:
    def __init__(self, comparison: Comparison, squares: Sequence[Polynomial]) -> None:
        self._comparison, self._algebra, self._squares = comparison, comparison.algebra, squares
        form, stated = comparison.form, comparison.on_units
        self._certain = [form(certain(statement).left) for statement in stated]
        self._assumed = [scaled(each, sign) for each in comparison.vanishing for sign in (1, -1)]
        self._assumed += [
            scaled(minus(form(s.left), form(s.right)), -1 if "<" in s.comparison else 1)
            for s in comparison.assume
            if isinstance(s, Relation) and s.comparison[0] in "<>" and s not in stated
        ]

    def proves(self, relation: str) -> bool:
        comparison, algebra = self._comparison, self._algebra
        *_, listed = [], *comparison.listings(*self._assumed, *self._certain)
        comparison.enter(listed)

        def compares(excess: Polynomial) -> bool:
            """With the assumed equations as rewrites; or else as multiples to take away."""
            rewritten = algebra.put(excess, {}) if comparison.assume else excess
            with comparison.unassumed():
                return any(self._compares(f, relation) for f in dict.fromkeys((rewritten, excess)))

        return comparison.wherever_defined(compares, rewrites=False)

    def _compares(self, excess: Polynomial, relation: str) -> bool:
        if relation in ("!=", "<", ">"):
            signs = {"!=": (1, -1), "<": (-1,), ">": (1,)}[relation]
            return self._algebra.has_positivity and any(
                is_above_zero(scaled(excess, sign)) for sign in signs
            )
        case = Case(tuple(each for each in self._instances(excess) if _has_sum(each)))
        if relation == "=":
            excess, _ = self._algebra.cleared(excess)
        forms = [scaled(excess, s) for s in {"=": (1, -1), "<=": (-1,), ">=": (1,)}[relation]]
        return all(self._is_sum_of_squares(form) or self._holds(form, case) for form in forms)

    def _is_sum_of_squares(self, form: Polynomial) -> bool:
        if not self._squares:
            return False
        algebra = self._algebra
        algebra.complements = True
        columns = [algebra.put(each, {}) for each in (form, *self._squares)]
        algebra.complements = False
        rows = [
            [scaled(ONE if is_plain(term) else term, dict(c).get(term[0][0], 0)) for c in columns]
            for term in sorted({((monomial, 1),) for each in columns for monomial, _ in each})
        ]
        taken = [scaled(columns[1 + place], w) for place, w in self._weights(rows).items()]
        return is_plain(minus(columns[0], added(taken)))

    def _instances(self, form: Polynomial) -> Iterator[Polynomial]:
        """The assumed inequalities, at the values that the form names."""
        for assumed in self._assumed:
            for instance in self._at_values(assumed, form):
                numerator, denominators = self._algebra.cleared(instance)
                if numerator and not is_undefined(instance) and all(map(is_plain, denominators)):
                    yield self._primitive(numerator)

    def _at_values(self, assumed: Polynomial, form: Polynomial) -> Iterator[Polynomial]:
        entries = [entry for factor in factors_in(form) for entry in factor.entries]
        pairs = sorted({pair for e in entries for pair in (*e.under, (e.variable, e.value))})
        symbols = sorted(a for a in arguments_of([assumed]) if a.kind == FREE and a.of)
        choices = [
            self._algebra.domains.get(symbol.of)
            or [v for name, v in pairs if name == symbol.of and _is_value_of(v, name)]
            or [symbol]
            for symbol in symbols
        ]
        for values in product(*choices):
            yield self._algebra.put(assumed, dict(zip(symbols, values, strict=True)))

    def _primitive(self, form: Polynomial) -> Polynomial:
        """Without the factors of every monomial that are positive."""
        algebra = self._algebra
        common, _ = algebra.content(form)
        divisors = [algebra.inverse(((b, 1),)) for b in common.elements() if is_positive(b)]
        return algebra.times(form, *divisors) if divisors and not self._comparison.units else form

    def _holds(self, form: Polynomial, case: Case) -> bool:
        """Is the form at least 0, or at least some multiple of the pooled polynomials?"""
        if is_plain(form):
            return True
        self._algebra.spend(len(form))
        outer = sorted({f for monomial, _ in form for f in _outside(monomial)})
        if indicator := next((f for f in outer if f.kind in INDICATORS), None):
            return self._either_way(form, case, indicator)
        numerator, denominators = self._algebra.cleared(form)
        if denominators:
            return self._cleared(numerator, denominators, case)
        if maxima := [factor for factor in outer if factor.kind == "max"]:
            return self._by_largest(form, case, maxima)
        summed = tuple(each for each in case.known if _has_sum(each))
        if (slot := first_slot((form, *case.pooled, *summed))) and case.strata < MAX_STRATA:
            value = self._algebra.index(slot[0])
            form, *pooled = (
                in_stratum(self._algebra, each, slot, value)
                for each in (form, *case.pooled, *summed)
            )
            known = tuple(each for each in case.known if each not in summed)
            return self._holds(form, Case(known, tuple(pooled), case.facts, case.strata + 1))
        return self._on_cells(form if case.pooled or case.known else self._primitive(form), case)

    def _sign(self, form: Polynomial, case: Case) -> int:
        """1 or -1 if the form is proved never to have the other sign; else 0."""
        local = case._replace(pooled=())
        return next((sign for sign in (1, -1) if self._holds(scaled(form, sign), local)), 0)

    def _cleared(self, numerator: Polynomial, denominators: list[Polynomial], case: Case) -> bool:
        times, multiplier = self._algebra.times, ONE
        for denominator in denominators:
            sign = self._sign(denominator, case)
            further = scaled(ONE, sign) if sign else denominator
            numerator, multiplier = (
                times(numerator, further),
                times(multiplier, denominator, further),
            )
        weights = [multiplier, *filter(is_plain, denominators)]
        known = (*case.known, *(times(each, by) for each in case.known for by in weights))
        pooled = tuple(times(each, multiplier) for each in case.pooled)
        return self._holds(numerator, case._replace(known=known, pooled=pooled))

    def _replaced(self, form: Polynomial, factor: Factor, value: Polynomial) -> Polynomial:
        """Put a value for a factor, wherever no sum or function holds it."""
        found = []
        for monomial, c in form:
            rest = closed(monomial.indices, [f for f in monomial.factors if f != factor])
            values = [value] * monomial.factors.count(factor)
            found.append(self._algebra.times(((rest, c),), *values) if values else ((monomial, c),))
        return added(found)

    def _given(
        self, form: Polynomial, case: Case, factor: Factor, value: Polynomial, *more: Polynomial
    ) -> tuple[Polynomial, Case]:
        known = tuple(self._replaced(each, factor, value) for each in (*case.known, *more))
        return self._replaced(form, factor, value), case._replace(known=known, pooled=())

    def _either_way(self, form: Polynomial, case: Case, indicator: Factor) -> bool:
        algebra = self._algebra
        excess = minus(*map(algebra.value, indicator.arguments)) if indicator.arguments else ()
        excess = indicator.parts[0] if indicator.parts else excess
        relations = (">", "<=") if indicator.kind == "positive" else ("=", "!=")
        for truth, relation in zip((ONE, ()), relations, strict=True):
            signed = [scaled(excess, 1 if truth else -1)] if indicator.kind == "positive" else []
            part, within = self._given(form, case, indicator, truth, *filter(_has_chances, signed))
            facts = (*case.facts, *facts_of(relation, excess))
            if truth and indicator.arguments:
                kept, replaced = indicator.arguments
                part = algebra.put(part, {replaced: kept})
            if are_compatible(facts) and not self._holds(part, within._replace(facts=facts)):
                return False
        return True

    def _by_largest(self, form: Polynomial, case: Case, maxima: list[Factor]) -> bool:
        """Take each part as the largest in turn. If the form rises with it, any one part may do."""
        choices = []
        for factor in maxima:
            slope = minus(self._replaced(form, factor, ONE), self._replaced(form, factor, ()))
            linear = all(monomial.factors.count(factor) < 2 for monomial, _ in form)
            sign = self._sign(slope, Case()) if linear else 0
            choices.append((sign, factor, scaled(slope, sign)))
        sign, factor, size = min(choices)
        if sign > 0 and any(
            self._holds(self._replaced(form, factor, p), case) for p in factor.parts
        ):
            return True
        for part in factor.parts:
            gaps = [minus(part, other) for other in factor.parts if other != part]
            if as_number(size) is None:
                gaps += [self._algebra.times(gap, size) for gap in gaps]
            if not self._holds(*self._given(form, case, factor, part, *gaps)):
                return False
        return True

    def _on_cells(self, form: Polynomial, case: Case) -> bool:
        if self._certifies(form, (), case.facts):
            return True
        known = (*case.known, *case.pooled, *self._instances(form))
        usable = [each for each in dict.fromkeys(known) if not _has_sum(each)]
        if not usable or self._certifies(form, usable, case.facts):
            return bool(usable)
        # The weights may be probabilities, unless they must be the same in every stratum.
        chances = {f: None for f in factors_in(form) if f.kind == "joint" and len(f.entries) == 1}
        local = [each for each in usable if each not in case.pooled]
        more = [self._algebra.times(each, lone(chance)) for each in local for chance in chances]
        return 0 < len(more) <= MAX_PRODUCTS and self._certifies(form, usable + more, case.facts)

    def _certifies(
        self, form: Polynomial, known: Sequence[Polynomial], facts: Sequence[Fact]
    ) -> bool:
        """Take away multiples of what is known, and look at each coefficient that is left."""
        needed = [
            entry
            for certain_form in self._certain
            for instance in self._at_values(certain_form, form)
            for factor in factors_in(instance)
            for entry in factor.entries
            if entry.variable in self._algebra.domains
            and all(a.kind <= LABEL for a in arguments_in(Factor("joint", (entry,))))
        ]
        cells = Cells(self._algebra, (form, *known), self._comparison.units, needed)
        left = cells.expanded(form)
        if known:
            columns = [cells.expanded(each) for each in known]
            rows = sorted({masses for column in (left, *columns) for masses in column})
            rows = [masses for masses in rows if are_compatible(cells.facts(masses))]
            weights = self._weights([[c.get(row, ()) for c in (left, *columns)] for row in rows])
            for place, weight in weights.items():
                for masses, coefficient in columns[place].items():
                    left[masses] = minus(left.get(masses, ()), scaled(coefficient, weight))
        return all(
            is_plain(coefficient)
            or not are_compatible(
                [*facts, *cells.facts(masses), Fact(scaled(coefficient, -1), ">")]
            )
            for masses, coefficient in left.items()
        )

    def _weights(self, rows: list[list[Polynomial]]) -> dict[int, Fraction]:
        """Weights with which the later columns add up to no more than the first, in each row.

        The linear program is not trusted: the caller checks what is left.
        """
        equal: dict[Row, None] = {}
        at_least: dict[Row, None] = {}
        for row in rows:
            for monomial in sorted({monomial for entry in row for monomial, _ in entry}):
                first, *others = (-dict(entry).get(monomial, 0) for entry in row)
                (at_least if monomial == UNIT else equal)[tuple(others), first] = None
        if not equal and not at_least:
            return {}
        spend = self._algebra.spend
        spend((len(equal) + len(at_least)) * len(rows[0]))
        found = minimize(
            [0] * (len(rows[0]) - 1),
            list(equal),
            list(at_least),
            lambda work: spend(work // MULTIPLICATIONS_PER_OPERATION),
        )
        weights = found.primal if isinstance(found, Optimum) else {}
        return {place: weight for place, weight in weights.items() if weight > 0}


def _is_value_of(argument: Argument, variable: str) -> bool:
    return argument.kind <= LABEL or (argument.kind != BOUND and argument.of == variable)


def _outside(monomial: tuple[Sequence[Argument], Sequence[Factor]]) -> list[Factor]:
    indices, factors = monomial
    return [f for f in factors if f.kind != "joint" and set(indices).isdisjoint(arguments_in(f))]


def _has_chances(form: Polynomial) -> bool:
    return any(factor.kind == "joint" for factor in factors_in(form))


def _has_sum(form: Polynomial) -> bool:
    return any(monomial.indices for monomial, _ in form)
