"""A long run of random queries through `sc.derive`, each answer checked by the oracle.

python -m tests.identify.sweep [CASES [FIRST_SEED]]
"""

import math
import random
import sys
from collections import Counter

import symcausal as sc
from symcausal.elaborate.reading import read_query
from symcausal.errors import InputError, Undecided
from symcausal.printing.text import to_text
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Constant
from tests import oracle
from tests.identify import queries
from tests.identify.witnesses import assert_holds

MAX_ARCS = 6
"""Each arc doubles the units that the oracle lists."""
MAX_UNITS = 3_000_000


def case(rng, kind):
    """Two or more arcs among three to six variables. One case in six declares its domains."""
    while True:
        diagram = oracle.random_diagram(rng, rng.choice((3, 4, 4, 5, 5, 6)), 0.55, 0.35)
        if 2 <= len(diagram.bidirected) <= MAX_ARCS:
            break
    names, declared = diagram.variables, rng.random() < 1 / 6 and len(diagram.variables) < 5
    values = {v: range(rng.choice((2, 2, 3))) for v in names} if declared else None
    known = queries.experiments(rng, names) if rng.random() < 0.3 else []
    return diagram, values, kind(rng, names), known


def outcome(rng, diagram, values, query, known):
    graph = sc.Graph(str(diagram), values=values)
    model = oracle.random_model(rng, diagram, values, spare=int(len(diagram.variables) < 5))
    # With two declared values, `x` and `x'` are read as those values.
    query = read_query(to_text(query), graph.vocabulary).term
    try:
        formula = sc.derive(to_text(query), graph, known=[*map(to_text, known)])._result
    except sc.NotIdentifiable as refusal:
        if max(map(units_of, refusal.witness)) > MAX_UNITS:
            return "refused, with a witness too large to list"
        studies = [
            ([*dict(each.do)], *([e.left.name for e in s] for s in (each.events, each.given)))
            for each in known
        ]
        first, _ = assert_holds(refusal.witness, graph, studies or [((), None)])
        assert is_an_instance(refusal.witness.query, query, first)
        return "refused with a witness"
    except Undecided:
        return "undecided"
    except InputError:
        assert not queries.assert_equal(rng, model, query, [], tries=3000)
        return "impossible evidence"
    checked = queries.assert_equal(rng, model, query, [formula], tries=4)
    return "identified" if checked else "identified, but undefined at the values tried"


def units_of(scm):
    return math.prod(len(law.masses()) for law in scm.noise.values())


def is_an_instance(concrete, query, model):
    symbols = free_symbols(query)
    return any(
        model.value(substitute(query, {s: Constant(at[s.name]) for s in symbols}))
        == model.value(concrete)
        for at in model.assignments(symbols)
        if is_defined(model, query, at)
    )


def is_defined(model, query, at):
    try:
        model.value(query, at)
    except ZeroDivisionError:
        return False
    return True


def main(cases=10_000, first=0):
    counts = Counter()
    for seed in range(first, first + cases):
        rng, kind = random.Random(seed), queries.KINDS[seed % len(queries.KINDS)]
        diagram, values, query, known = drawn = case(rng, kind)
        try:
            found = remark = outcome(rng, *drawn)
        except Exception as fault:
            found, remark = "fault", f"fault {fault!r:.200}"
        counts[found] += 1
        if found in ("fault", "undecided"):
            said = to_text(query), diagram, values, [*map(to_text, known)]
            print(seed, remark, *said, sep="\t", flush=True)
        if counts.total() % 500 == 0 or counts.total() == cases:
            print(counts.total(), dict(counts), flush=True)
    return counts["fault"]


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
