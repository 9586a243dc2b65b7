"""Random queries of every kind, and the check of an answer against a model."""

import itertools
from contextlib import suppress

from symcausal.errors import InputError
from symcausal.graphs.graph import Graph
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.search import solve
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import subtract, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.walks import subterms
from symcausal.theory.studies import chained
from symcausal.theory.theory import Theory
from tests import oracle


def value(rng, name):
    symbols = [n.Symbol(name.lower(), name), n.Symbol(name.lower() + "'", name)]
    return rng.choice([*symbols, symbols[0], n.Constant(0), n.Constant(1)])


def event(rng, name, do=()):
    return takes(n.Variable(name, do), value(rng, name))


def forced(rng, names):
    return tuple((name, value(rng, name)) for name in names)


def roles(rng, names):
    """Treatments, outcomes and the rest, with the last variable mostly among the outcomes."""
    rest = list(names)
    outcomes = [rest.pop(-1 if rng.random() < 0.8 else rng.randrange(len(rest)))]
    rng.shuffle(rest)
    treatments = [rest.pop()]
    for group in (treatments, outcomes):
        if rest and rng.random() < 0.25:
            group.append(rest.pop())
    return treatments, outcomes, rest


def effect(rng, names):
    treatments, outcomes, rest = roles(rng, names)
    given = tuple(event(rng, name) for name in rest[: rng.choice((0, 0, 1, 2))])
    return n.Probability(tuple(event(rng, y) for y in outcomes), given, forced(rng, treatments))


def on_the_treated(rng, names):
    treatments, outcomes, rest = roles(rng, names)
    do = forced(rng, treatments)
    given = tuple(event(rng, name) for name in (treatments[0], *rest[: rng.choice((0, 0, 1))]))
    return n.Probability(tuple(event(rng, y, do) for y in outcomes), given)


def many_worlds(rng, names):
    def any_event():
        return event(
            rng, rng.choice(names), forced(rng, rng.sample(names, rng.choice((0, 1, 1, 2))))
        )

    events, given = ([any_event() for _ in range(rng.randint(low, 2))] for low in (1, 0))
    return n.Probability(tuple(events), tuple(given))


def nested(rng, names):
    (x, *_), (y, *_), rest = roles(rng, names)
    inner = [(m, n.Variable(m, forced(rng, [x]))) for m in rest[: rng.choice((1, 1, 2))]]
    given = tuple(event(rng, name) for name in rest[2:3] if rng.random() < 0.5)
    return n.Expectation(n.Variable(y, (*forced(rng, [x]), *inner)), given)


def policy(rng, names):
    (x, *_), (y, *_), rest = roles(rng, names)
    source = n.Variable(rng.choice([x, *rest[:1]]))
    rule = n.Call("min", (n.Add((source, n.Constant(rng.choice((0, 1))))), n.Constant(1)))
    return n.Expectation(n.Variable(y, ((x, n.Call("max", (rule, n.Constant(0)))),)))


def average(rng, names):
    treatments, (y, *_), rest = roles(rng, names)
    do, other = forced(rng, treatments), forced(rng, treatments)
    outcome, second = n.Variable(y), n.Variable(rng.choice([y, *rest]))
    given = tuple(event(rng, name) for name in rest[: rng.choice((0, 0, 1))])
    low = n.Relation(second, "<=", n.Constant(1))
    return rng.choice(
        [
            n.Expectation(subtract(n.Variable(y, do), n.Variable(y, other)), given),
            n.Expectation(n.Mul((outcome, second)), given, do),
            n.Covariance(outcome, second, given, do),
            n.Probability((n.Relation(outcome, ">", n.Constant(0)),), given, do),
            n.Probability((n.Logic("or", (event(rng, y), low)),), given, do),
            n.Expectation(outcome, (low,), do),
            n.Expectation(n.Expectation(n.Variable(y, do), (second,))),
        ]
    )


KINDS = [effect, on_the_treated, many_worlds, nested, policy, average]


def experiments(rng, names):
    """Some known distributions, of which a few leave a variable out or condition on one."""
    known = []
    for _ in range(rng.randint(1, 3)):
        do = rng.sample(names, rng.choice((0, 1, 1, 2)))
        seen = [
            takes(v, n.Symbol(v.lower(), v)) for v in names if v not in do and rng.random() < 0.9
        ]
        split = int(rng.random() < 0.15)
        if seen[split:]:
            world = tuple((v, n.Symbol(v.lower(), v)) for v in do)
            known.append(n.Probability(tuple(seen[split:]), tuple(seen[:split]), world))
    return known


def assert_equal(rng, model, query, terms, tries=3):
    """Wherever the query is defined, each term has its value. Returns how often that was."""
    symbols = list(dict.fromkeys(s for term in (query, *terms) for s in free_symbols(term)))
    rows = list(itertools.islice(model.assignments(symbols), 3000))
    checked = 0
    for values in rng.sample(rows, min(tries, len(rows))):
        try:
            truth = model.value(query, values)
        except ZeroDivisionError:
            continue
        for term in terms:
            assert model.value(term, values) == truth, (term, values)
        checked += 1
    return checked


def identified(rng, kind, sizes=(3, 4, 5), known=False, binary=False, wanted=lambda found: True):
    """A diagram, its domains, a query on it and the query's solution."""
    while True:
        diagram = oracle.random_diagram(rng, rng.choice(sizes), 0.55, rng.choice((0.2, 0.4)))
        query = kind(rng, diagram.variables)
        values = dict.fromkeys(diagram.variables, (0, 1)) if binary else None
        graph = Graph(str(diagram), values=values)
        distributions = experiments(rng, diagram.variables) if known else []
        theory = Theory(graph, known=distributions)
        with suppress(Obstructed, InputError):
            if len(diagram.bidirected) <= 5 and wanted(found := solve(query, theory)):
                assert found.is_supplied_by(chained(theory.studies))
                return diagram, values, query, found


def size_of(term):
    return sum(isinstance(part, n.Average) for part in subterms(term))
