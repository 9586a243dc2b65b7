"""Steps as the literature writes them, model-labelled: `+` is right and `-` is wrong."""

from typing import NamedTuple

import symcausal as sc


class Case(NamedTuple):
    topic: str
    model: object
    assume: tuple
    treatment: tuple
    text: str
    is_right: bool

    def check(self):
        return sc.check(self.text, self.model, assume=self.assume, treatment=self.treatment)


CASES = []


def topic(name, edges, binary, assume, treatment, steps, **values):
    graph = sc.Graph(edges, values=dict.fromkeys(binary.split(), (0, 1)) | values)
    for line in steps.strip().splitlines():
        sign, text = line.split(maxsplit=1)
        CASES.append(Case(name, graph, tuple(assume), tuple(treatment.split()), text, sign == "+"))


def every(stride, steps):
    return "\n".join(steps.strip().splitlines()[::stride])


CONFOUNDED = "X -> A -> Y; X -> Y"
E = "P(A=1 | X)"
M1, M0 = "E[Y | A=1, X]", "E[Y | A=0, X]"
WEIGHTING = f"""
+ E[A Y / {E}] = E[Y(1)]
+ E[(1-A) Y / (1 - {E})] = E[Y(0)]
- E[(1-A) Y / {E}] = E[Y(0)]
- E[A Y / P(A=1)] = E[Y(1)]
+ E[A / {E}] = 1
+ E[A Y / {E}] / E[A / {E}] = E[Y(1)]
+ E[I(A=a) Y / P(A | X)] = E[Y(a)]
+ E[I(A=a) Y P(A) / P(A | X)] / P(A=a) = E[Y(a)]
+ E[(A - {E}) Y / ({E} (1 - {E}))] = E[Y(1) - Y(0)]
+ E[A (Y - {M1}) / {E} + {M1}] = E[Y(1)]
+ E[A Y / {E} - (A - {E}) {M1} / {E}] = E[Y(1)]
- E[A Y / {E} - (A - {E}) {M1}/ {E} + {M1}] = E[Y(1)]
+ E[A (Y - E[Y | X]) / {E} + E[Y | X]] = E[Y(1)]
+ E[A (Y - {M1}) / P(A=1) + {M1}] = E[Y(1)]
- E[A (Y - E[Y | X]) / P(A=1) + E[Y | X]] = E[Y(1)]
+ E[{M1} - {M0} + A (Y - {M1}) / {E} - (1-A) (Y - {M0}) / (1 - {E})] = E[Y(1) - Y(0)]
+ E[Y(0) | A=1] = E[(1-A) Y {E} / (1 - {E})] / P(A=1)
- E[Y(0) | A=1] = E[(1-A) Y {E} / (1 - {E})] / P(A=0)
+ E[Y(1) - Y(0) | A=1] = E[(A - {E}) Y / (1 - {E})] / P(A=1)
+ E[Y(1) - Y(0) | A=1] = E[Y | A=1] - E[{M0} | A=1]
- E[Y(1) - Y(0) | A=1] = E[{M1} - {M0}]
+ E[(A - {E}) Y] / E[(A - {E})^2] = E[Var(A | X) ({M1} - {M0})] / E[Var(A | X)]
+ E[A X / {E}] = E[X]
+ E[Y(1)^2] = E[A Y^2 / {E}]
+ P(Y(1) <= t) = E[A I(Y <= t) / {E}]
+ Var(Y(1)) = E[Var(Y | A=1, X)] + Var({M1})
- Var(Y(1)) = E[Var(Y | A=1, X)]
+ E[Y(1) | X] = {M1}
+ E[A Y | X] = {E} E[Y(1) | X]
"""
topic("weighting", CONFOUNDED, "A", [], "A", WEIGHTING)
topic("weighting, assumed", f"{CONFOUNDED}; A <-> Y", "A", ["Y(a) _||_ A | X"], "A", WEIGHTING)
topic(
    "weighting, strong ignorability",
    f"{CONFOUNDED}; A <-> Y; X <-> Y; X <-> A",
    "A",
    ["{Y(1), Y(0)} _||_ A | X", f"{E} > 0", f"{E} < 1"],
    "A",
    every(3, WEIGHTING),
)
topic(
    "mean ignorability",
    f"{CONFOUNDED}; A <-> Y",
    "A",
    ["E[Y(a) | A, X] = E[Y(a) | X]"],
    "A",
    f"""
    + E[Y(1)] = E[{M1}]
    + E[Y(0) | A=1] = E[{M0} | A=1]
    + E[A Y / {E}] = E[Y(1)]
    - E[Y(1)] = E[Y | A=1]
    - E[Y(1)^2] = E[E[Y^2 | A=1, X]]
    """,
)
topic(
    "ignorability of the control outcome",
    f"{CONFOUNDED}; A <-> Y",
    "A",
    ["Y(0) _||_ A | X"],
    "A",
    f"""
    + E[Y(1) - Y(0) | A=1] = E[Y | A=1] - sum_x E[Y | A=0, x] P(x | A=1)
    - E[Y(1)] = E[{M1}]
    """,
)
topic(
    "covariates that cause nothing",
    "A -> Y; A <-> Y; X <-> A; X <-> Y",
    "A",
    ["Y(a) _||_ A | X"],
    "A",
    f"""
    + E[Y(1)] = E[{M1}]
    + E[Y(0) | A=1] = E[{M0} | A=1]
    + E[Y(1)] = E[A Y / {E}]
    + E[Y(0) | A=1] = E[(1-A) Y {E} / (1 - {E})] / P(A=1)
    """,
)
BALANCING = f"""
+ A _||_ X | {E}
+ Y(a) _||_ A | {E}
+ P(A=1 | {E} = p) = p
+ E[A | {E}] = {E}
+ E[Y(1)] = E[E[Y | A=1, {E}]]
+ E[Y(0)] = E[E[Y | A=0, {E}]]
+ E[Y(1) | {E} = p] = E[Y | A=1, {E} = p]
- A _||_ Y | {E}
- Y(a) _||_ X | {E}
"""
topic("propensity score", CONFOUNDED, "A", [], "A", BALANCING)
topic("propensity, assumed", f"{CONFOUNDED}; A <-> Y", "A", ["Y(a) _||_ A | X"], "A", BALANCING)
topic(
    "selection bias",
    "A -> Y; A <-> Y",
    "A",
    [],
    "A",
    """
    + Y = A Y(1) + (1-A) Y(0)
    + Y = Y(0) + (Y(1) - Y(0)) A
    - Y = A Y(0) + (1-A) Y(1)
    + A Y = A Y(1)
    + Y = sum_a I(A=a) Y(a)
    + A = a => Y = Y(a)
    + E[Y | A=1] - E[Y | A=0] = E[Y(1) - Y(0) | A=1] + E[Y(0) | A=1] - E[Y(0) | A=0]
    - E[Y | A=1] - E[Y | A=0] = E[Y(1) - Y(0)] + E[Y(0) | A=1] - E[Y(0) | A=0]
    + E[Y(1) - Y(0)] = P(A=1) E[Y(1) - Y(0) | A=1] + P(A=0) E[Y(1) - Y(0) | A=0]
    + Cov(Y, A) / Var(A) = E[Y | A=1] - E[Y | A=0]
    + Var(A) = P(A=1) (1 - P(A=1))
    + Var(A) <= 1/4
    + Var(Y(1) - Y(0)) = Var(Y(1)) + Var(Y(0)) - 2 Cov(Y(1), Y(0))
    - Var(Y(1) - Y(0)) = Var(Y(1)) + Var(Y(0))
    + Y(1) >= Y(0) => E[Y(1)] >= E[Y(0)]
    + Y(a) _||_ A => E[Y(1)] = E[Y | A=1]
    """,
)
topic(
    "moments",
    "X -> Y; Z -> X; Z -> Y",
    "",
    [],
    "",
    """
    + Var(Y) = E[Y^2] - E[Y]^2
    + Var(Y) = E[Var(Y | X)] + Var(E[Y | X])
    + Cov(X, Y) = E[Cov(X, Y | Z)] + Cov(E[X | Z], E[Y | Z])
    - Cov(X, Y) = E[Cov(X, Y | Z)]
    + Cov(X, Y - E[Y | X]) = 0
    + Var(k X + Y) = k^2 Var(X) + 2 k Cov(X, Y) + Var(Y)
    + E[E[Y | X, Z] | Z] = E[Y | Z]
    + Var(Y) >= 0
    + E[Y^2] >= E[Y]^2
    + Var(Y) >= Var(E[Y | X])
    + Var(Y) >= E[Var(Y | X)]
    - Var(Y) <= Var(E[Y | X])
    + E[(Y - E[Y | X])^2] <= E[(Y - E[Y])^2]
    + Cov(X, Y)^2 <= Var(X) Var(Y)
    + abs(E[Y]) <= E[abs(Y)]
    + E[max(X, Y)] >= max(E[X], E[Y])
    - E[max(X, Y)] = max(E[X], E[Y])
    + P(x, y) <= min(P(x), P(y))
    + P(y | x) <= 1
    + P(y | do(x)) >= P(x, y)
    + P(y | do(x)) <= P(x, y) + 1 - P(x)
    """,
)
SEQUENCE = (
    "L0 -> A0 -> L1 -> A1 -> Y; L0 -> L1; L0 -> A1; L0 -> Y; A0 -> A1; A0 -> Y; L1 -> Y; L1 <-> Y"
)
G_FORMULA = """
+ E[Y(a0, a1)] = sum_{l0, l1} E[Y | a0, a1, l0, l1] P(l1 | a0, l0) P(l0)
- E[Y(a0, a1)] = sum_{l0, l1} E[Y | a0, a1, l0, l1] P(l1 | l0) P(l0)
- E[Y(a0, a1)] = sum_{l0, l1} E[Y | a0, a1, l0, l1] P(l1 | a0, a1, l0) P(l0)
+ E[Y(a0, a1)] = E[E[E[Y | A0=a0, A1=a1, L0, L1] | A0=a0, L0]]
+ E[Y(a0, a1)] = E[I(A0=a0) I(A1=a1) Y / (P(A0 | L0) P(A1 | A0, L0, L1))]
- E[Y(a0, a1)] = E[I(A0=a0) I(A1=a1) Y / (P(A0 | L0) P(A1 | A0, L0))]
+ E[Y(1, 1)] = E[A0 A1 Y / (P(A0=1 | L0) P(A1=1 | A0=1, L0, L1))]
+ E[Y(a0, a1) | a0, l0, l1] = E[Y | a0, a1, l0, l1]
"""
topic("g-formula", SEQUENCE, "A0 A1", [], "A0 A1", G_FORMULA)
topic(
    "g-formula, assumed",
    f"{SEQUENCE}; A0 <-> Y; A1 <-> Y",
    "A0 A1",
    ["Y(a0, a1) _||_ A0 | L0", "Y(a0, a1) _||_ A1 | A0=a0, L0, L1"],
    "A0 A1",
    G_FORMULA,
)
topic(
    "g-formula, three times",
    "A0 -> L1 -> A1 -> L2 -> A2 -> Y; A0 -> A1 -> A2; L1 -> L2 -> Y; A0 -> Y; A1 -> Y; L1 -> Y;"
    "L1 <-> Y; L2 <-> Y",
    "",
    [],
    "",
    """
    + P(y | do(a0,a1,a2)) = sum_{l1,l2} P(y | a0,a1,a2,l1,l2) P(l2 | a0,a1,l1) P(l1 | a0)
    - P(y | do(a0,a1,a2)) = sum_{l1,l2} P(y | a0,a1,a2,l1,l2) P(l2 | a0,a1) P(l1 | a0)
    """,
)
MEDIATED = "C -> A -> M -> Y; A -> Y; C -> M; C -> Y"
MEDIATION = """
+ E[Y(a, M(a'))] = sum_{c, m} E[Y | a, m, c] P(m | a', c) P(c)
- E[Y(a, M(a'))] = sum_{c, m} E[Y | a, m, c] P(m | a, c) P(c)
+ E[Y(1, M(0))] = E[E[E[Y | A=1, M, C] | A=0, C]]
+ E[Y(1, M(0))] = E[A Y P(M | A=0, C) / (P(A=1 | C) P(M | A=1, C))]
+ E[Y(1, M(0))] = E[A Y P(A=0 | M, C) / (P(A=0 | C) P(A=1 | M, C))]
+ E[Y(1) - Y(0)] = E[Y(1, M(1)) - Y(1, M(0))] + E[Y(1, M(0)) - Y(0, M(0))]
- E[Y(1) - Y(0)] = E[Y(0, M(1)) - Y(0, M(0))] + E[Y(1, M(0)) - Y(0, M(0))]
+ Y(a, M(a)) = Y(a)
+ E[Y(a, m) | M(a') = m, c] = E[Y(a, m) | c]
+ E[Y(a, m)] = sum_c E[Y | a, m, c] P(c)
"""
topic("mediation", MEDIATED, "A", [], "A", MEDIATION)
topic(
    "mediation, four assumptions",
    f"{MEDIATED}; A <-> M; M <-> Y; A <-> Y",
    "A",
    [
        "Y(a, m) _||_ A | C",
        "Y(a, m) _||_ M | A, C",
        "M(a) _||_ A | C",
        "Y(a, m) _||_ M(a*) | C",
    ],
    "A",
    every(2, MEDIATION.replace("a'", "a*")),
)
topic(
    "mediation, sequential ignorability",
    f"{MEDIATED}; A <-> M; M <-> Y; A <-> Y",
    "A",
    ["{Y(a*, m), M(a)} _||_ A | C", "Y(a*, m) _||_ M(a) | A=a, C"],
    "A",
    MEDIATION.replace("a'", "a*"),
)
topic(
    "a recanting witness",
    "A -> L -> M -> Y; A -> M; A -> Y; L -> Y",
    "A",
    [],
    "A",
    """
    - E[Y(1, M(0))] = sum_{l, m} E[Y | A=1, l, m] P(l | A=1) P(m | A=0)
    - Y(1, m) _||_ M(0)
    + E[Y(a, m)] = sum_l E[Y | a, l, m] P(l | a)
    """,
)
WALD = "(E[Y | Z=1] - E[Y | Z=0]) / (E[D | Z=1] - E[D | Z=0])"
LATE = "E[Y_{D=1} - Y_{D=0} | D_{Z=1} > D_{Z=0}]"
COMPLIERS = f"""
+ {WALD} = {LATE}
+ Cov(Y, Z) / Cov(D, Z) = E[Y_{{D=1}} - Y_{{D=0}} | D_{{Z=1}} = 1, D_{{Z=0}} = 0]
- {WALD} = E[Y_{{D=1}} - Y_{{D=0}}]
+ P(D_{{Z=1}} > D_{{Z=0}}) = E[D | Z=1] - E[D | Z=0]
+ P(D_{{Z=1}} = 1, D_{{Z=0}} = 1) = P(D=1 | Z=0)
- P(D_{{Z=1}} = 0, D_{{Z=0}} = 0) = P(D=0 | Z=0)
+ E[Y | Z=1] - E[Y | Z=0] = E[(Y_{{D=1}} - Y_{{D=0}}) (D_{{Z=1}} - D_{{Z=0}})]
+ E[Y_{{D=1}} | D_{{Z=1}} > D_{{Z=0}}] = (E[Y D | Z=1] - E[Y D | Z=0]) / (E[D | Z=1] - E[D | Z=0])
+ E[Y (1 - D (1-Z) / P(Z=0) - (1-D) Z / P(Z=1))] = E[Y I(D_{{Z=1}} > D_{{Z=0}})]
+ P(y, D=1 | Z=1) >= P(y, D=1 | Z=0)
"""
MONOTONE = "D_{Z=1} >= D_{Z=0}"
topic("compliers", "Z -> D -> Y; D <-> Y", "Z D", [MONOTONE], "", COMPLIERS)
topic(
    "compliers, assumed",
    "Z -> D -> Y; Z -> Y; D <-> Y; Z <-> Y; Z <-> D",
    "Z D",
    [MONOTONE, "Y_{z,d} = Y_d", "{Y_{D=1}, Y_{D=0}, D_{Z=1}, D_{Z=0}} _||_ Z"],
    "",
    every(4, COMPLIERS),
)
topic(
    "compliers within strata",
    "Z -> D -> Y; Z -> Y; D <-> Y; X -> Z; X -> D; X -> Y",
    "Z D",
    [MONOTONE, "Y_{Z=1,d} = Y_{Z=0,d}"],
    "",
    f"""
    + {WALD.replace("| Z", "| x, Z")} = {LATE.replace("| D", "| x, D")}
    + E[E[Y | Z=1, X] - E[Y | Z=0, X]] / E[E[D | Z=1, X] - E[D | Z=0, X]] = {LATE}
    - {WALD} = {LATE}
    """,
)
topic("defiers", "Z -> D -> Y; D <-> Y", "Z D", [], "", f"- {WALD} = {LATE}")
topic(
    "one-sided noncompliance",
    "Z -> D -> Y; D <-> Y",
    "Z D",
    ["D_{Z=0} = 0"],
    "",
    """
    + (E[Y | Z=1] - E[Y | Z=0]) / P(D=1 | Z=1) = E[Y_{D=1} - Y_{D=0} | D=1]
    - (E[Y | Z=1] - E[Y | Z=0]) / P(D=1) = E[Y_{D=1} - Y_{D=0} | D=1]
    + E[Y | Z=0] = E[Y_{D=0}]
    - P(D=1, Z=0) > 0
    """,
)
topic(
    "a constant effect",
    "Z -> D -> Y; D <-> Y",
    "Z D",
    ["Y_{D=1} - Y_{D=0} = tau"],
    "",
    f"""
    + {WALD} = tau
    + E[Y_{{D=1}} - Y_{{D=0}} | D=1] = E[Y_{{D=1}} - Y_{{D=0}}]
    - E[Y | D=1] - E[Y | D=0] = tau
    """,
)
PANEL = "D -> Y2; Y1 -> Y2; D <-> Y1; D <-> Y2; Y1 <-> Y2"
topic(
    "parallel trends",
    PANEL,
    "D",
    ["E[Y2(0) - Y1 | D=1] = E[Y2(0) - Y1 | D=0]"],
    "D",
    """
    + E[Y2(1) - Y2(0) | D=1] = E[Y2 - Y1 | D=1] - E[Y2 - Y1 | D=0]
    + E[Y2(0) | D=1] = E[Y1 | D=1] + E[Y2 | D=0] - E[Y1 | D=0]
    - E[Y2(1) - Y2(0)] = E[Y2 - Y1 | D=1] - E[Y2 - Y1 | D=0]
    - E[Y2(1) - Y2(0) | D=1] = E[Y2 - Y1 | D=1]
    """,
)
topic(
    "parallel trends, no anticipation",
    f"{PANEL}; D -> Y1",
    "D",
    ["E[Y2(0) - Y1(0) | D=1] = E[Y2(0) - Y1(0) | D=0]", "Y1(1) = Y1(0)"],
    "D",
    """
    + E[Y2(1) - Y2(0) | D=1] = E[Y2 - Y1 | D=1] - E[Y2 - Y1 | D=0]
    - E[Y2(1) - Y2(0) | D=1] = E[Y2 | D=1] - E[Y2 | D=0]
    """,
)
topic(
    "parallel trends within strata",
    f"{PANEL}; X -> D; X -> Y1; X -> Y2",
    "D",
    ["E[Y2(0) - Y1 | D=1, X] = E[Y2(0) - Y1 | D=0, X]"],
    "D",
    """
    + E[Y2(1) - Y2(0) | D=1] = E[Y2 - Y1 | D=1] - E[E[Y2 - Y1 | D=0, X] | D=1]
    + E[Y2(1) - Y2(0) | D=1] = E[(Y2 - Y1) (D - P(D=1 | X)) / (1 - P(D=1 | X))] / P(D=1)
    - E[Y2(1) - Y2(0) | D=1] = E[Y2 - Y1 | D=1] - E[Y2 - Y1 | D=0]
    """,
)
topic(
    "a bounded outcome",
    "A -> Y; A <-> Y",
    "A",
    ["Y(a) >= 0", "Y(a) <= 1"],
    "A",
    """
    + E[Y(1)] >= E[Y | A=1] P(A=1)
    + E[Y(1)] <= E[Y | A=1] P(A=1) + P(A=0)
    - E[Y(1)] <= E[Y | A=1] P(A=1) + P(A=1)
    + E[Y(1) - Y(0)] <= E[Y | A=1] P(A=1) + P(A=0) - E[Y | A=0] P(A=0)
    """,
)
topic(
    "monotone response and selection",
    "A -> Y; A <-> Y",
    "A",
    ["Y(1) >= Y(0)", "E[Y(a) | A=1] >= E[Y(a) | A=0]"],
    "A",
    """
    + E[Y(1)] >= E[Y]
    + E[Y(1) - Y(0)] >= 0
    + E[Y(1)] <= E[Y | A=1]
    + E[Y(1) - Y(0)] <= E[Y | A=1] - E[Y | A=0]
    - E[Y(1) - Y(0)] >= E[Y | A=1] - E[Y | A=0]
    """,
)
topic(
    "Balke-Pearl",
    "Z -> X -> Y; X <-> Y",
    "Z X Y",
    [],
    "X",
    """
    + P(Y(1)=1) >= max(P(Y=1, X=1 | Z=0), P(Y=1, X=1 | Z=1))
    + E[Y(1) - Y(0)] >= P(Y=1, X=1 | Z=1) + P(Y=0, X=0 | Z=0) - 1
    + E[Y(1)-Y(0)] >= P(Y=1,X=1|Z=0) - P(Y=1|Z=1) - P(Y=0,X=1|Z=0) - P(Y=1,X=0|Z=0)
    - E[Y(1)-Y(0)] >= P(Y=1,X=1|Z=0) - P(Y=1,X=1|Z=1) - P(Y=0,X=1|Z=0) - P(Y=1,X=0|Z=0)
    + P(Y=0, X=x | Z=0) + P(Y=1, X=x | Z=1) <= 1
    - P(Y=1, X=x | Z=0) + P(Y=1, X=x | Z=1) <= 1
    """,
)
BOW = "X -> Y; X <-> Y"
PN, PS, PNS = "P(y'_{x'} | x, y)", "P(y_x | x', y')", "P(y_x, y'_{x'})"
topic(
    "Tian-Pearl",
    BOW,
    "X Y",
    [],
    "",
    f"""
    + {PNS} = P(x, y) {PN} + P(x', y') {PS}
    + {PNS} >= max(0, P(y_x) - P(y_{{x'}}), P(y) - P(y_{{x'}}), P(y_x) - P(y))
    + {PNS} <= min(P(y_x), P(y'_{{x'}}), P(x, y) + P(x', y'))
    + {PNS} <= P(y_x) - P(y_{{x'}}) + P(x, y') + P(x', y)
    - {PNS} <= min(P(y_x), P(y_{{x'}}))
    + {PN} >= max(0, (P(y) - P(y_{{x'}})) / P(x, y))
    + {PN} <= min(1, (P(y'_{{x'}}) - P(x', y')) / P(x, y))
    + {PS} >= max(0, (P(y_x) - P(y)) / P(x', y'))
    + {PS} <= min(1, (P(y_x) - P(x, y)) / P(x', y'))
    - {PN} >= 1 - P(y | x') / P(y | x)
    """,
)
topic(
    "exogeneity",
    BOW,
    "X Y",
    ["{Y_{X=0}, Y_{X=1}} _||_ X"],
    "",
    f"""
    + {PN} = {PNS} / P(y | x)
    + {PS} = {PNS} / P(y' | x')
    - {PS} = {PNS} / P(y | x')
    + {PN} >= 1 - P(y | x') / P(y | x)
    + {PNS} <= min(P(y | x), P(y' | x'))
    """,
)
topic(
    "monotonicity",
    BOW,
    "X Y",
    ["Y_{X=1} >= Y_{X=0}"],
    "",
    f"""
    + {PNS} = P(y_x) - P(y_{{x'}})
    + {PN} = (P(y | x) - P(y | x')) / P(y | x) + (P(y | x') - P(y_{{x'}})) / P(x, y)
    - {PN} = (P(y | x) - P(y | x')) / P(y | x) - (P(y | x') - P(y_{{x'}})) / P(x, y)
    + {PS} = (P(y_x) - P(y)) / P(x', y')
    """,
)
topic(
    "weak exogeneity and monotonicity",
    BOW,
    "X Y",
    ["Y_{X=1} >= Y_{X=0}", "Y_x _||_ X"],
    "",
    f"""
    + {PNS} = P(y | x) - P(y | x')
    + {PN} = {PNS} / P(y | x)
    + {PS} = {PNS} / (1 - P(y | x'))
    - {PN} = P(y | x) - P(y | x')
    """,
)
topic(
    "weak exogeneity",
    BOW,
    "X Y",
    ["Y_x _||_ X"],
    "",
    f"""
    + {PNS} >= max(0, P(y | x) - P(y | x'))
    - {PN} = {PNS} / P(y | x)
    - {{Y_{{X=0}}, Y_{{X=1}}}} _||_ X
    """,
)
topic(
    "front door",
    "X -> Z -> Y; X <-> Y",
    "",
    [],
    "",
    """
    + Z_x _||_ {Y_z, X}
    + Y_z = Y_{z,x}
    - Y_x = Y_{z,x}
    + P(Y_x = y | x') = sum_z P(y | x', z) P(z | x)
    + P(y | do(x)) = sum_z P(z | x) sum_x P(y | x, z) P(x)
    - P(y | do(x)) = sum_z sum_x P(z | x) P(y | x, z) P(x)
    + E[Y_x] = E[Y P(Z | X=x) / P(Z | X)]
    """,
)
topic(
    "napkin",
    "W -> Z -> X -> Y; W <-> X; W <-> Y",
    "",
    [],
    "",
    """
    + P(y | do(x)) = (sum_w P(x, y | z, w) P(w)) / (sum_w P(x | z, w) P(w))
    - P(y | do(x)) = sum_w P(y | x, z, w) P(w)
    """,
)
topic(
    "omitted variables",
    "U -> A -> Y; U -> Y",
    "A U",
    ["E[Y | a, U=1] - E[Y | a, U=0] = gamma"],
    "A",
    """
    + E[Y | A=1] - E[Y | A=0] - E[Y(1) - Y(0)] = gamma (P(U=1 | A=1) - P(U=1 | A=0))
    - E[Y | A=1] - E[Y | A=0] - E[Y(1) - Y(0)] = gamma P(U=1 | A=1)
    """,
)
topic(
    "a randomized trial, assumed",
    "X -> A -> Y; X -> Y; A <-> Y; X <-> Y",
    "A",
    ["A _||_ {Y(0), Y(1), X}"],
    "A",
    """
    + E[Y(1) - Y(0)] = E[Y | A=1] - E[Y | A=0]
    + E[Y(1) | X] = E[Y | A=1, X]
    + E[Y(1)] = E[E[Y | A=1, X]]
    + E[X | A=1] = E[X | A=0]
    + E[Y - X | A=1] - E[Y - X | A=0] = E[Y(1) - Y(0)]
    + Y(1) _||_ A | X
    - Y _||_ A | X
    """,
)
topic(
    "a known propensity",
    "A -> Y",
    "A",
    ["P(A=1) = p"],
    "A",
    """
    + E[A Y / p - (1-A) Y / (1-p)] = E[Y(1) - Y(0)]
    + Var(A) = p * (1 - p)
    - E[A Y / p - (1-A) Y / p] = E[Y(1) - Y(0)]
    """,
)
topic(
    "missing outcomes",
    "X -> R; X -> Y; R <-> Y",
    "R",
    ["Y _||_ R | X"],
    "",
    """
    + E[Y] = E[E[Y | R=1, X]]
    + E[Y] = E[R Y / P(R=1 | X)]
    - E[Y] = E[Y | R=1]
    + P(R=1 | X, Y) = P(R=1 | X)
    """,
)
topic(
    "transport",
    "X -> S; X -> A; S -> A; X -> Y; A -> Y; S <-> Y",
    "S A",
    ["E[Y(a) | X, S=1] = E[Y(a) | X, S=0]"],
    "A",
    """
    + E[Y(a) | S=0] = E[E[Y | X, S=1, A=a] | S=0]
    + E[Y(a)] = E[E[Y | X, S=1, A=a]]
    + E[Y(1) | S=0] = E[S A Y P(S=0 | X) / (P(S=1 | X) P(A=1 | X, S=1))] / P(S=0)
    - E[Y(a) | S=0] = E[Y | S=1, A=a]
    """,
)
topic(
    "a linear outcome",
    "Z -> D -> Y; U -> D; U -> Y; Z <-> U",
    "",
    ["Y = alpha + beta D + U", "Cov(Z, U) = 0"],
    "D",
    """
    + Cov(Y, Z) / Cov(D, Z) = beta
    + Cov(Y, D) / Var(D) = beta + Cov(D, U) / Var(D)
    """,
)
topic(
    "a linear mean",
    "X -> A -> M -> Y; X -> Y; A -> Y",
    "",
    ["E[Y | a, m, x] = t0 + t1 a + t2 m + t3 x", "E[M | a] = b0 + b1 a"],
    "A",
    """
    + E[Y_{a,m} - Y_{a',m}] = t1 (a - a')
    + E[Y_{a, M_a} - Y_{a, M_{a'}}] = t2 b1 (a - a')
    """,
)
topic(
    "ratios",
    "X -> A -> Y; X -> Y",
    "A Y",
    [],
    "A",
    """
    + P(y|a) P(y'|a') / (P(y'|a) P(y|a')) = P(a|y) P(a'|y') / (P(a'|y) P(a|y'))
    + (P(Y=1) - P(Y(0)=1)) / P(Y=1) = P(A=1 | Y=1) (1 - P(Y(0)=1 | A=1) / P(Y=1 | A=1))
    + E[Y(1)] / E[Y(0)] = sum_x E[Y | A=1, x] / E[Y | A=0, x] P(x | Y(0)=1)
    - E[Y(1)] / E[Y(0)] = sum_x E[Y | A=1, x] / E[Y | A=0, x] P(x)
    + log(P(A=1, Y=1)) = log(P(A=1)) + log(P(Y=1 | A=1))
    + P(A=1 | x) / P(A=0 | x) = P(x | A=1) P(A=1) / (P(x | A=0) P(A=0))
    + E[Y(1) - Y(0)] <= 1
    + abs(E[Y(1) - Y(0)]) <= P(Y(1) != Y(0))
    + P(A=1 or Y=1) <= P(A=1) + P(Y=1)
    + E[max(E[Y | A=1, X], E[Y | A=0, X])] >= max(E[Y(1)], E[Y(0)])
    + E[A^2] = E[A]
    + E[(A - P(A=1 | X))^2] = E[P(A=1 | X) (1 - P(A=1 | X))]
    + E[(A Y / P(A=1 | X))^2] = E[E[Y^2 | A=1, X] / P(A=1 | X)]
    + Var(A Y / P(A=1 | X)) >= Var(Y(1))
    + exp(E[Y] + E[A]) = exp(E[Y]) exp(E[A])
    """,
)
topic(
    "survivors",
    "A -> S -> Y; A -> Y; S <-> Y",
    "A S Y",
    ["S(1) >= S(0)"],
    "A",
    """
    + E[Y(0) | S(0)=1, S(1)=1] = E[Y | A=0, S=1]
    - E[Y(1) | S(0)=1, S(1)=1] = E[Y | A=1, S=1]
    + E[Y(1) | S(0)=1, S(1)=1] <= P(Y=1, S=1 | A=1) / P(S=1 | A=0)
    + E[Y(1) | S(0)=1, S(1)=1] >= 1 - P(Y=0, S=1 | A=1) / P(S=1 | A=0)
    """,
)
topic(
    "a monotone instrument",
    "V -> A -> Y; V -> Y; A <-> Y",
    "A V Y",
    ["E[Y(a) | V=1] >= E[Y(a) | V=0]"],
    "A",
    """
    + E[Y(1) | V=1] >= P(Y=1, A=1 | V=0)
    + E[Y(1)] >= P(V=0) P(Y=1, A=1 | V=0) + P(V=1) max(P(Y=1, A=1 | V=0), P(Y=1, A=1 | V=1))
    - E[Y(1) | V=0] >= P(Y=1, A=1 | V=1)
    """,
)
topic(
    "an outcome between limits",
    "X -> A -> Y; X -> Y; A <-> Y",
    "A",
    ["Y(a) >= k_0", "Y(a) <= k_1"],
    "A",
    """
    + E[Y(1)] >= E[A Y] + k_0 P(A=0)
    + E[Y(1) | x] <= E[Y | A=1, x] P(A=1 | x) + k_1 P(A=0 | x)
    - E[Y(1)] >= E[A Y] + k_1 P(A=0)
    """,
)
topic(
    "positivity, assumed",
    "X -> A -> Y; X -> Y; A <-> Y",
    "A",
    ["Y(a) _||_ A | X", "0 < P(A=1 | X) < 1", "Y = A Y(1) + (1-A) Y(0)"],
    "A",
    """
    + E[Y(1)] = E[E[Y | A=1, X]]
    + E[Y | A=1, X] = E[Y(1) | A=1, X]
    - E[Y(1)] = E[Y | A=1]
    """,
)
topic(
    "no interaction",
    "A -> M -> Y; A -> Y; M <-> Y",
    "A M",
    ["Y(1, m) - Y(0, m) = Y(1, m*) - Y(0, m*)"],
    "A M",
    """
    + E[Y(1, M(0)) - Y(0, M(0))] = E[Y(1, 0) - Y(0, 0)]
    - E[Y(1) - Y(0)] = E[Y(1, 0) - Y(0, 0)]
    """,
)
topic(
    "the sharp null",
    "A -> Y; A <-> Y",
    "A",
    ["Y(1) = Y(0)"],
    "A",
    """
    + Y = Y(0)
    + E[Y(1)] = E[Y]
    - E[Y | A=1] = E[Y | A=0]
    """,
)
topic(
    "monotone response to a dose",
    "X -> Y; X <-> Y",
    "",
    ["x >= x' => Y_x >= Y_{x'}"],
    "",
    """
    + E[Y_{X=2}] >= E[Y_{X=1}]
    - E[Y_{X=2}] <= E[Y_{X=1}]
    """,
)
topic(
    "alternating signs",
    CONFOUNDED,
    "A",
    [],
    "A",
    """
    + E[Y(1) - Y(0)] = E[sum_a (-1)^{1-a} E[Y | A=a, X]]
    - E[Y(1) - Y(0)] = E[sum_a (-1)^{a} E[Y | A=a, X]]
    """,
)
ANY = "W -> X -> Y -> Z; W -> Y; W -> Z; X -> Z"
for name, premises, right, wrong in [
    ("symmetry", ["X _||_ Y | Z"], "Y _||_ X | Z", "X _||_ Y"),
    ("decomposition", ["X _||_ {Y, W} | Z"], "X _||_ Y | Z", "X _||_ Z | Y"),
    ("weak union", ["X _||_ {Y, W} | Z"], "X _||_ Y | Z, W", "Y _||_ W | Z"),
    ("contraction", ["X _||_ Y | Z", "X _||_ W | Z, Y"], "X _||_ {Y, W} | Z", "X _||_ W"),
    ("intersection", ["X _||_ Y | Z, W", "X _||_ W | Z, Y"], "X _||_ {Y, W} | Z", "X _||_ Z"),
    ("no composition", ["X _||_ Y", "X _||_ W"], "P(x | y) = P(x | w)", "X _||_ {Y, W}"),
    ("no conditioning", ["X _||_ Y"], "E[X Y] = E[X] E[Y]", "X _||_ Y | Z"),
]:
    topic(name, ANY, "", premises, "", f"+ {right}\n- {wrong}")
