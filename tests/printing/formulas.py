"""Terms built by hand, of every kind and of awkward sizes, for the tests of printing."""

from fractions import Fraction

from symcausal.terms.arithmetic import ONE, ZERO, add, multiply, negate, subtract, takes
from symcausal.terms.nodes import (
    Call,
    Cases,
    Constant,
    Covariance,
    Definition,
    Expectation,
    Independent,
    Indicator,
    Logic,
    Named,
    Power,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Variable,
)


def value(name):
    return Symbol(name, name.rstrip("'*").upper())


def values(names):
    return tuple(map(value, names.split()))


def events(names):
    return tuple(takes(each.of, each) for each in values(names))


def forced(names):
    return tuple((each.of, each) for each in values(names))


def P(what, given="", do=""):
    return Probability(events(what), events(given), forced(do))


def total(indices, *factors):
    return Sum(values(indices), multiply(factors))


X, Y, Z, M = map(Variable, "XYZM")
a, b, c, p, q = map(Symbol, "abcpq")
TWO, HALF = Constant(2), Constant(Fraction(1, 2))
Y_x = Variable("Y", forced("x"))
Y_1, Y_0 = (Variable("Y", (("X", number),)) for number in (ONE, ZERO))
NESTED = Variable("Y", (*forced("x"), ("M", Variable("M", forced("x*")))))

FRONT_DOOR = total("m", P("m", "x"), total("x'", P("y", "m x'"), P("x'")))
NAPKIN = Ratio(total("w", P("x y", "w z"), P("w")), total("w", P("x", "w z"), P("w")))
PART = Definition(Symbol("Q_1"), values("x"), total("w", P("x", "w z"), P("w")))

QUANTITIES = [
    FRONT_DOOR,
    NAPKIN,
    P("y", "w", do="x z"),
    Probability((takes(Y_x, value("y")), takes(Variable("Y", forced("x'")), value("y'")))),
    Probability((takes(Y_0, ZERO),), (takes(X, ONE), takes(Y, ONE))),
    Probability((takes(Variable("V1", forced("v2 x")), value("v1")),)),
    Probability((Relation(Y_x, ">", value("y")),), (takes("G", Constant("F")),)),
    Expectation(subtract(NESTED, Variable("Y", forced("x*")))),
    Expectation(Variable("Y", (("X", add((X, q))),))),
    Expectation(Expectation(Y, (*events("x"), Z))),
    Expectation(Ratio(multiply((Indicator(events("x")), Y)), Probability(events("x"), (Z,)))),
    Expectation(multiply((X, subtract(ONE, Power(Y, TWO))))),
    Ratio(Covariance(Z, Y), Covariance(X, X, events("w"))),
    add((Expectation(Y), multiply((add((b, multiply((a, c)))), subtract(*values("x* x")))))),
    Ratio(multiply((q, subtract(ONE, p))), subtract(ONE, multiply((p, subtract(ONE, q))))),
    subtract(P("y"), Ratio(P("x y"), multiply((TWO, P("x"))))),
    multiply((total("z", P("z", "x")), total("w", subtract(P("w"), HALF)))),
    total("z w", Ratio(P("x y z w"), P("x", "z w"))),
    negate(add((a, multiply((Constant(-3), b)), Constant(Fraction(-2, 3))))),
    multiply((Call("Phi", (Ratio(a, Power(TWO, HALF)),)), Call("exp", (negate(Power(b, TWO)),)))),
    add((Call("abs", (a,)), Call("floor", (b,)), Call("pi"), Power(Power(a, b), negate(c)))),
    Call("max", (ZERO, subtract(P("y", "x"), P("y", "z")), Call("min", (a, b)))),
    multiply((b, Cases(((p, Relation(a, "=", ONE)), (q, Relation(a, "<", ZERO))), HALF))),
]
STATEMENTS = [
    Relation(Y_1, ">=", Y_0),
    Independent((Y_1, Y_0), (X,), (Z,)),
    Independent((Y,), (X,), (Z, M), ("Z", "M"), ("X",)),
    Logic("implies", (takes(X, value("x")), Relation(Y_x, "=", Y))),
]
ODD_NAMES = [
    "blood_pressure",
    "50%",
    "B.2",
    "two words",
    "a&b#c$d{e}~^",
    r"\input{x}",
    '<|>"`!',
    "größe",
    "Łódź",
    "βeta",
    "血压",
    "давление",
    "a--b",
    "17",
]


def long_formulas(size=40):
    """Each too wide for a line, in a way of its own."""
    names = " ".join(f"v{i}" for i in range(size))
    factors = [P(f"v{i}", f"v{i + 1} x") for i in range(size)]
    product, series = multiply(factors), add(factors)
    variables = tuple(Variable(each.of) for each in values(names))
    cut = tuple(variable.name for variable in variables)
    return [
        total(names, product),
        Ratio(total("x", product), add((ONE, Ratio(series, product)))),
        multiply((subtract(ONE, series), total("x", series))),
        P("y", names, do="x"),
        Expectation(Variable("Y", forced(names))),
        Power(series, HALF),
        Call("exp", (Ratio(series, TWO),)),
        Call("max", tuple(subtract(f, P("y")) for f in factors[:8])),
        Call("max", tuple(subtract(f, P("y")) for f in factors)),
        Call("min", (series, product)),
        Cases(((series, Relation(a, "=", ONE)),), product),
        Power(TWO, series),
        Independent((Y,), variables, (X,), cut, ("X",)),
        multiply((Named(Definition(Symbol("Q_2"), values(names), product), values(names)), a)),
    ]
