"""Terms in the normal form.

A random term becomes a polynomial in indicators of events: `Y` is the sum over `y` of `y` times the
indicator of `Y = y`. Its mean puts the joint probability for each product of such indicators. On a
diagram, that is a sum over the counterfactual ancestors of a product of counterfactual factors
(Correa, Lee and Bareinboim, 2021, theorems 1 and 2).
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction

from symcausal.errors import TooLarge
from symcausal.graphs.admg import Admg, members
from symcausal.rules.forms.algebra import MAX_EXPONENT, ONE, Algebra, as_argument, fixed
from symcausal.rules.forms.factors import (
    FREE,
    REAL,
    Argument,
    Entry,
    Factor,
    Polynomial,
    added,
    as_number,
    factors_in,
    lone,
    minus,
    scaled,
)
from symcausal.rules.step import Inapplicable
from symcausal.terms import nodes as n
from symcausal.terms.walks import definitions_in
from symcausal.terms.worlds import random_variables, under

Scope = Mapping[Hashable, Argument]
"""What each bound symbol stands for, and each variable or forced value fixed in the unit."""


def free(symbol: n.Symbol) -> Argument:
    return Argument(FREE, symbol.of or "", symbol.name)


class Translation:
    """With `unfolds` false, a named part is a function of which nothing is known."""

    def __init__(self, algebra: Algebra, unfolds: bool = True) -> None:
        self.algebra = algebra
        self._unfolds = unfolds
        self._names: dict[n.Definition, str] = {}
        self._bodies: dict[n.Definition, tuple[list[Argument], Polynomial]] = {}

    def __call__(self, term: n.Term, symbols: Scope | None = None) -> Polynomial:
        for definition in definitions_in(term) if self._unfolds else ():
            if definition not in self._bodies:
                scope = {p: self.algebra.index(p.of or "") for p in definition.parameters}
                body = self._number(definition.body, dict(scope.items()))
                self._bodies[definition] = list(scope.values()), body
        return self._number(term, symbols or {})

    def _number(self, term: n.Term, scope: Scope) -> Polynomial:
        """The operations through which a mean passes. An event counts as its indicator."""
        algebra = self.algebra
        match term:
            case n.Add(terms):
                return added(self._number(part, scope) for part in terms)
            case n.Mul(parts) | n.Indicator(parts):
                return algebra.times(*(self._number(part, scope) for part in parts))
            case n.Logic(connective, parts):
                return self._logic(connective, [self._truth(part, scope) for part in parts])
            case n.Sum(symbols, body):
                indices = {symbol: algebra.index(symbol.of or "") for symbol in symbols}
                return algebra.total(
                    indices.values(), [self._number(body, dict([*scope.items(), *indices.items()]))]
                )
            case n.Ratio(numerator, denominator):
                inverse = n.Power(denominator, n.Constant(-1))
                return algebra.times(self._number(numerator, scope), self._number(inverse, scope))
            case n.Cases(((value, event), *rest), otherwise):
                holds = self._truth(event, scope)
                other = self._number(n.Cases(tuple(rest), otherwise), scope)
                chosen = algebra.times(holds, self._number(value, scope))
                return added((chosen, algebra.times(minus(ONE, holds), other)))
            case n.Cases(_, otherwise):
                return algebra.inverse(()) if otherwise is None else self._number(otherwise, scope)
        return self._in_each_unit(term, scope)

    def _truth(self, event: n.Term, scope: Scope) -> Polynomial:
        if not isinstance(event, n.Relation | n.Logic | n.Indicator):
            event = n.Relation(event, "!=", n.Constant(0))
        return self._number(event, scope)

    def _logic(self, connective: str, parts: list[Polynomial]) -> Polynomial:
        if connective == "and":
            return self.algebra.times(*parts)
        if connective == "not":
            return minus(ONE, parts[0])
        kept = len(parts) - 1 if connective == "implies" else 0
        failure = [*parts[:kept], *(minus(ONE, part) for part in parts[kept:])]
        return minus(ONE, self.algebra.times(*failure))

    def _in_each_unit(self, term: n.Term, outer: Scope) -> Polynomial:
        """Sum over the values of the term's random variables, each with its indicator."""
        algebra, scope = self.algebra, dict(outer)
        indices: list[Argument] = []
        indicators: list[Polynomial] = []

        def argument(part: n.Term) -> Argument:
            """A value that is worked out gets an index that runs over all numbers."""
            match part:
                case n.Constant(value):
                    return fixed(value)
                case n.Symbol():
                    return scope.get(part) or free(part)
                case n.Variable(name, do):
                    forced = {target: argument(value) for target, value in do}
                    if name in forced:
                        return forced[name]
                    slot = name, tuple(sorted(forced.items()))
                    if slot not in scope:
                        scope[slot] = algebra.index(name)
                        indices.append(scope[slot])
                        indicators.append(lone(Factor("event", (Entry(*slot, scope[slot]),))))
                    return scope[slot]
            for inner in random_variables(part):
                argument(inner)
            number = self._number(part, scope)
            if plain := as_argument(number):
                return plain
            if number not in scope:
                scope[number] = index = algebra.index(REAL)
                indices.append(index)
                indicators.append(algebra.zero(minus(algebra.value(index), number)))
            return scope[number]

        for variable in random_variables(term):
            argument(variable)
        value = self._fixed(term, scope, argument)
        return algebra.total(indices, [*indicators, value]) if indices else value

    def _fixed(
        self, term: n.Term, scope: Scope, argument: Callable[[n.Term], Argument]
    ) -> Polynomial:
        """A term whose random variables all have values in the scope."""
        algebra = self.algebra
        match term:
            case n.Constant() | n.Symbol() | n.Variable():
                return algebra.value(argument(term))
            case n.Relation(left, "=" | "!=", right) if _plain(left) and (
                _plain(right) or _is_level(right, left)
            ):
                same = algebra.equal(argument(left), argument(right))
                return same if term.comparison == "=" else minus(ONE, same)
            case n.Relation(left, comparison, right):
                excess = minus(self._number(left, scope), self._number(right, scope))
                signed = scaled(excess, -1) if comparison in ("<", ">=") else excess
                holds = (algebra.zero if comparison in ("=", "!=") else algebra.positive)(signed)
                return holds if comparison in ("=", "<", ">") else minus(ONE, holds)
            case n.Probability() | n.Expectation() | n.Covariance():
                return self._average(term, scope, argument)
            case n.Power(base, exponent):
                return self._power(self._number(base, scope), self._number(exponent, scope))
            case n.Call(function, arguments):
                return self._call(function, [self._number(part, scope) for part in arguments])
            case n.Named(definition, arguments) if self._unfolds:
                parameters, body = self._bodies[definition]
                pairs = zip(parameters, arguments, strict=True)
                return algebra.put(body, {p: argument(value) for p, value in pairs})
            case n.Named(definition, arguments):
                name = self._names.setdefault(definition, f"part {len(self._names)}")
                return self._call(name, [self._number(part, scope) for part in arguments])
        raise Inapplicable(term, " is not a number")

    def _power(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        number = as_number(exponent)
        if number is None or Fraction(number).denominator != 1:
            return self._call("power", [base, exponent])
        times = abs(int(number))
        if times > MAX_EXPONENT:
            raise TooLarge(f"an exponent is past the limit of {MAX_EXPONENT}")
        base, result = self.algebra.inverse(base) if number < 0 else base, ONE
        for _ in range(times):
            result = base if result is ONE else self.algebra.times(result, base)
        return result

    def _call(self, function: str, parts: list[Polynomial]) -> Polynomial:
        negated = [scaled(part, -1) for part in parts]
        if function in ("max", "abs"):
            return self.algebra.maximum(parts + negated if function == "abs" else parts)
        if function == "min":
            return scaled(self.algebra.maximum(negated), -1)
        return self.algebra.function(f"{function}()", parts)

    def _average(
        self, term: n.Average, outer: Scope, argument: Callable[[n.Term], Argument]
    ) -> Polynomial:
        scope: dict[Hashable, Argument] = {
            key: value for key, value in outer.items() if isinstance(key, n.Symbol)
        }

        def event(entry: n.Term) -> n.Term:
            own = n.Symbol(f"#{len(scope)}")
            match entry:
                case n.Variable():
                    scope[own] = argument(entry)
                    return n.Relation(entry, "=", own)
                case n.Relation(score, "=", level) if _is_level(level, score):
                    scope[own] = argument(level)
                    return n.Relation(score, "=", own)
            return entry

        given = self._number(under(n.Indicator(tuple(map(event, term.given))), term.do), scope)
        inverse = self.algebra.inverse(self._mean(given))

        def mean(body: n.Term) -> Polynomial:
            weighted = self.algebra.times(self._number(under(body, term.do), scope), given)
            return self.algebra.times(self._mean(weighted), inverse)

        match term:
            case n.Probability(events):
                return mean(n.Indicator(tuple(map(event, events))))
            case n.Expectation(body):
                return mean(body)
            case n.Covariance(left, right):
                both = mean(n.Mul((left, right)))
                return minus(both, self.algebra.times(mean(left), mean(right)))

    def _mean(self, polynomial: Polynomial) -> Polynomial:
        algebra, found = self.algebra, []
        for monomial, c in polynomial:
            indices, factors = algebra.opened(monomial)
            events = [factor.entries[0] for factor in factors if factor.kind == "event"]
            rest = [lone(factor) for factor in factors if factor.kind != "event"]
            if any(inner.kind == "event" for each in rest for inner in factors_in(each)):
                raise Inapplicable("no rule covers a sum of random terms inside a function")
            if algebra.graph is None:
                joint = algebra.joint(events)
            else:
                joint = self._ancestral(algebra.graph, events, indices)
            found.append(scaled(algebra.total(indices, [joint, *rest]), c))
        return added(found)

    def _ancestral(
        self, graph: Admg, events: Sequence[Entry], indices: list[Argument]
    ) -> Polynomial:
        """The joint of the events and their ancestors, whose values are added to `indices`."""
        stated: dict[tuple[tuple[str, Argument], ...], dict[str, Argument]] = {}
        for event in events:
            stated.setdefault(event.under, {})[event.variable] = event.value
        worlds = [
            (dict(do), known, graph.ancestors(graph.mask(known), ~graph.mask(dict(do))))
            for do, known in stated.items()
        ]
        entries = []
        for node in members(graph.ancestors(graph.mask(event.variable for event in events))):
            name, parents = graph.names[node], graph.named(graph.parents[node])
            copies = [
                (values, known, tuple([(parent, values[parent]) for parent in parents]))
                for values, known, ancestors in worlds
                if ancestors >> node & 1
            ]
            new = [Entry(name, forced, known[name]) for _, known, forced in copies if name in known]
            taken = {entry.under: entry.value for entry in new}
            for values, _, forced in copies:
                if forced not in taken:
                    taken[forced] = self.algebra.index(name)
                    indices.append(taken[forced])
                    new.append(Entry(name, forced, taken[forced]))
                values[name] = taken[forced]
            entries += new
        return self.algebra.joint(entries)


def _is_level(level: n.Term, quantity: n.Term) -> bool:
    """Is it a worked-out value for something random, as in `e(X) = e(x)` or `X = x + 1`?"""
    return bool(random_variables(quantity)) and not _plain(level) and not random_variables(level)


def _plain(term: n.Term) -> bool:
    return isinstance(term, n.Constant | n.Symbol | n.Variable)
