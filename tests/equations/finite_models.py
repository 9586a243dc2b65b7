"""Random finite models as text, each beside an oracle that lists its units."""

from fractions import Fraction

from symcausal.terms import nodes
from tests import oracle

OPERATIONS = {
    "({0} and {1})": lambda p, q, a: int(bool(p and q)),
    "({0} or {1})": lambda p, q, a: int(bool(p or q)),
    "({0} and (not {1}))": lambda p, q, a: int(bool(p and not q)),
    "xor({0}, {1})": lambda p, q, a: int(bool(p) != bool(q)),
    "({0} + {1})": lambda p, q, a: p + q,
    "({0} - {1})": lambda p, q, a: p - q,
    "({0} * {1})": lambda p, q, a: p * q,
    "({0} >= {1})": lambda p, q, a: int(p >= q),
    "({0} == {1})": lambda p, q, a: int(p == q),
    "max({0}, {1})": lambda p, q, a: max(p, q),
    "({0} if {1} else 1 - {0})": lambda p, q, a: p if q else 1 - p,
    "(({0} + {1}) % 3)": lambda p, q, a: (p + q) % 3,
    "({0}/2 + abs({1}))": lambda p, q, a: Fraction(p) / 2 + abs(q),
    "(k*{0} + {1})": lambda p, q, a: a * p + q,
}
_FUNCTIONS = {"xor": lambda *a: sum(map(bool, a)) % 2, "mod": lambda a, b: a % b}


class _Table(dict):
    def __init__(self, function):
        self.function = function

    def __missing__(self, row):
        return self.function(*row)


class Oracle(oracle.Model):
    def _value(self, term, values, unit):
        if isinstance(term, nodes.Call) and term.function in _FUNCTIONS:
            return _FUNCTIONS[term.function](
                *(self._value(a, values, unit) for a in term.arguments)
            )
        if term is None:  # outside all of the cases
            raise ZeroDivisionError
        return super()._value(term, values, unit)


class Finite:
    """With `symbolic`, the probabilities and the coefficient `k` are symbols, with `values`."""

    def __init__(self, rng, size, symbolic):
        self.rng, self.names = rng, list("ABCDFG"[:size])
        self.values = {"k": rng.choice([-1, 0, 1, 2, Fraction(1, 2)])}
        self.lines, self.noise, self.inputs, self.tables = [], {}, {}, {}
        for i in range(size):
            self._noise(f"U{i}", symbolic)
        for i, name in enumerate(self.names):
            self._equation(name, [*self.names[:i], *self.names[:i], f"U{max(i - 1, 0)}"], f"U{i}")
        self.text = "\n".join(rng.sample(self.lines, len(self.lines)))
        if not symbolic:
            self.text = self.text.replace("k*", f"({self.values['k']})*")
        self.oracle = Oracle({}, self.noise, self.inputs, self.tables)

    def _noise(self, name, symbolic):
        weights = [self.rng.randint(1, 5) for _ in range(self.rng.choice([2, 2, 2, 3]))]
        masses = {f"p{name[1]}{i}": Fraction(w, sum(weights)) for i, w in enumerate(weights)}
        self.values |= masses
        shown = [str(symbol if symbolic else mass) for symbol, mass in masses.items()]
        law = f"Bernoulli({shown[1]})" if len(shown) == 2 else f"Categorical({', '.join(shown)})"
        self.lines.append(f"{name} ~ {law}")
        self.noise[name,], self.inputs[name] = weights, [(name,)]
        self.tables[name] = _Table(lambda level: level)

    def _equation(self, name, pool, own):
        sources = [own, *self.rng.choices(pool, k=self.rng.choice([1, 1, 2, 2, 5]))]
        chosen = self.rng.choices(list(OPERATIONS), k=len(sources) - 1)
        text = own
        for operation, source in zip(chosen, sources[1:], strict=True):
            text = operation.format(source, text)

        def function(value, *row):
            for operation, source in zip(chosen, row, strict=True):
                value = OPERATIONS[operation](source, value, self.values["k"])
            return value

        self.lines.append(f"{name} = {text}")
        self.inputs[name], self.tables[name] = sources, _Table(function)

    def counterfactual(self, name=None, depth=1):
        rng = self.rng
        name = name or rng.choice(self.names[1:])
        earlier = self.names[: self.names.index(name)]
        forced = []
        for cause in rng.sample(earlier, min(len(earlier), rng.choice([0, 1, 1, 2]))):
            nested = [self.counterfactual(cause, 0), f"{cause} + 1"] if depth else []
            forced.append(f"{cause}={rng.choice(['0', '1', '1', '2', *nested])}")
        return f"{name}_{{{', '.join(forced)}}}" if forced else name

    def event(self):
        comparison = self.rng.choice(["=", "=", "=", "!=", ">", "<="])
        right = self.rng.choice(["0", "1", "1", self.counterfactual(depth=0)])
        return f"{self.counterfactual()} {comparison} {right}"

    def query(self):
        rng, term = self.rng, self.counterfactual
        given = [self.event() for _ in range(rng.choice([0, 1, 1, 2]))]
        given += [f"do({self.names[0]}={rng.randint(0, 1)})"] * (rng.random() < 0.15)
        bar = " | " * bool(given) + ", ".join(given)
        return rng.choice(
            [
                f"P({self.event()}{bar})",
                f"P({self.event()}, {self.event()}{bar})",
                f"E[{term()}{bar}]",
                f"E[{term()} - {term()}*{term()}{bar}]",
                f"Var({term()}{bar})",
                f"Cov({term()}, {term()}{bar})",
                f"E[{term()}{bar}] - 2*P({self.event()})",
            ]
        )
