"""Random problems: a query, a diagram with what is known and assumed, and a model of them."""

from itertools import product
from typing import NamedTuple

import symcausal as sc
from symcausal.elaborate.reading import read_query, read_statement
from tests import oracle

BINARY_QUERIES = ["PNS(X, Y)", "PN(X, Y)", "PS(X, Y)", "2*PNS(X, Y) - PN(X, Y) + 1"]
QUERIES = [
    *BINARY_QUERIES,
    "TE(X, Y)",
    "ETT(X, Y)",
    "P(Y_{X=1} = 1)",
    "P(Y_{X=1} > Y_{X=0})",
    "P(Y_{X=1} = 1, Y_{X=0} = 0 | M = 1)",
    "P(Y_{X=1} = 1, Y_{X=0} = 0 | M > 0)",
    "P(Y_{X=0} = 0 | X = 1, Y = 1, M = 0)",
    "E[Y_{X=1, M_{X=0}} - Y_{X=0}]",
    "E[Y_{X=1, M=0} - Y_{X=0, M=0}]",
    "P(Y_{X=1} = 1, X = 0) + P(Y_{X=1} = 0, X = 1)",
    "3*P(Y_{X=1} = 1, Y_{X=0} = 1) - P(Y_{X=0} = 1 or Y = 0)",
]
FREE_QUERIES = [
    "P(y | do(x))",
    "E[Y | do(x)]",
    "P(Y_x = y | M = m)",
    "P(y | do(x, m))",
    "P(Y_x = y, X = 0)",
    "P(Y_{X=1} = y, Y_{X=0} != y)",
]
ASSUMPTIONS = [
    "Y_{X=1} >= Y_{X=0}",
    "X_{M=1} >= X_{M=0}",
    "M_{X=1} >= M_{X=0}",
    "P(Y_{X=1} = 0, Y_{X=0} = 1) = 0",
    "P(Y_{X=1} < Y_{X=0}) <= 1/5",
    "E[Y_{X=1}] >= E[Y_{X=0}]",
    "E[Y_x | X = 1] >= E[Y_x | X = 0]",
    "Y_x _||_ X",
    "Y_x _||_ X | M",
    "{Y_{X=0}, Y_{X=1}} _||_ X",
    "{Y_{X=0}, Y_{X=1}} _||_ X | M",
]


class Problem(NamedTuple):
    text: str
    graph: sc.Graph
    options: dict
    model: oracle.Model
    tables: list

    def read(self, text):
        return read_query(text, self.graph.vocabulary).term

    def __repr__(self):
        return f"{self.text} on {'; '.join(str(self.graph).splitlines())} with {self.options}"


def make_monotone(model, diagram):
    """Make each variable rise with its parents, and still take every value in every stratum."""
    tables = {}
    for name, table in model.tables.items():
        count = sum(child == name for _, child in diagram.directed)
        tables[name] = {
            row: max(
                table[(*low, *row[count:])] for low in product(*(range(p + 1) for p in row[:count]))
            )
            if row[-1] >= len(model.domains[name])
            else row[-1]
            for row in table
        }
    return oracle.Model(model.domains, model.noise, model.inputs, tables)


def random_problem(rng, size=None, queries=QUERIES):
    diagram = oracle.random_diagram(rng, size or rng.choice((3, 3, 4)), arrows=0.6, arcs=0.3)
    names = diagram.variables
    x, y = sorted(rng.sample(names, 2))
    m = rng.choice([name for name in names if name not in (x, y)])
    if rng.random() < 0.8:
        diagram = diagram._replace(directed=list(dict.fromkeys([*diagram.directed, (x, y)])))
    renamed = str.maketrans(
        {"X": x, "x": x.lower(), "Y": y, "y": y.lower(), "M": m, "m": m.lower()}
    )
    template = rng.choice(queries)
    named = {x, y, m} if "M" in template.upper() else {x, y}
    binary = named if template in BINARY_QUERIES or rng.random() < 0.7 else ()
    values = {v: [0, 1] if v in binary or rng.random() < 0.7 else [0, 1, 2] for v in names}
    declared = {name: values[name] for name in names if name in named or rng.random() < 0.8}
    hidden = [name for name in names if name not in named and rng.random() < 0.15]
    # An edge that the model does not use leaves room for an assumed independence to hold.
    drawn = f"{diagram}; {x} <-> {y}" if rng.random() < 0.4 else str(diagram)
    graph = sc.Graph(drawn, values=declared, latent=hidden)

    model = oracle.random_model(rng, diagram, values)
    model = make_monotone(model, diagram) if rng.random() < 0.4 else model
    offered = [each for each in ASSUMPTIONS if "M" not in each or m not in hidden]
    assume = []
    for each in rng.sample(offered, rng.randint(0, 3)):
        statement = read_statement(each.translate(renamed), graph.vocabulary).term
        if all(model.holds(statement, {x.lower(): value}) for value in values[x]):
            assume.append(each.translate(renamed))

    joint, effect = f"P({', '.join(graph.observed)})", f"P({y} | do({x}))"
    trial = f"P({', '.join(name for name in graph.observed if name != x)} | do({x}))"
    choices = [[], [], [joint, trial], [joint, effect]]
    choices.append([joint, f"P({y} | do({x}=1))"])
    choices += [] if "|" in template or "M" in template.upper() else [[f"P({x}, {y})", effect]]
    choices += [] if "|" in template or template[1] in "TNS*" else [[trial]]
    options = {"known": rng.choice(choices), "assume": assume}
    designs = [[x] if "do(" in each else [] for each in options["known"] or [joint]]
    tables = [sc.Table(model.rows(do), count="n", do=do) for do in designs]
    return Problem(template.translate(renamed), graph, options, model, tables)
