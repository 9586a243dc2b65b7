"""`derive`: a closed form from equations, or an identification formula from a diagram."""

from typing import TYPE_CHECKING, Any, Literal

from symcausal.errors import InputError, Undecided
from symcausal.graphs.graph import Graph
from symcausal.results.derivation import Derivation
from symcausal.rules.step import Answer
from symcausal.terms.nodes import Term
from symcausal.terms.vocabulary import Names
from symcausal.terms.worlds import intervened
from symcausal.verbs.arguments import Setting, as_model, read_question, read_setting

if TYPE_CHECKING:
    from symcausal.models.scm import SCM

RISK_RATIO = "excess risk ratio"
FORMS = ("weighting", "iterated", RISK_RATIO)
NOTATIONS = ("do", "counterfactual")


def derive(
    query: str,
    model: "Graph | SCM | str",
    *,
    assume: Names | None = (),
    known: Names | None = (),
    treatment: Names | None = None,
    adjust: Names | None = None,
    form: Literal["weighting", "iterated", "excess risk ratio"] | None = None,
    notation: Literal["do", "counterfactual"] | None = None,
) -> Derivation:
    """A formula for `query`, with its steps.

    `known` lists the distributions at hand, by default the joint of the observed variables.
    `assume` lists statements such as `Y_{X=1} >= Y_{X=0}`, or `linear`. `treatment` names the
    variable that `Y(1)` leaves unnamed. On a diagram, `adjust` names the adjustment set to use,
    `form` picks another way to write the formula, and `notation` that of the steps.

    Raises `NotIdentifiable` where it is proved that no formula exists, and else `Undecided`.
    """
    for name, choice, choices in ("form", form, FORMS), ("notation", notation, NOTATIONS):
        if choice is not None and choice not in choices:
            raise InputError(f"`{name}` must be {' or '.join(map(repr, choices))}, not {choice!r}")
    model = as_model(model)
    try:
        setting = read_setting(model, assume=assume, known=known, treatment=treatment)
        reading = read_question(query, model, setting)
    except InputError:
        if isinstance(model, Graph) or not model.drawn:
            raise
        model = model.with_variables(model.drawn)  # the query may set one of them
        setting = read_setting(model, assume=assume, known=known, treatment=treatment)
        reading = read_question(query, model, setting)
    options = {"adjust": adjust, "form": form, "notation": notation}
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(model, Graph):
        answer = _on_diagram(reading.term, model, setting, options)
    else:
        answer = _on_equations(reading.term, model, setting, options)
    notes = (*reading.notes, *setting.notes)
    graph = model if isinstance(model, Graph) else None

    def unused() -> list[str]:
        if not (setting.assume or setting.known or setting.linear):
            return []
        from symcausal.results.unused import unused_assumptions, unused_distributions

        found: list[str] = [*unused_assumptions(setting.assume, answer.used())]
        if setting.linear and ("the equations are linear",) not in answer.conditions():
            found.append("the assumption `linear` was not used")
        if setting.known:
            drawn = model if isinstance(model, Graph) else model.graph
            found += unused_distributions(setting.known, [answer.result()], drawn)
        return found

    return Derivation(
        reading.term,
        answer,
        model.vocabulary,
        notes,
        known=setting.known,
        graph=graph,
        unused=unused,
    )


def _on_diagram(query: Term, graph: Graph, setting: Setting, options: dict[str, Any]) -> Answer:
    given: dict[str, Any] = {"known": setting.known, "assume": setting.assume}
    if setting.linear:
        from symcausal.identify.linear.search import identify_linear

        _refuse(list(options), "a linear diagram")
        return identify_linear(query, graph, **given)
    if options.get("form") != RISK_RATIO:
        from symcausal.identify.search import identify

        try:
            answer = identify(query, graph, **given, **options)
        except Undecided:
            if not graph.values:
                raise
        else:
            if not (setting.assume and graph.values):
                return answer
            from symcausal.bounds.search import with_demands

            return with_demands(answer, query, graph, setting.known, setting.assume)
    from symcausal.bounds.point import settle

    _refuse([name for name in options if name == "adjust"], "a probability of causation")
    return settle(query, graph, **given, form=options.get("form"))


def _on_equations(query: Term, model: "SCM", setting: Setting, options: dict[str, Any]) -> Answer:
    from symcausal.models.queries.inference import answer

    form = options.pop("form") if options.get("form") == RISK_RATIO else None
    _refuse(list(options), "equations; use the model's `graph`")
    failure = None
    if form is None and not setting.known:
        try:
            found = answer(query, model, setting.assume)
            return found._replace(
                used=lambda: [p for each in found.conditions() for p in each if isinstance(p, Term)]
            )
        except Undecided as error:
            # With no intervention in it, a query would be its own formula.
            if all(model.noise.values()) or not intervened(query):
                raise
            failure = error
    from symcausal.bounds.mechanism import settle_mechanism

    try:
        return settle_mechanism(query, model, known=setting.known, assume=setting.assume, form=form)
    except Undecided as error:
        raise failure or error from None


def _refuse(options: list[str], what: str) -> None:
    if options:
        raise InputError(f"`{options[0]}` does not apply to {what}")
