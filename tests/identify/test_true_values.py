"""Every formula and every step has the true value, in random models of confounded diagrams."""

import itertools
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings

from symcausal.elaborate.reading import read_query
from symcausal.errors import InputError
from symcausal.graphs.counterfactuals import are_separated
from symcausal.graphs.graph import Graph
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.formulas import writing
from symcausal.identify.search import solve
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import takes
from symcausal.terms.binding import free_symbols, without_shadows
from symcausal.terms.walks import definitions_in, subterms
from symcausal.theory.theory import Theory
from tests import oracle
from tests.identify import queries
from tests.identify.queries import identified, size_of


def model_of(rng, diagram, values=None):
    return oracle.random_model(rng, diagram, values, spare=int(len(diagram.variables) < 5))


def lines_of(solution):
    steps = solution.steps()
    lines = [solution.query, *(step.right for step in steps)]
    assert [step.left for step in steps] == lines[:-1]
    assert lines[-1] == solution.result()
    return lines


@pytest.mark.parametrize("kind", queries.KINDS)
@settings(max_examples=25)
@given(oracle.rngs())
def test_every_line_has_the_true_value(kind, rng):
    options = {"known": rng.random() < 0.3, "binary": rng.random() < 0.2}
    diagram, values, query, solution = identified(rng, kind, **options)
    solution.notation = rng.choice(("do", "counterfactual"))
    queries.assert_equal(rng, model_of(rng, diagram, values), query, lines_of(solution))
    assert without_shadows(solution.result()) == solution.result()


@pytest.mark.parametrize("kind", [queries.effect, queries.on_the_treated, queries.nested])
@settings(max_examples=6)
@given(oracle.rngs())
def test_long_formulas_are_true_and_the_kernel_follows_each_step(kind, rng):
    diagram, values, query, solution = identified(
        rng, kind, (5, 6), binary=True, wanted=lambda found: size_of(found.result()) >= 4
    )
    queries.assert_equal(rng, model_of(rng, diagram, values), query, lines_of(solution), tries=1)
    assert solution.theorem().statement == n.Relation(query, "=", solution.result())


@settings(max_examples=10)
@given(oracle.rngs())
def test_named_parts_keep_the_value(rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "MAX_WRITTEN_OUT", 1)
        patch.setattr(writing, "MAX_LEVELS", 1)
        diagram, _, query, solution = identified(
            rng, queries.effect, (4, 5), wanted=lambda found: definitions_in(found.result())
        )
    queries.assert_equal(rng, model_of(rng, diagram), query, lines_of(solution))


@pytest.mark.parametrize("form", ["weighting", "iterated"])
@settings(max_examples=40)
@given(oracle.rngs())
def test_other_forms_have_the_true_value(form, rng):
    def has_the_form(found):
        summed = any(isinstance(part, n.Sum) for part in subterms(found.sums))
        found.form = form
        return summed and found.result()

    kind = rng.choice([queries.effect, queries.on_the_treated, queries.nested, queries.average])
    diagram, _, query, solution = identified(rng, kind, wanted=has_the_form)
    queries.assert_equal(rng, model_of(rng, diagram), query, [solution.result()])


@settings(max_examples=60)
@given(oracle.rngs())
def test_a_named_set_is_used_or_refused(rng):
    while True:
        diagram = oracle.random_diagram(rng, 4, 0.5, 0.15)
        kind = rng.choice([queries.effect, queries.on_the_treated, queries.policy])
        query = kind(rng, diagram.variables)
        with suppress(InputError, Obstructed):
            solution = solve(
                query, Theory(Graph(str(diagram))), adjust=rng.sample(diagram.variables, 1)
            )
            break
    queries.assert_equal(rng, model_of(rng, diagram), query, lines_of(solution))


@given(oracle.diagrams(4, 4, arrows=0.6, arcs=0.4), oracle.rngs())
def test_natural_effects_that_cancel_have_their_true_values(diagram, rng):
    x, *mediators, y = diagram.variables
    roles = f"({x}, {y}, {{{', '.join(rng.sample(mediators, rng.randint(1, 2)))}}})"
    graph, model = Graph(str(diagram)), model_of(rng, diagram)
    for text in "NDE" + roles, "NIE" + roles, f"TE({x}, {y}) - NIE" + roles:
        query = read_query(text, graph.vocabulary).term
        with suppress(Obstructed):
            queries.assert_equal(rng, model, query, [solve(query, Theory(graph)).result()])


@settings(max_examples=30)
@given(oracle.rngs())
def test_a_true_assumption_gives_a_true_formula(rng):
    """The model's own diagram implies the assumptions; the search sees a more confounded one."""
    while True:
        diagram = oracle.random_diagram(rng, 4, 0.6, 0.15)
        own, names = Graph(str(diagram)), diagram.variables
        vague = Graph.from_edges(
            diagram.directed, itertools.combinations(names, 2), variables=names
        )
        kind = rng.choice([queries.effect, queries.on_the_treated, queries.nested])
        query = kind(rng, names)
        assume = [each for each in independences(rng, names) if is_implied(own, each)]
        with suppress(Obstructed, InputError):
            solution = solve(query, Theory(vague, assume))
            if any(step.rule == "assumption" for step in solution.steps()):
                break
    queries.assert_equal(rng, model_of(rng, diagram), query, lines_of(solution))


def independences(rng, names):
    for x, y in itertools.combinations(names, 2):
        others = [name for name in names if name not in (x, y)]
        given = tuple(map(n.Variable, rng.sample(others, rng.randint(0, 2))))
        outcome = n.Variable(y, ((x, n.Symbol(x.lower(), x)),))
        yield n.Independent((outcome,), (n.Variable(x),), given)
    for x, m, y in itertools.combinations(names, 3):
        given = tuple(n.Variable(name) for name in names if name < x)
        one, other = ((x, n.Symbol(x.lower() + mark, x)) for mark in ("", "'"))
        outcome = n.Variable(y, (one, (m, n.Symbol(m.lower(), m))))
        yield n.Independent((outcome,), (n.Variable(x),), given)
        yield n.Independent((outcome,), (n.Variable(m),), (n.Variable(x), *given))
        yield n.Independent((outcome,), (n.Variable(m, (other,)),), given)


def is_implied(graph, statement):
    sides = statement.left, statement.right, statement.given
    return are_separated(graph.structure, *sides)


@settings(max_examples=150)
@given(oracle.rngs())
def test_the_listed_conditions_are_enough_where_some_strata_are_empty(rng):
    kind = rng.choice([queries.effect, queries.on_the_treated, queries.nested])
    diagram, values, query, solution = identified(
        rng, kind, (3, 4), binary=True, wanted=lambda found: size_of(found.result()) > 1
    )
    full = oracle.random_model(rng, diagram, values)
    tables = {
        name: {row: value if rng.random() < 0.6 else 0 for row, value in table.items()}
        for name, table in full.tables.items()
    }
    model = oracle.Model(full.domains, full.noise, full.inputs, tables)
    free = dict.fromkeys((*free_symbols(query), *free_symbols(solution.result())))
    for at in model.assignments(list(free)):
        conditions = [first for first, *_ in solution.conditions() if isinstance(first, n.Relation)]
        if all(is_met(model, condition, at) for condition in conditions):
            assert model.value(solution.result(), at) == model.value(query, at)


def is_met(model, condition, at):
    ranging = [symbol for symbol in free_symbols(condition) if symbol.name not in at]
    try:
        return all(model.value(condition, at | more) for more in model.assignments(ranging))
    except ZeroDivisionError:
        return False


def test_a_twice_nested_napkin():
    diagram = oracle.Diagram(
        list("ABCDXY"), list(itertools.pairwise("ABCDXY")), ["CX", "CY", "AY", "AD"]
    )
    query = n.Probability((takes("Y", n.Constant(1)),), (), (("X", n.Constant(0)),))
    solution = solve(query, Theory(Graph(str(diagram))))
    rng = random.Random(0)
    assert queries.assert_equal(rng, model_of(rng, diagram), query, lines_of(solution)) == 3
    assert {symbol.name for symbol in solution.arbitrary()} == {"b", "d"}
