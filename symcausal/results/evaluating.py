"""Put a user's tables into a derived formula or into bounds."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from symcausal.data.evaluation import Evaluator
from symcausal.data.table import as_tables
from symcausal.errors import InputError
from symcausal.graphs.graph import Graph
from symcausal.prove.answers import Answer
from symcausal.results.numbers import Grid, number_or_grid, public
from symcausal.terms.nodes import Probability, Term
from symcausal.terms.vocabulary import Vocabulary

if TYPE_CHECKING:
    from symcausal.bounds.search import Solution
    from symcausal.models.scm import SCM


def formula_value(
    query: Term,
    answer: Answer,
    vocabulary: Vocabulary,
    known: Sequence[Probability],
    graph: Graph | None,
    tables: Sequence[Any],
    values: Mapping[Any, object] | None,
) -> Any:
    data = _evaluator(vocabulary, tables)
    data.require(answer.constraints())
    data.admit(answer.demands(), values)
    return number_or_grid(data.cells(answer.result(), values, answer.arbitrary()))


def bounds_value(
    solution: "Solution",
    vocabulary: Vocabulary,
    tables: Sequence[Any],
    values: Mapping[Any, object] | None,
) -> Any:
    data = _checked(solution, vocabulary, tables)
    given = data.given(solution.query, values)
    free = [symbol for symbol in solution.free if symbol not in given]
    for symbol in free:
        if symbol.of is None:
            raise InputError(f"`{symbol.name}` needs a value; give it in `values`")
    cells = {}
    for cell in product(*(data.domain(symbol.of or "") for symbol in free)):
        ends = solution.numbers(data, given | dict(zip(free, cell, strict=True)))
        cells[cell] = tuple(public(end) for end in ends)
    return Grid([symbol.name for symbol in free], cells) if free else cells[()]


def attaining_model(
    solution: "Solution",
    vocabulary: Vocabulary,
    end: int,
    tables: Sequence[Any],
    values: Mapping[Any, object] | None,
) -> "SCM":
    data = _checked(solution, vocabulary, tables)
    given = data.given(solution.query, values)
    for symbol in solution.free:
        if symbol not in given:
            raise InputError(f"`{symbol.name}` needs a value; give it in `values`")
    return solution.attaining(end, data, given)


def _checked(solution: "Solution", vocabulary: Vocabulary, tables: Sequence[Any]) -> Evaluator:
    data = _evaluator(vocabulary, tables)
    if solution.ends:
        data.require(solution.constraints)
    return data


def _evaluator(vocabulary: Vocabulary, tables: Sequence[Any]) -> Evaluator:
    observed = [name for name in vocabulary.variables if name not in vocabulary.hidden]
    return Evaluator(as_tables(tables), observed, vocabulary.values)
