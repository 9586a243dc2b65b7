"""Random steps, right and wrong, and the oracle's check of a verdict on one."""

import itertools
import math
import re
from fractions import Fraction

from symcausal.graphs.graph import Graph
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import ONE, ZERO, subtract, takes
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.walks import map_children, subterms
from symcausal.terms.worlds import counterfactual_form, own_values
from tests import oracle


def value(rng, name):
    symbols = [n.Symbol(name.lower(), name), n.Symbol(name.lower() + "'", name)]
    return rng.choice([*symbols, symbols[0], n.Constant(0), n.Constant(1)])


def world(rng, names, sizes=(0, 1, 1, 2)):
    return tuple((v, value(rng, v)) for v in rng.sample(names, min(rng.choice(sizes), len(names))))


def event(rng, names, sizes=(0, 0, 0, 1)):
    name = rng.choice(names)
    comparison = rng.choice(["="] * 8 + ["!=", "<="])
    return n.Relation(n.Variable(name, world(rng, names, sizes)), comparison, value(rng, name))


def average(rng, names):
    given = tuple(event(rng, names) for _ in range(rng.choice((0, 1, 1, 2))))
    outcome = n.Variable(names[-1], world(rng, names[:-1], (0, 1, 1)))
    match rng.randrange(6):
        case 0 | 1:
            head = takes(names[-1], value(rng, names[-1]))
            return n.Probability((head,), given, world(rng, names[:-1], (1, 1, 2)))
        case 2:
            events = tuple(event(rng, names, (0, 1, 1)) for _ in range(rng.randint(1, 2)))
            return n.Probability(events, given)
        case 3:
            inner = n.Variable(names[1], world(rng, names[:1], (1,)))
            return n.Expectation(n.Variable(names[-1], ((names[1], inner),)), given)
        case 4 if rng.random() < 0.3:
            return n.Covariance(outcome, n.Variable(rng.choice(names)), given)
    return n.Expectation(outcome, given)


def moved(rng, mean, names):
    """What a rule would make of an average, whether or not the rule's condition holds."""

    def again(given=mean.given, do=mean.do):
        return mean.replace(given=given, do=do)

    name = rng.choice(names)
    index = n.Symbol(name.lower() + rng.choice(("", "'", "''")), name)
    stratum, treated = takes(name, index), takes(name, value(rng, name))
    forced = [p for v in subterms(mean) if isinstance(v, n.Variable | n.Average) for p in v.do]
    forced = [takes(*pair) for pair in forced if not isinstance(pair[1], n.Variable)]
    weight = n.Probability((stratum,), rng.choice((mean.given, mean.given, ())), mean.do)
    moves = [
        again(do=mean.do[1:]),
        again(given=mean.given[1:]),
        again(given=(*mean.given, *forced[:1])),
        again(given=(*mean.given, treated)),
        again(given=(*mean.given, *forced[:1]), do=mean.do[1:]),
        counterfactual_form(mean),
        _unforced(mean),
        _unforced(again(given=(*mean.given, *forced[:1]))),
        n.Sum((index,), n.Mul((again(given=(*mean.given, stratum)), weight))),
        n.Sum((index,), n.Mul((again(given=(*mean.given, stratum)), weight))),
        substitute(mean, {index: value(rng, name)}),
    ]
    if not mean.do and not own_values(mean):
        moves.append(n.Expectation(again(given=(*mean.given, n.Variable(name))), mean.given))
        halves = [takes(name, level) for level in (ZERO, ONE)]
        parts = [(again((*mean.given, h)), n.Probability((h,), mean.given)) for h in halves]
        moves.append(n.Add(tuple(map(n.Mul, parts))))
    if isinstance(mean, n.Expectation) and not mean.do and mean.given:
        inside, chance = n.Indicator(mean.given[-1:]), n.Probability(mean.given[-1:])
        if not own_values(mean):
            by_stratum = n.Probability(mean.given[-1:], (n.Variable(name),))
            weighted = n.Ratio(n.Mul((inside, mean.body)), rng.choice((chance, by_stratum)))
            moves.append(n.Expectation(weighted, mean.given[:-1]))
    if isinstance(mean, n.Probability) and mean.given:
        joint = n.Probability(mean.events + mean.given, (), mean.do)
        moves.append(n.Ratio(joint, n.Probability(mean.given, (), mean.do)))
    return rng.choice([move for move in moves if move != mean])


def _unforced(term):
    term = map_children(term, _unforced)
    return n.Variable(term.name, term.do[1:]) if isinstance(term, n.Variable) else term


def mutated(rng, term, names):
    """The term, with one average that holds no other one moved."""
    means = [p for p in subterms(term) if isinstance(p, n.Average)]
    old = rng.choice([m for m in means if not any(o in list(subterms(m))[1:] for o in means)])
    new = moved(rng, old, names)

    def replaced(part):
        return new if part == old else map_children(part, replaced)

    return replaced(term)


def equation(rng, names):
    left = right = average(rng, names)
    for _ in range(rng.choice((1, 1, 2, 2, 3))):
        right = mutated(rng, right, names)
    return n.Relation(left, "=", right)


def inequality(rng, names):
    events = [event(rng, names, (0, 1, 1)) for _ in range(3)]
    given = tuple(event(rng, names) for _ in range(rng.choice((0, 0, 1))))

    def chance():
        mean = n.Probability(tuple(rng.sample(events, rng.randint(1, 2))), given)
        return mutated(rng, mean, names) if rng.random() < 0.2 else mean

    def side(depth):
        if not depth:
            return chance()
        one, other = side(depth - 1), side(rng.randrange(depth))
        shapes = [subtract(n.Add((one, other)), ONE), subtract(one, other), n.Mul((one, other))]
        return rng.choice([*shapes, *(n.Call(f, (one, other)) for f in ("min", "max"))])

    relation = rng.choice(("<=", ">=", "<=", ">=", "<", "="))
    return n.Relation(side(rng.randint(0, 1)), relation, side(rng.randint(0, 2)))


def independence(rng, names):
    left, right, *given = (
        n.Variable(v, world(rng, [w for w in names if w != v], (0, 0, 1)))
        for v in rng.sample(names, rng.randint(2, len(names)))
    )
    split = rng.choice((0, 0, 1))
    return n.Independent((left, *given[:split]), (right,), tuple(given[split:]))


def of_units(rng, names):
    one, other = (n.Variable(names[-1], world(rng, names[:-1])) for _ in range(2))
    claim = n.Relation(one, rng.choice(("=", "=", "<=")), other)
    premise = rng.choice([takes(*pair) for pair in one.do + other.do] or [event(rng, names)])
    return n.Logic("implies", (premise, claim)) if rng.random() < 0.6 else claim


KINDS = [equation, inequality, independence, of_units]


def assumption(rng, names):
    cause, effect = sorted(rng.sample(names, 2))
    effect = names[-1] if rng.random() < 0.6 else effect
    others = [v for v in names if v not in (cause, effect)]
    given = tuple(n.Variable(v) for v in others[: rng.randint(0, 1)])
    symbol = n.Symbol(cause.lower(), cause)
    each, low, high = (n.Variable(effect, ((cause, v),)) for v in (symbol, ZERO, ONE))
    rest = tuple((v, n.Symbol(v.lower(), v)) for v in others[: rng.randint(0, 1)])
    arms = [n.Expectation(each, (takes(cause, v),)) for v in (ONE, ZERO)]
    return rng.choice(
        [
            n.Independent((each,), (n.Variable(cause),), given),
            n.Independent((each,), (n.Variable(cause),), given),
            n.Independent((low, high), (n.Variable(cause),), given),
            n.Independent((n.Variable(effect),), (n.Variable(cause),), given),
            n.Relation(high, ">=", low),
            n.Relation(high, ">=", low),
            n.Relation(high, "=", low),
            n.Relation(n.Variable(effect, (*rest, (cause, symbol))), "=", n.Variable(effect, rest)),
            n.Relation(arms[0], rng.choice(("=", ">=")), arms[1]),
        ]
    )


def setting(rng, assumes):
    diagram = oracle.random_diagram(rng, rng.choice((2, 3, 3, 3, 4)), 0.65, 0.25)
    sizes = rng.choice([(0,), (2,), (0, 2, 2, 3)])
    values = {v: tuple(range(size)) for v in diagram.variables if (size := rng.choice(sizes))}
    assume = [assumption(rng, diagram.variables) for _ in range(assumes * rng.choice((1, 1, 2)))]
    return diagram, Graph(str(diagram), values=values), assume


def truths(model, statement, parameters=None):
    """At each value of the symbols: whether the statement holds, or None where it is undefined."""
    symbols = [symbol for symbol in free_symbols(statement) if symbol.of]
    for values in itertools.islice(model.assignments(symbols), 200):
        try:
            yield bool(model.holds(statement, (parameters or {}) | values))
        except ZeroDivisionError:
            yield None


def models_of(rng, diagram, values, assume, count):
    """Models that keep to the assumptions, by lacking edges or by responses put in order."""
    for _ in range(12 * count):
        kept = rng.choice((0.5, 0.7, 0.9)) if assume else 1
        edges = ([edge for edge in each if rng.random() < kept] for each in diagram[1:])
        model = oracle.random_model(rng, oracle.Diagram(diagram.variables, *edges), values)
        if assume and rng.random() < 0.6:
            _put_in_order(model)
        if all(all(truths(model, statement)) for statement in assume):
            yield model
            if not (count := count - 1):
                return


def _put_in_order(model):
    for name, table in model.tables.items():
        domain, levels = model.domains[name], len(model.noise[name,])
        for row in table:
            is_past_threshold = sum(row[:-1]) > 0 and row[-1] == levels - 1
            table[row] = domain[-1] if is_past_threshold else domain[row[-1] % len(domain)]


def as_oracle_model(scm):
    """Read the printed equations as Python, with no help from the package."""
    scope = {
        "Bernoulli": lambda p: {0: 1 - p, 1: p},
        "Categorical": lambda *p: p[0] if isinstance(p[0], dict) else dict(enumerate(p)),
        "Fraction": Fraction,
        "xor": lambda *bits: sum(bits) % 2,
        "mod": lambda number, base: number % base,
    }
    noise, levels, sources = {}, {}, {}
    for line in str(scm).splitlines():
        line = re.sub(r"(\d+/\d+|\d*\.\d+)", r'Fraction("\1")', line)
        if found := re.fullmatch(r"(\w+) ~ (.*)", line):
            masses = eval(found[2], scope)
            unit = math.lcm(*(Fraction(mass).denominator for mass in masses.values()))
            noise[found[1]], levels[found[1]] = [int(p * unit) for p in masses.values()], [*masses]
        elif found := re.fullmatch(r"(\w+) = (.*)", line):
            sources[found[1]] = compile(found[2], "equation", "eval")
    domains, inputs, tables = {v: scm.values[v] for v in sources}, {}, {}
    for name, code in sources.items():
        inputs[name] = [each for each in code.co_names if each in noise or each in sources]
        ranges = [range(len(noise[v])) if v in noise else domains[v] for v in inputs[name]]
        tables[name] = {}
        for row in itertools.product(*ranges):
            own = {v: levels[v][r] if v in noise else r for v, r in zip(inputs[name], row)}  # noqa: B905
            found = eval(code, scope, own)
            tables[name][row] = int(found) if isinstance(found, bool) else found
    return oracle.Model(domains, noise, inputs, tables)


def assert_refutes(verdict, graph):
    """The counterexample fits diagram, domains and assumptions, and gives the numbers stated."""
    example = verdict.counterexample
    model = as_oracle_model(example.model)
    values = {symbol.name: value for symbol, value in example.values.items()}
    parameters = {s.name: value for s, value in example.values.items() if not s.of}
    arcs = {frozenset(arc) for arc in graph.full.bidirected()}
    for name, inputs in model.inputs.items():
        assert all(v in model.noise or (v, name) in graph.full.directed() for v in inputs)
        assert set(model.tables[name].values()) <= set(model.domains[name])
        assert set(model.domains[name]) == set(graph.values.get(name, model.domains[name]))
    for noise in model.noise:
        users = frozenset(name for name, inputs in model.inputs.items() if noise in inputs)
        assert all(set(pair) in arcs for pair in itertools.combinations(users, 2))
    for statement in verdict.assumptions:
        assert all(truths(model, statement, parameters)), statement
    assert not model.holds(verdict.statement, values)
    assert example.sides
    for term, number in example.sides:
        assert model.value(term, values) == number.value


def assert_sound(rng, verdict, diagram, graph, count=3):
    if verdict.verdict == "refuted":
        assert_refutes(verdict, graph)
    if verdict.verdict == "proved":
        for model in models_of(rng, diagram, graph.values, verdict.assumptions, count):
            assert False not in truths(model, verdict.statement)


def dressed(rng, names):
    """An equation with both sides in one context, so that a proof must go through that too."""
    left, _, right = equation(rng, names).fields()
    other = rng.choice([average(rng, names), n.Probability((event(rng, names),)), n.Symbol("t")])
    other = rng.choice([other, other, subtract(ONE, other), subtract(other, left)])
    context = rng.choice(
        [
            lambda side: n.Ratio(other, side),
            lambda side: n.Ratio(side, subtract(ONE, side)),
            lambda side: n.Mul((n.Ratio(side, other), other)),
            lambda side: n.Call(rng.choice(("max", "min")), (side, other)),
            lambda side: n.Call("abs", (subtract(side, other),)),
            lambda side: n.Indicator((n.Relation(side, rng.choice(("=", ">", "<=")), other),)),
            lambda side: n.Add((side, n.Ratio(n.Mul((other, other)), rng.choice((left, ONE))))),
            lambda side: n.Cases(((side, n.Relation(other, ">", ZERO)),), left),
        ]
    )
    return n.Relation(context(left), rng.choice(("=", "=", "<=", ">=")), context(right))
