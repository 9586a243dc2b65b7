"""Call a user's simulator, and compare what it gives."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

from symcausal.axioms.properties import Do
from symcausal.errors import InputError

Simulate = Callable[[Any, dict[str, Any]], Any]


class Unanswered(Exception):
    """The simulator raised an error, or left out a variable."""

    def __init__(self, do: Do, what: str) -> None:
        super().__init__(what)
        self.do = dict(do)


class Values(dict[str, Any]):
    def __init__(self, values: Mapping[str, Any], do: Do) -> None:
        super().__init__(values)
        self.do = do

    def __missing__(self, name: str) -> Any:
        raise Unanswered(self.do, f"gives no value for `{name}`")


def call(simulate: Simulate, unit: Any, do: Do) -> Values:
    """The simulator may do as it likes with its `do`, and with its result afterwards."""
    try:
        found = simulate(unit, copied(dict(do)))
    except Exception as error:
        raise Unanswered(do, f"raises {type(error).__name__}: {error}".rstrip(": ")) from error
    if hasattr(found, "_asdict"):
        found = found._asdict()
    elif not hasattr(found, "items") and hasattr(found, "__dict__"):
        found = vars(found)
    if not hasattr(found, "items"):
        raise Unanswered(do, f"gives {type(found).__name__}, not a mapping of names to values")
    values = {name: scalar(copied(value)) for name, value in found.items()}
    if strange := [name for name in values if not isinstance(name, str)]:
        raise InputError(f"a simulator must name its variables by text, not by {strange[0]!r}")
    return Values(values, do)


def copied(value: Any) -> Any:
    if type(value) in (int, float, bool, str):
        return value
    try:
        return deepcopy(value)
    except Exception:  # such as an open file, or a generator
        return value


def scalar(value: Any) -> Any:
    """A NumPy scalar as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def is_close(tolerance: float, one: Any, other: Any) -> bool:
    """Floats may differ by the tolerance, absolutely or relatively. NaN is the same as NaN."""
    one, other = _listed(one), _listed(other)
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(
            is_close(tolerance, one[k], other[k]) for k in one
        )
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(is_close(tolerance, a, b) for a, b in pairs)
    if isinstance(one, Rational) and isinstance(other, Rational):
        return one == other
    if isinstance(one, Real | Decimal) and isinstance(other, Real | Decimal):
        return (is_nan(one) and is_nan(other)) or math.isclose(
            one, other, rel_tol=tolerance, abs_tol=tolerance
        )
    if one is other:
        return True
    if type(one) is type(other) and not any("__eq__" in vars(k) for k in type(one).__mro__[:-1]):
        return is_close(tolerance, getattr(one, "__dict__", 0), getattr(other, "__dict__", 0))
    try:
        return bool(one == other)
    except (TypeError, ValueError):
        return repr(one) == repr(other)


def is_nan(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and value != value


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
