"""A finite model of the package's, handed to the oracle."""

from itertools import product
from math import lcm

from tests import oracle


class _Arithmetic(oracle.Model):
    def _value(self, term, values, unit):
        if getattr(term, "function", None) in ("xor", "mod"):
            found = [self._value(argument, values, unit) for argument in term.arguments]
            return sum(map(bool, found)) % 2 if term.function == "xor" else found[0] % found[1]
        return super()._value(term, values, unit)


def all_units(model):
    """Each equation is tabulated by the oracle's own arithmetic."""
    masses = {name: law.masses() for name, law in model.noise.items()}
    noise = {}
    for name, each in masses.items():
        scale = lcm(*(mass.value.denominator for mass in each.values()))
        noise[name] = [int(mass.value * scale) for mass in each.values()]
    empty, tables = _Arithmetic({}, {}, {}, {}), {}
    for name, equation in model.equations.items():
        inputs = model.inputs[name]
        ranges = [
            list(enumerate(masses[p])) if p in masses else [(v, v) for v in model.values[p]]
            for p in inputs
        ]
        tables[name] = {}
        for row in product(*ranges):
            unit = {oracle.n.Variable(p): value for p, (_, value) in zip(inputs, row, strict=True)}
            tables[name][tuple(key for key, _ in row)] = +empty._value(equation, {}, unit)
    return oracle.Model(dict(model.values), noise, model.inputs, tables)
