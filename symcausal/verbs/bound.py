"""`bound`: the interval that a query lies in, where it has no formula."""

from typing import TYPE_CHECKING

from symcausal.bounds import search
from symcausal.errors import InputError
from symcausal.graphs.graph import Graph
from symcausal.notation.printing.text import to_text
from symcausal.results.bounds import Bounds
from symcausal.results.unused import unused_assumptions, unused_distributions
from symcausal.terms.vocabulary import Names
from symcausal.verbs.arguments import as_model, read_question, read_setting

if TYPE_CHECKING:
    from symcausal.models.scm import SCM


def bound(
    query: str,
    model: "Graph | SCM | str",
    *,
    assume: Names | None = (),
    known: Names | None = (),
    treatment: Names | None = None,
    numeric: bool = False,
) -> Bounds:
    """Bounds on `query`, a weighted sum of counterfactual probabilities or expectations.

    Its variables need declared values. `assume`, `known` and `treatment` are as in `derive`. With
    `numeric`, no formulas are sought, and `evaluate` solves the program for the data; that reaches
    much larger programs.
    """
    model = as_model(model)
    setting = read_setting(model, assume=assume, known=known, treatment=treatment)
    if setting.linear:
        raise InputError("bounds are for variables with finitely many values, so not for `linear`")
    reading = read_question(query, model, setting)
    notes, assumed = [*reading.notes, *setting.notes], setting.assume
    if isinstance(model, Graph):
        graph = model
    else:
        from symcausal.bounds.mechanism import diagram_of, monotonicities

        graph, conditions = diagram_of(reading.term, model)
        notes += map(to_text, conditions)
        assumed = (*assumed, *monotonicities(reading.term, model, graph))
        notes.append("of the equations, only their diagram and any monotonicity were used")
    solution = search.bound(
        reading.term, graph, known=setting.known, assume=assumed, numeric=numeric
    )
    if graph is not model:
        solution.sharp = solution.is_point
    unused = unused_assumptions(setting.assume, solution.used()) if setting.assume else []
    if setting.known:
        unused += unused_distributions(setting.known, solution.ingredients(), graph)
    return Bounds(solution, model.vocabulary, notes, unused)
