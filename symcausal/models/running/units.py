"""The values of the variables in one unit, and in units drawn at random."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from statistics import NormalDist
from typing import Any

from symcausal.errors import InputError, TooLarge, Undecided, unknown_name
from symcausal.models.running.computing import (
    PLAIN,
    Arithmetic,
    Compiler,
    Missing,
    NoValue,
    outcome,
)
from symcausal.models.running.loops import Loop
from symcausal.models.structure.algebra import expression
from symcausal.models.structure.distributions import Distribution, factorise, number_in
from symcausal.models.structure.equations import Equations
from symcausal.models.text.writing import write_value
from symcausal.terms.nodes import Constant, Term, Variable
from symcausal.terms.vocabulary import as_value

MAX_SAMPLED_VALUES = 50_000_000


class Solver:
    """Solves a model for one unit after another."""

    def __init__(self, model: Equations, arithmetic: Arithmetic) -> None:
        self.model = model
        self.loops = {names[0]: Loop(model, names, arithmetic) for names in model.loops}
        looped = {name for names in model.loops for name in names}
        self.functions = {
            name: Compiler([*map(Variable, model.inputs[name])], arithmetic).value(equation)
            for name, equation in model.equations.items()
            if name not in looped
        }

    def solve(self, unit: Mapping[str, Any]) -> dict[str, Any]:
        values = dict(unit)
        for name in self.model.variables:
            if name in self.loops:
                values.update(self._loop(self.loops[name], values))
            elif name in self.functions:
                values[name] = self._value(name, values)
        return {name: values[name] for name in self.model.variables}

    def _value(self, name: str, values: Mapping[str, Any]) -> Any:
        row = [values[source] for source in self.model.inputs[name]]
        try:
            value = outcome(self.functions[name], row)
        except Undecided as error:
            advice = "give values to the noise in it, and to its parameters with `subs`"
            raise Undecided(f"for `{name}`, {error}; {advice}") from None
        if isinstance(value, Missing):
            raise InputError(f"`{name}` has no value in this unit: {value.why}")
        check_declared(self.model, name, value)
        return value

    def _loop(self, loop: Loop, values: Mapping[str, Any]) -> dict[str, Any]:
        listed = ", ".join(loop.names)
        try:
            solutions = loop.solutions([values[source] for source in loop.outside])
        except NoValue as error:
            raise InputError(f"the equations of {listed} have no value here: {error}") from None
        if fault := solutions.fault():
            raise Undecided(f"in this unit, the equations of {listed} have {fault}")
        return dict(zip(loop.names, solutions.found[0], strict=True))


def check_declared(model: Equations, name: str, value: Any) -> None:
    declared = model.values.get(name)
    if declared and (type(value) in PLAIN or type(value) is str) and value not in declared:
        listed = ", ".join(map(write_value, declared))
        raise InputError(
            f"`{name}` takes the value {write_value(value)}, but its declared values are {listed}"
        )


def as_sympy(value: Any) -> Any:
    return expression(Constant(value)) if type(value) in PLAIN or type(value) is str else value


class _Generic(Arithmetic):
    """For a linear loop: its solution, wherever the symbols leave it exactly one."""

    def has_sign(self, difference: Any, comparison: Any) -> bool:
        return comparison == "!=" or super().has_sign(difference, comparison)


def solve(model: Equations, unit: Mapping[str, object]) -> dict[str, Any]:
    """Exact values, as SymPy expressions or labels. Noise that is not given stays a symbol."""
    import sympy

    values: dict[str, Any] = {name: sympy.Symbol(name) for name in model.noise}
    for name, value in unit.items():
        if name in model.equations:
            raise InputError(
                f"a unit gives values to noise terms, and `{name}` is a variable: use `do` to "
                f"force it, or `derive` with `| {name} = ...` to learn the unit from it"
            )
        if name not in model.noise:
            raise unknown_name("noise term", str(name), model.noise)
        is_symbolic = isinstance(value, sympy.Expr) and not value.is_Number
        values[name] = value if is_symbolic else as_value(value)
        distribution = model.noise[name]
        levels = distribution.labels or (0, 1) if distribution and distribution.finite else ()
        if levels and not is_symbolic and values[name] not in levels:
            listed = ", ".join(map(write_value, levels))
            raise InputError(f"`{name}` cannot be {value!r}: its values are {listed}")
    solver = Solver(model, Arithmetic())
    for loop in solver.loops.values():
        loop.arithmetic = _Generic() if loop.linear else loop.arithmetic
    return {n: v if type(v) is str else as_sympy(v) for n, v in solver.solve(values).items()}


class _Floats(Arithmetic):
    def call(self, function: str, arguments: Sequence[Any]) -> Any:
        normal = {"Phi": NormalDist().cdf, "phi": NormalDist().pdf, "pi": lambda: math.pi}
        return _guarded(normal.get(function) or getattr(math, function), *arguments)

    def power(self, base: Any, exponent: Any) -> Any:
        if type(exponent) is int and type(base) is not float:
            return super().power(base, exponent)
        return _guarded(math.pow, base, exponent)


def _guarded(function: Callable[..., float], *arguments: Any) -> float:
    try:
        return function(*arguments)
    except (ValueError, OverflowError):
        raise NoValue("the result is not a real number that a float can hold") from None


def sample(model: Equations, size: int, seed: int | None, noise: bool) -> list[dict[str, Any]]:
    if not isinstance(size, int) or size < 0 or not isinstance(seed, int | None):
        raise InputError("the number of units and the seed must be whole numbers, not negative")
    if size * (len(model.variables) + len(model.noise)) > MAX_SAMPLED_VALUES:
        raise TooLarge(f"the sample passes the limit of {MAX_SAMPLED_VALUES:,} values")
    if model.parameters:
        listed = ", ".join(f"{name}=..." for name in model.parameters[:8])
        raise InputError(f"sampling needs a number for each parameter: use `.subs({listed})`")
    rng, solver = random.Random(seed), Solver(model, _Floats())
    columns = _draw_correlated(model, size, rng)
    for name, distribution in model.noise.items():
        if distribution is None:
            raise InputError(f"sampling needs a distribution, such as `{name} ~ Normal(0, 1)`")
        if name not in columns:
            columns[name] = _draw(distribution, size, rng)
    units = ({name: columns[name][i] for name in model.noise} for i in range(size))
    try:
        rows = (solver.solve(unit) | unit if noise else solver.solve(unit) for unit in units)
        return [{n: float(v) if type(v) is Fraction else v for n, v in r.items()} for r in rows]
    except OverflowError:
        raise InputError("a sampled value is too large for a float") from None


def _float(term: Term) -> float:
    value = outcome(Compiler((), _Floats()).value(term), ())
    if isinstance(value, Missing):
        raise InputError(f"a distribution has an argument with no value: {value.why}")
    return float(value)


def _draw(distribution: Distribution, size: int, rng: random.Random) -> list[Any]:
    if distribution.finite:
        masses = distribution.masses()
        return rng.choices(list(masses), list(map(_float, masses.values())), k=size)
    draws: dict[str, Callable[..., float]] = {
        "Normal": rng.gauss,
        "Uniform": rng.uniform,
        "Exponential": rng.expovariate,
    }
    arguments = [_float(argument) for argument in distribution.arguments]
    return [draws[distribution.family](*arguments) for _ in range(size)]


def _draw_correlated(model: Equations, size: int, rng: random.Random) -> dict[str, list[Any]]:
    def rational(term: Term) -> Term:
        return term if number_in(term) is not None else Constant(Fraction(_float(term)))

    noise = {
        name: each and each._replace(arguments=tuple(map(rational, each.arguments)))
        for name, each in model.noise.items()
    }
    covariances = {pair: rational(term) for pair, term in model.covariances.items()}
    loadings, variances = factorise(noise, covariances)
    columns = {n: [_float(d.arguments[0])] * size for n, d in noise.items() if d and n in loadings}
    for name, variance in variances.items():
        source = [rng.gauss(0, math.sqrt(variance)) for _ in range(size)]
        for target, loading in {name: 1, **loadings[name]}.items():
            scale = float(loading)
            columns[target] = [a + scale * b for a, b in zip(columns[target], source, strict=True)]
    return columns
