"""The value of a formula, given the values of its probabilities and expectations."""

from collections.abc import Callable, Generator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Protocol

from symcausal.data.elimination import Factor, Undefined, eliminate, grid, product
from symcausal.errors import InputError, TooLarge
from symcausal.terms import nodes as n
from symcausal.terms.events import OPERATORS
from symcausal.terms.nodes import Average, Symbol, Term, Value
from symcausal.terms.walks import children
from symcausal.terms.worlds import random_variables

MAX_POWER_BITS = 1_000_000

Values = Mapping[Any, Any]
"""The values of symbols and, inside an average, of the unit's own variables."""

_Work = Generator[tuple[Term, Values], Any, Any]


class Source(Protocol):
    def domain(self, variable: str) -> Sequence[Value]: ...

    def average(self, term: Average, values: Values) -> Any: ...


class Contraction:
    """Evaluates formulas on one source."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._inputs: dict[Term, tuple[Term, ...]] = {}

    def value(self, term: Term, values: Values) -> Any:
        """A `Fraction`; or a SymPy number, where the formula has an irrational function.

        Named parts nest as deep as the model, so each node's work is a generator that asks for the
        values of its parts, and one loop drives them all.
        """
        known: dict[Any, Any] = {}
        stack: list[tuple[Any, _Work]] = [(None, self._work(term, values, values))]
        result: Any = None
        while stack:
            key, work = stack[-1]
            try:
                part, scope = work.send(result)
            except (StopIteration, Undefined) as end:
                result = known[key] = end if isinstance(end, Undefined) else end.value
                stack.pop()
                continue
            key = (part, *map(scope.get, self._inputs_of(part)))
            result = known.get(key)
            if result is None:
                stack.append((key, self._work(part, scope, values)))
        return _defined(result)

    def _inputs_of(self, term: Term) -> tuple[Term, ...]:
        """The symbols and variables in a term that take their values from around it."""
        if isinstance(term, Symbol):
            return (term,)
        if term not in self._inputs:
            found = {each: None for child in children(term) for each in self._inputs_of(child)}
            if isinstance(term, n.Variable):
                found[term] = None
            bound = set(term.indices) if isinstance(term, n.Sum) else set()
            self._inputs[term] = tuple(each for each in found if each not in bound)
        return self._inputs[term]

    def _work(self, term: Term, values: Values, outermost: Values) -> _Work:
        match term:
            case n.Constant(value):
                return value
            case Symbol() | n.Variable():
                return _look_up(term, values)
            case n.Probability() | n.Expectation() | n.Covariance():
                return self._source.average(term, values)
            case n.Sum():
                return (yield from self._sum(term, values))
            case n.Cases(branches, otherwise):
                for branch, event in branches:
                    if _defined((yield event, values)):
                        return (yield branch, values)
                if otherwise is None:
                    raise Undefined("the formula is undefined here: none of its cases applies")
                return (yield otherwise, values)
            case n.Logic("and" | "or" as connective, events):
                return (yield from _first_decisive(events, int(connective == "or"), values))
        parts = []
        for child in children(term):
            parts.append((yield child, values))  # noqa: PERF401
        if isinstance(term, n.Named):
            arguments = zip(term.definition.parameters, map(_defined, parts), strict=True)
            return (yield term.definition.body, {**outermost, **dict(arguments)})
        if isinstance(term, n.Mul):
            return product([*map(_number, parts)])
        return _apply(term, [*map(_defined, parts)])

    def _sum(self, term: n.Sum, values: Values) -> _Work:
        domains = {index: self._domain(index) for index in term.indices}
        factors = []
        for part in term.body.factors if isinstance(term.body, n.Mul) else (term.body,):
            inputs = self._inputs_of(part)
            scope = tuple(each for each in inputs if isinstance(each, Symbol) and each in domains)
            cells = {}
            for cell in grid([domains[index] for index in scope]):
                cells[cell] = _number(
                    (yield part, {**values, **dict(zip(scope, cell, strict=True))})
                )
            factors.append(Factor(scope, cells))
        return eliminate(factors, domains).cells[()]

    def _domain(self, index: Symbol) -> Sequence[Value]:
        if index.of is None:
            raise InputError(f"the sum over `{index.name}` does not run over a variable's values")
        return self._source.domain(index.of)


def _first_decisive(events: Sequence[Term], decisive: int, values: Values) -> _Work:
    """One event may guard the next, as in `k <= 0 or log(k) < c`."""
    for event in events:
        if bool(_defined((yield event, values))) == decisive:
            return decisive
    return 1 - decisive


def _look_up(term: Symbol | n.Variable, values: Values) -> Any:
    if term in values:
        return values[term]
    if isinstance(term, Symbol):
        raise InputError(f"`{term.name}` needs a value; give it in `values`")
    raise InputError(f"the formula depends on a unit's own `{term.name}`, so it is not one number")


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        raise value.with_traceback(None)
    return value


def _number(value: Any) -> Any:
    if isinstance(value, str):
        raise InputError(f"the label {value!r} is not a number; map it to one with `labels`")
    return value


def _apply(term: Term, parts: list[Any]) -> Any:
    match term:
        case n.Relation(_, comparison, _):
            sides = parts if comparison in ("=", "!=") else map(_number, parts)
            return int(bool(OPERATORS[comparison](*sides)))
        case n.Logic(connective, _):
            return int(_CONNECTIVES[connective](parts))
        case n.Indicator():
            return int(all(parts))
    numbers = [Fraction(part) if isinstance(part, int) else _number(part) for part in parts]
    match term:
        case n.Add():
            return sum(numbers)
        case n.Ratio():
            return _quotient(term, *numbers)
        case n.Call("max" | "min" as function, _):
            return max(numbers) if function == "max" else min(numbers)
        case n.Power():
            return _power(term, *numbers)
        case n.Call():
            return _by_sympy(term, numbers)
    raise InputError("a statement has no value; give a formula")


_CONNECTIVES: dict[str, Callable[[list[Any]], bool]] = {
    "not": lambda parts: not parts[0],
    "implies": lambda parts: not all(parts[:-1]) or bool(parts[-1]),
}


def _quotient(term: n.Ratio, numerator: Any, denominator: Any) -> Any:
    if denominator != 0:
        return numerator / denominator
    from symcausal.printing.text import to_text

    # 0/0 is a conditional on an empty stratum. Anything else over 0, or a unit's own weight, has
    # no bound, and a zero beside it must not hide that.
    kind = Undefined if numerator == 0 and not random_variables(term) else InputError
    raise kind(f"the formula divides by {to_text(term.denominator)}, which is 0 here")


def _power(term: n.Power, base: Any, exponent: Any) -> Any:
    exact = isinstance(base, Fraction)
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1 if exact else 1
    if bits * abs(exponent) > MAX_POWER_BITS:
        raise TooLarge(f"a power in the formula passes the limit of {MAX_POWER_BITS:,} bits")
    if exact and isinstance(exponent, Fraction) and exponent.denominator == 1 and base != 0:
        return base**exponent
    return _by_sympy(term, [base, exponent])


def _by_sympy(term: n.Call | n.Power, numbers: list[Any]) -> Any:
    from sympy import sympify

    from symcausal.printing.export.symbolic import to_sympy
    from symcausal.printing.text import to_text

    slots = tuple(Symbol(f"t{i}") for i in range(len(numbers)))
    shape = n.Call(term.function, slots) if isinstance(term, n.Call) else n.Power(*slots)
    places = {to_sympy(s): sympify(v, strict=True) for s, v in zip(slots, numbers, strict=True)}
    result = to_sympy(shape).xreplace(places)
    if not result.is_real:
        raise InputError(f"{to_text(term)} is not a real number at these values")
    return Fraction(result.p, result.q) if result.is_Rational else result
