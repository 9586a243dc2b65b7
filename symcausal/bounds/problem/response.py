"""Response types: the finitely many kinds of unit that a diagram with finite domains allows.

A type fixes, for each variable, its value under each setting of its parents (Balke and Pearl,
1994). Types are numbered, and a set of them is an int with one bit for each. So an event is worked
out in all types at once, by operations on bits.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import log10, prod
from typing import Any

from symcausal.bounds.limits import TooLargeForFormulas
from symcausal.errors import InputError, TooLarge
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.events import OPERATORS
from symcausal.terms.nodes import (
    Add,
    Call,
    Cases,
    Constant,
    Indicator,
    Logic,
    Mul,
    Power,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Value,
    Variable,
)
from symcausal.terms.vocabulary import Domains

MAX_TYPES = 300_000
MAX_ENTRIES = 30_000_000
"""Of the table that says which type is in which set."""

Spread = dict[Value, int]
"""A random term: each value that it takes, with the types in which it does."""


class Unsupported(InputError):
    """A term has no value in a response type: it holds a parameter, say, or an average."""


def members(types: int) -> list[int]:
    """The numbers of the types in a set."""
    return [bit.start() for bit in re.finditer("1", bin(types)[:1:-1])]


def declared(name: str, domains: Domains) -> Sequence[Value]:
    if name not in domains:
        raise Unsupported(
            f"declare the values of `{name}`: `{name} in {{0, 1}}` in the diagram, "
            f"values={{'{name}': [0, 1]}} in Python, or --values {name}=0,1"
        )
    return domains[name]


def assignments(symbols: Sequence[Symbol], domains: Domains) -> list[dict[Symbol, Term]]:
    """Every way to give values to value symbols."""
    for symbol in symbols:
        if symbol.of not in domains:
            raise Unsupported(f"`{symbol.name}` has no declared values to run over")
    choices = [[Constant(value) for value in domains[symbol.of or ""]] for symbol in symbols]
    return [dict(zip(symbols, chosen, strict=True)) for chosen in product(*choices)]


class ResponseTypes:
    """The joint types of the variables that are the keys of `parents`, in causal order.

    A parent that is not a key is an *input*. It has no type of its own: a term must force it, or
    else `inputs` gives its value.

    `unforced` lists values that no term will force on a variable with no parents. A unit meets at
    most one of them, its own. So it is enough to keep the types that respond alike to them all.
    """

    def __init__(
        self,
        parents: Mapping[str, Sequence[str]],
        domains: Domains,
        limit: int = MAX_TYPES,
        unforced: Mapping[str, Sequence[Value]] | None = None,
    ) -> None:
        self.parents = {name: tuple(own) for name, own in parents.items()}
        self.domains = domains
        self._alike = {
            (name, value): values[0]
            for name, values in (unforced or {}).items()
            if len(values) > 1
            for value in values
        }
        settings = {
            name: prod(len({self._alike.get((p, v), v) for v in declared(p, domains)}) for p in own)
            for name, own in parents.items()
        }
        digits = sum(
            min(n, 10**9) * log10(len(declared(name, domains))) for name, n in settings.items()
        )
        self.count: int = 0
        if digits < 15:
            self.count = prod(len(domains[name]) ** n for name, n in settings.items())
        if not 0 < self.count <= limit:
            size = f"{self.count:,}" if self.count else f"some 10^{digits:.0f}"
            refusal = TooLargeForFormulas if 0 < self.count <= MAX_TYPES else TooLarge
            raise refusal(f"the program has {size} response types, past the limit of {limit:,}")
        self.everything = (1 << self.count) - 1
        self._responses: dict[str, dict[tuple[Value, ...], Spread]] = {}
        self._strides: dict[tuple[str, tuple[Value, ...]], int] = {}
        stride = 1
        for name, own in self.parents.items():
            self._responses[name] = {}
            for setting in product(*(domains[parent] for parent in own)):
                first = tuple(map(self._alike.get, zip(own, setting, strict=True), setting))
                if first == setting:
                    self._strides[name, first] = stride
                    self._responses[name][first] = self._digit(stride, domains[name])
                    stride *= len(domains[name])
                self._strides[name, setting] = self._strides[name, first]
                self._responses[name][setting] = self._responses[name][first]

    def can_force(self, setting: Iterable[tuple[str, Value]]) -> bool:
        return self._alike.keys().isdisjoint(setting)

    def responses(self) -> list[Variable]:
        """The variables that make up a type. A parent is left alone in place of unforced values."""
        worlds = (
            (name, [pair for pair in zip(own, setting, strict=True) if pair not in self._alike])
            for name, own in self.parents.items()
            for setting in self._responses[name]
        )
        found = (Variable(name, tuple((p, Constant(v)) for p, v in do)) for name, do in worlds)
        return list(dict.fromkeys(found))

    def _digit(self, stride: int, domain: Sequence[Value]) -> Spread:
        """Types are numbered in a mixed radix, with one digit for each response."""
        period = "0" * (stride * (len(domain) - 1)) + "1" * stride
        first = int(period * (self.count // len(period)), 2)
        return {value: first << (stride * index) for index, value in enumerate(domain)}

    def table(self, index: int, name: str) -> dict[tuple[Value, ...], Value]:
        """A variable's value under each setting of its parents, in the type of that number."""
        domain = self.domains[name]
        return {
            setting: domain[index // self._strides[name, setting] % len(domain)]
            for setting in self._responses[name]
        }

    def truth(self, *events: Term, inputs: Mapping[str, Value] | None = None) -> int:
        """The types in which all the events hold."""
        types = self.everything
        for event in events:
            types &= self.values(event, inputs).get(1, 0)
        return types

    def satisfying(
        self, statements: Iterable[Term], inputs: Mapping[str, Value] | None = None
    ) -> int:
        """The types in which unit-level statements hold, for all values of their free symbols."""
        instances = [
            substitute(statement, values)
            for statement in statements
            for values in assignments(free_symbols(statement), self.domains)
        ]
        return self.truth(*instances, inputs=inputs)

    def values(self, term: Term, inputs: Mapping[str, Value] | None = None) -> Spread:  # noqa: C901
        """The values of a random term, nested or not. An event is 1 where it holds, and else 0."""

        def fold(combine: Callable[[Any, Any], Value], parts: Iterable[Term]) -> Spread:
            first, *rest = [self.values(part, inputs) for part in parts]
            for other in rest:
                first = _combined(combine, first, other)
            return first

        match term:
            case Constant(value):
                return {value: self.everything}
            case Variable(name, do):
                forced = {target: self.values(value, inputs) for target, value in do}
                return self._solve(name, forced, inputs or {})
            case Relation(left, comparison, right):
                return fold(lambda a, b: int(OPERATORS[comparison](a, b)), (left, right))
            case Logic("and", parts) | Indicator(parts):
                return fold(min, (Constant(1), *parts))
            case Logic("not", parts):
                return fold(operator.sub, (Constant(1), *parts))
            case Logic("implies", (*premises, conclusion)):
                return fold(lambda a, b: int(a <= b), (Indicator(tuple(premises)), conclusion))
            case Logic("or", parts) | Call("max", parts):
                return fold(max, parts)
            case Call("min", parts):
                return fold(min, parts)
            case Call("abs" | "Abs", (part,)):
                return fold(lambda a, b: abs(a - b), (part, Constant(0)))
            case Call("xor", parts):
                return fold(operator.xor, parts)
            case Cases(((value, event), *rest), otherwise) if otherwise is not None:
                there = self.truth(event, inputs=inputs)
                later = self.values(Cases(tuple(rest), otherwise) if rest else otherwise, inputs)
                return _either(there, self.values(value, inputs), later)
            case Add(parts):
                return fold(operator.add, (Constant(0), *parts))
            case Mul(parts):
                return fold(lambda a, b: a * (b + 0), (Constant(1), *parts))
            case Ratio(numerator, denominator):
                return fold(Fraction, (numerator, denominator))
            case Power(base, Constant(int()) as exponent) if abs(int(exponent.value)) < 100:
                return fold(lambda a, b: Fraction(a + 0) ** b, (base, exponent))
            case Sum(indices, body):
                instances = [substitute(body, each) for each in assignments(indices, self.domains)]
                return self.values(Add(tuple(instances)), inputs)
        what = f"`{term.name}`" if isinstance(term, Symbol) else "a part of this term"
        raise Unsupported(f"{what} has no definite value in a response type")

    def _solve(self, name: str, solved: dict[str, Spread], inputs: Mapping[str, Value]) -> Spread:
        """A variable in the submodel whose forced values `solved` starts with."""
        needed = {name}
        for child in reversed(self.parents):
            if child in needed and child not in solved:
                needed.update(self.parents[child])
        for source in sorted(needed - self.parents.keys() - solved.keys()):
            if source not in inputs:
                raise Unsupported(f"the term depends on the unit's own value of `{source}`")
            solved[source] = {inputs[source]: self.everything}
        for child in self.parents:
            if child in needed and child not in solved:
                solved[child] = self._respond(child, [solved[p] for p in self.parents[child]])
        return solved[name]

    def _respond(self, name: str, parents: Sequence[Spread]) -> Spread:
        spread: Spread = {}
        for setting in product(*parents):
            there = self.everything
            for parent, value in zip(parents, setting, strict=True):
                there &= parent[value]
            if not there:
                continue
            if setting not in self._responses[name]:
                raise Unsupported(f"a parent of `{name}` is forced outside its declared values")
            for value, types in self._responses[name][setting].items():
                if there & types:
                    spread[value] = spread.get(value, 0) | there & types
        return spread

    def classes(self, sets: Sequence[int], within: int) -> dict[bytes, int]:
        """Merge the types of `within` that no set tells apart.

        Gives each pattern of membership in `sets`, as 0s and 1s, with one type that has it.
        """
        if self.count * len(sets) > MAX_ENTRIES:
            raise TooLarge(
                f"the program has {self.count:,} response types in each of {len(sets):,} rows, "
                f"past the limit of {MAX_ENTRIES:,} entries"
            )
        digits = bytes.maketrans(b"01", b"\0\1")
        table = b"".join(f"{each:0{self.count}b}"[::-1].encode().translate(digits) for each in sets)
        return {table[index :: self.count]: index for index in members(within)}


def _either(there: int, inside: Spread, outside: Spread) -> Spread:
    merged = {v: inside.get(v, 0) & there | outside.get(v, 0) & ~there for v in inside | outside}
    return {value: types for value, types in merged.items() if types}


def _combined(combine: Callable[[Any, Any], Value], left: Spread, right: Spread) -> Spread:
    spread: Spread = {}
    for (a, here), (b, there) in product(left.items(), right.items()):
        if here & there:
            try:
                value = combine(a, b)
            except (TypeError, ZeroDivisionError):
                labels = [each for each in (a, b) if isinstance(each, str)]
                raise Unsupported(
                    f"the label {labels[0]!r} is not a number; ask for its probability"
                    if labels
                    else "the query divides by 0 in some units"
                ) from None
            spread[value] = spread.get(value, 0) | here & there
    return spread
