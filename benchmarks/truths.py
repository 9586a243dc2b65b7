"""What each contestant's answer comes to, so that the run that times them can compare them."""

from fractions import Fraction
from typing import Any

from workloads import BinaryModel


def found(answer: Any) -> bool:
    return answer is not None


def listed(sets: Any) -> list[list[str]]:
    return sorted(map(sorted, sets))


def rounded(number: Any) -> float:
    return round(float(number), 9)


def at_a_point(formula: Any) -> str:
    """A linear-Gaussian formula at fixed numbers. The peer's `s` is a variance, ours its root."""
    import sympy

    expression, squared = formula
    values = {}
    for symbol in expression.free_symbols:
        number = sympy.Rational(1 + sum(i * ord(c) for i, c in enumerate(symbol.name, 1)) % 17, 7)
        values[symbol] = number**2 if squared and symbol.name.startswith("s_") else number
    return str(expression.xreplace(values))


def counterfactual(m: BinaryModel, window: int = 4) -> float:
    """A forward pass over the last `window` variables of both worlds, with no library."""
    states: dict[tuple[tuple[int, int], ...], Fraction] = {(): Fraction(1)}
    names = list(m.parents)
    for place, v in enumerate(names):
        recent, following = names[max(0, place - window) : place], {}
        for state, mass in states.items():
            values = dict(zip(recent, state, strict=True))
            rows = [int("0" + "".join(str(values[p][w]) for p in m.parents[v]), 2) for w in (0, 1)]
            for coin, chance in (0, 1 - m.flips[v]), (1, m.flips[v]):
                factual, other = (m.tables[v][row] ^ coin for row in rows)
                if factual or v not in (m.treatment, m.outcome):
                    key = (*state, (factual, 0 if v == m.treatment else other))[-window:]
                    following[key] = following.get(key, 0) + mass * chance
        states = following
    return rounded(
        sum(mass for state, mass in states.items() if state[-1][1]) / sum(states.values())
    )
