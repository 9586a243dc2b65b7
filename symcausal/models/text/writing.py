"""A model as text that reads back as the same model."""

import re
from collections.abc import Iterable
from fractions import Fraction

from symcausal.errors import InputError
from symcausal.models.structure.distributions import Distribution, may_be_variance
from symcausal.models.structure.equations import Parts
from symcausal.models.text.names import GLUED, NOISE_NAME, judged, symbols_in
from symcausal.models.text.scanning import WORDS
from symcausal.terms.arithmetic import negate, number_in
from symcausal.terms.events import conjuncts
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
    Symbol,
    Term,
    Value,
    Variable,
)

# Python's precedence, loosest first.
_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)
_PLAIN = re.compile(r"[A-Za-z_α-ωΑ-Ω][A-Za-z0-9_α-ωΑ-Ω]*")


def write_model(parts: Parts) -> list[str]:
    """The statements, and a declaration of each parameter that would else be read otherwise."""
    names = dict.fromkeys(symbols_in(parts))
    declared = [name for name in names if NOISE_NAME.fullmatch(name) or GLUED.fullmatch(name)]
    while True:  # one declaration may cast doubt on another name
        names = {name: None for name in names if name not in declared}
        noise, doubts = judged(parts, names)
        if not noise and not doubts:
            return [*write_statements(parts), *write_declaration("parameter", declared)]
        declared += [*noise, *doubts]


def write_declaration(kind: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(map(write_name, sorted(names)))
    return [f"{kind} {listed}"] if listed else []


def write_statements(parts: Parts) -> list[str]:
    lines = [f"{write_name(name)} = {write_term(term)}" for name, term in parts.equations.items()]
    lines += [
        f"{write_name(name)} ~ {_distribution(distribution)}"
        for name, distribution in parts.noise.items()
        if distribution
    ]
    lines += [
        f"Cov({write_name(first)}, {write_name(second)}) = {write_term(term)}"
        for (first, second), term in parts.covariances.items()
    ]
    for values, names in by_domain(parts).items():
        listed = ", ".join(map(write_value, values))
        lines.append(f"{', '.join(map(write_name, names))} in {{{listed}}}")
    unspecified = (name for name, law in parts.noise.items() if not law)
    return lines + write_declaration(
        "noise", (n for n in unspecified if not NOISE_NAME.fullmatch(n))
    )


def by_domain(parts: Parts) -> dict[tuple[Value, ...], list[str]]:
    """The variables that share each declared domain."""
    groups: dict[tuple[Value, ...], list[str]] = {}
    for name in parts.equations:
        if name in parts.values:
            groups.setdefault(parts.values[name], []).append(name)
    return groups


def write_name(name: str) -> str:
    if _PLAIN.fullmatch(name) and name not in WORDS:
        return name
    if not name or "\n" in name or "\r" in name:
        raise InputError(f"{name!r} cannot be a name: it must be text on one line")
    return f"`{name.replace('`', '``')}`"


def write_value(value: Value) -> str:
    if not isinstance(value, str):
        return str(value)
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return f'"{value.translate(str.maketrans(escapes))}"'


def _distribution(distribution: Distribution) -> str:
    family, arguments, labels = distribution
    listed = [write_term(argument) for argument in arguments]
    if family == "Normal" and may_be_variance(arguments[1]):
        listed[1] = f"sd={listed[1]}"
    if labels == tuple(range(len(labels))):
        return f"{family}({', '.join(listed)})"
    pairs = (f"{write_value(label)}: {mass}" for label, mass in zip(labels, listed, strict=True))
    return f"{family}({{{', '.join(pairs)}}})"


def write_term(term: Term, context: int = _IF) -> str:
    text, precedence = _written(term)
    return text if precedence >= context else f"({text})"


def _written(term: Term) -> tuple[str, int]:
    match term:
        case Variable(name, ()) | Symbol(name):
            return write_name(name), _ATOM
        case Constant(value):
            text = write_value(value)
            return text, _PRODUCT if type(value) is Fraction else _SIGN if text[0] == "-" else _ATOM
        case Relation(left, comparison, right):
            sign = "==" if comparison == "=" else comparison
            return f"{write_term(left, _SUM)} {sign} {write_term(right, _SUM)}", _COMPARE
        case Logic():
            return _logic(term)
        case Indicator(events):
            return _written(events[0] if len(events) == 1 else Logic("and", events))
        case Cases(branches, None):
            return _lookup(branches), _ATOM
        case Cases(branches, Term() as otherwise):
            tests = [f"{write_term(v, _OR)} if {write_term(e, _OR)} else " for v, e in branches]
            return "".join(tests) + write_term(otherwise), _IF
    return _arithmetic(term)


def _arithmetic(term: Term) -> tuple[str, int]:
    match term:
        case Add((first, *rest)):
            return write_term(first, _SUM) + "".join(map(_signed, rest)), _SUM
        case Mul((Constant(-1), *rest)) if rest:
            return "-" + "*".join(write_term(factor, _POWER) for factor in rest), _PRODUCT
        case Mul((first, *rest)):
            factors = [write_term(first, _PRODUCT), *(write_term(each, _SIGN) for each in rest)]
            return "*".join(factors), _PRODUCT
        case Ratio(numerator, denominator):
            return f"{write_term(numerator, _PRODUCT)}/{write_term(denominator, _POWER)}", _PRODUCT
        case Power(base, Constant(value)) if value == Fraction(1, 2):
            return f"sqrt({write_term(base)})", _ATOM
        case Power(base, exponent):
            return f"{write_term(base, _ATOM)}**{write_term(exponent, _SIGN)}", _POWER
        case Call("mod", (left, right)):
            return f"{write_term(left, _SIGN)} % {write_term(right, _POWER)}", _PRODUCT
        case Call(function, arguments):
            return f"{function}({', '.join(map(write_term, arguments))})", _ATOM
    raise InputError(f"an equation cannot hold {term!r}")


def _signed(term: Term) -> str:
    first = term.factors[0] if isinstance(term, Mul) else term
    if (number_in(first) or 0) < 0:
        return f" - {write_term(negate(term), _PRODUCT)}"
    return f" + {write_term(term, _PRODUCT)}"


def _logic(term: Logic) -> tuple[str, int]:
    if term.connective == "not":
        return f"not {write_term(term.parts[0], _NOT)}", _NOT
    if (found := membership(term)) is not None:
        listed = ", ".join(map(write_value, found[1]))
        return f"{write_term(found[0], _SUM)} in {{{listed}}}", _COMPARE
    text = f" {term.connective} ".join(write_term(part, _NOT) for part in term.parts)
    return text, _AND if term.connective == "and" else _OR


def membership(term: Logic) -> tuple[Term, list[Value]] | None:
    """The element and the set, where the term says that one is in the other."""
    tests = [_test(part) for part in term.parts]
    known = [test for test in tests if test]
    if term.connective != "or" or len(known) < len(tests):
        return None
    element = known[0][0]
    return (element, [v for _, v in known]) if all(e == element for e, _ in known) else None


def _test(event: Term) -> tuple[Term, Value] | None:
    match event:
        case Relation(left, "=", Constant(value)):
            return left, value
    return None


def _lookup(branches: tuple[tuple[Term, Term], ...]) -> str:
    """Cases with no `else` come from a table, so each tests the same indices."""
    rows = [[_test(part) for part in conjuncts([event])] for _, event in branches]
    tests = [[test for test in row if test] for row in rows]
    indices = [index for index, _ in tests[0]]
    if tests != rows or any([index for index, _ in row] != indices for row in tests):
        raise InputError("a piecewise equation needs a last piece that always holds")
    results = [write_term(value) for value, _ in branches]
    index = ", ".join(map(write_term, indices))
    keys = [", ".join(write_value(value) for _, value in row) for row in tests]
    if keys == [str(i) for i in range(len(keys))]:
        return f"[{', '.join(results)}][{index}]"
    keys = [f"({key})" for key in keys] if len(indices) > 1 else keys
    return f"{{{', '.join(map('{}: {}'.format, keys, results))}}}[{index}]"
