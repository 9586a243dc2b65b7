"""The verdict on a statement about a model that is given by equations."""

from collections.abc import Sequence

from symcausal.errors import InputError
from symcausal.models.queries import decision
from symcausal.models.scm import SCM
from symcausal.results.verdicts import Counterexample, Ground, Verdict
from symcausal.rules.premises import product_form
from symcausal.terms.arithmetic import ONE, ZERO
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import (
    Constant,
    Covariance,
    Independent,
    Indicator,
    Logic,
    Relation,
    Symbol,
    Term,
    Variable,
)


def by_closed_forms(statement: Term, model: SCM, assume: Sequence[Term]) -> Verdict:
    values = _parameter_values(assume, model)
    claim, is_equivalent = _as_relation(statement, model)
    found = decision.decide(
        _with(claim, values), model.subs(**{s.name: v.value for s, v in values.items()})
    )
    if found.holds is False and _keeps_to(assume, model, found, values):
        return _refuted(
            statement,
            claim,
            model,
            found._replace(values={**found.values, **{s.name: v.value for s, v in values.items()}}),
        )
    if found.holds and is_equivalent:
        reason = found.reason
        for place, condition in enumerate(found.conditions):
            reason += (", and " if place else ", provided that ", *condition)
        stated = [Ground("assumption", (Relation(s, "=", v),)) for s, v in values.items()]
        return Verdict(statement, "proved", (Ground("equations", reason), *stated))
    if found.holds is False:
        return Verdict(
            statement, "unproved", why=("it fails only at values that may break an assumption",)
        )
    return Verdict(
        statement,
        "unproved",
        why=found.reason if is_equivalent else ("a covariance of 0 is not yet independence",),
    )


def _parameter_values(assume: Sequence[Term], model: SCM) -> dict[Symbol, Constant]:
    return {
        each.left: each.right
        for each in assume
        if isinstance(each, Relation) and each.comparison == "="
        if isinstance(each.left, Symbol) and each.left.name in model.parameters
        if isinstance(each.right, Constant)
    }


def _with(claim: Relation, values: dict[Symbol, Constant]) -> Relation:
    return Relation(
        substitute(claim.left, values), claim.comparison, substitute(claim.right, values)
    )


def _as_relation(statement: Term, model: SCM) -> tuple[Relation, bool]:
    """A relation that follows from the statement, and whether it says as much."""
    if isinstance(statement, Relation):
        return statement, True
    if not isinstance(statement, Independent):
        return Relation(Indicator((statement,)), "=", ONE), True
    if all(law and law.finite for law in model.noise.values()):
        return product_form(statement, model.vocabulary), True
    given = tuple(
        Relation(part, "=", model.vocabulary.value_of(part.name))
        if isinstance(part, Variable)
        else part
        for part in statement.given
    )
    left, right = (
        Indicator((part,)) if isinstance(part, Relation | Logic) else part
        for part in (statement.left[0], statement.right[0])
    )
    return Relation(Covariance(left, right, given), "=", ZERO), False


def _keeps_to(
    assume: Sequence[Term], model: SCM, found: decision.Decision, fixed: dict[Symbol, Constant]
) -> bool:
    values = {
        Symbol(v): Constant(found.values[v]) for v in model.parameters if v in found.values
    } | fixed
    numeric = model.subs(**{symbol.name: value.value for symbol, value in values.items()})
    try:
        return all(
            is_equivalent and decision.decide(_with(relation, values), numeric).holds
            for relation, is_equivalent in (_as_relation(each, model) for each in assume)
        )
    except InputError:
        return False


def _refuted(statement: Term, claim: Relation, model: SCM, found: decision.Decision) -> Verdict:
    numeric = model.subs(**{name: found.values[name] for name in model.parameters})
    symbols = {symbol.name: symbol for symbol in free_symbols(claim)}
    values = {symbols.get(name) or Symbol(name): value for name, value in found.values.items()}
    sides = (claim.left, found.left), (claim.right, found.right)
    why = (
        "the closed forms of the two sides differ"
        if claim.comparison == "="
        else "the closed forms stand in another order",
    )
    return Verdict(
        statement, "refuted", why=why, counterexample=Counterexample(numeric, values, sides)
    )
