"""Call a user's simulator, and compare what it gives."""

import math
import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import fields, is_dataclass
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

from hypothesis.errors import UnsatisfiedAssumption

from symcausal.axioms.properties import Do
from symcausal.errors import InputError

_ADDRESS = re.compile(r"0x[0-9a-f]+")

Simulate = Callable[[Any, dict[str, Any]], Any]


class Unanswered(Exception):
    """The simulator raised an error, or left out a variable."""

    def __init__(self, do: Do, what: str) -> None:
        super().__init__(what)
        self.do = dict(do)


class Outputs(dict[str, Any]):
    def __init__(self, values: Mapping[str, Any], do: Do, is_coarse: bool) -> None:
        super().__init__(values)
        self.do, self.is_coarse = do, is_coarse

    def __missing__(self, name: str) -> Any:
        raise Unanswered(self.do, f"gives no value for `{name}`")


def call(simulate: Simulate, unit: Any, do: Do) -> Outputs:
    """One call's values, copied, so that the simulator may change its `do` or its result."""
    try:
        found = simulate(unit, copied(dict(do)))
    except UnsatisfiedAssumption:
        raise
    except Exception as error:
        raise Unanswered(do, f"raises {type(error).__name__}: {error}".rstrip(": ")) from error
    if hasattr(found, "_asdict"):
        found = found._asdict()
    elif is_dataclass(found):
        found = {field.name: getattr(found, field.name) for field in fields(found)}
    elif not hasattr(found, "items") and hasattr(found, "__dict__"):
        found = vars(found)
    if not hasattr(found, "items"):
        raise Unanswered(do, f"gives {type(found).__name__}, not a mapping of names to values")
    values = {name: scalar(copied(value)) for name, value in found.items()}
    if strange := [name for name in values if not isinstance(name, str)]:
        raise InputError(f"a simulator must name its variables by text, not by {strange[0]!r}")
    kinds = (str(value.dtype) for _, value in found.items() if hasattr(value, "dtype"))
    return Outputs(values, do, any(kind.endswith("float32") for kind in kinds))


def copied(value: Any) -> Any:
    """A deep copy; but an object that is equal only to itself is kept."""
    if type(value) in (int, float, bool, str) or _has_identity(value):
        return value
    if type(value) is dict:
        return {key: copied(each) for key, each in value.items()}
    return type(value)(map(copied, value)) if type(value) in (list, tuple) else snapshot(value)


def snapshot(value: Any) -> Any:
    try:
        return deepcopy(value)
    except Exception:  # such as an open file, or a generator
        return value


def _has_identity(value: Any) -> bool:
    return not any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])


def scalar(value: Any) -> Any:
    """A NumPy scalar as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def is_close(tolerance: float, one: Any, other: Any) -> bool:
    """Whether values are equal, with floats within the tolerance, and NaN equal to NaN."""
    one, other = _listed(one), _listed(other)
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return one.keys() == other.keys() and all(
            is_close(tolerance, one[k], other[k]) for k in one
        )
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(is_close(tolerance, a, b) for a, b in pairs)
    if isinstance(one, list) and isinstance(other, Real | str):  # one value, forced on a column
        return all(is_close(tolerance, each, other) for each in one)
    try:
        if isinstance(one, Real | Decimal) and isinstance(other, Real | Decimal):
            is_exact = isinstance(one, Rational) and isinstance(other, Rational)
            return (
                one == other
                or (is_nan(one) and is_nan(other))
                or (not is_exact and math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance))
            )
        if one is not other and type(one) is type(other) and _has_identity(one):
            return type(one) is not object and is_close(
                tolerance, one.__getstate__(), other.__getstate__()
            )
        return one is other or bool(one == other)
    except OverflowError:
        return False
    except (TypeError, ValueError, RecursionError):
        return _ADDRESS.sub("", repr(one)) == _ADDRESS.sub("", repr(other))


def is_nan(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and value != value


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
