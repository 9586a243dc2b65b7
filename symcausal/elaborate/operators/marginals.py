"""The subscript of `E`, which names what is averaged, or else intervenes.

>>> import symcausal as sc
>>> sc.parse("E_z[P(y | z)] + E_x[Y]", "Z -> X -> Y")
E[Y | do(x)] + (sum_z P(y | z) P(z))
"""

from symcausal.elaborate.meanings.context import Context
from symcausal.elaborate.meanings.events import read_conditions, subject_of
from symcausal.elaborate.meanings.interventions import as_forced, read_slots
from symcausal.elaborate.meanings.names import variable_of
from symcausal.elaborate.meanings.own_values import at_values, outermost
from symcausal.elaborate.meanings.phrases import Forced, as_variables, letters, members
from symcausal.syntax.tree import (
    Atom,
    Node,
    around_bar,
    atoms_of,
    lone_token,
    operands_of,
    operation_of,
    product_of,
)
from symcausal.terms.arithmetic import multiply, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import (
    Expectation,
    Probability,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.worlds import own_values


def averaged_over(c: Context, expectation: Expectation, script: Node, head: Atom) -> Term:
    """The subscript of `E_Z`, `E_{Z | x}` or `E_{z ~ P(z | x)}` names what is averaged."""
    drawn, *laws = operands_of(script, "~")
    if laws[1:]:
        raise c.error("write one distribution here, such as `P(z, m)`", script)
    names, conditions = around_bar(_law(c, drawn, laws[0]) if laws else script)
    named = c.read(operation_of(",", names))
    body, given, do = expectation.body, expectation.given, expectation.do
    if isinstance(named, Probability) and not conditions:
        variables = [v for e in named.events for v in as_variables(c, subject_of(e), script)]
        more, forced = named.given, named.do
    elif _sets_values(named, body) and not conditions:
        c.note(f"the subscript `{c.typed(script)}` of `E` is read as an intervention")
        return expectation.replace(do=as_forced(c, (*read_slots(c, script), *do), head).do)
    else:
        variables = [v for each in letters(named) for v in as_variables(c, each, script)]
        more, forced = read_conditions(c, conditions)
    given, do = tuple(dict.fromkeys((*given, *more))), as_forced(c, (*do, *forced), head).do
    return _over(c, variables, expectation.replace(given=given, do=do))


def _law(c: Context, drawn: Node, law: Node) -> Node:
    """What stands after `~`; or what is drawn, if the law is only named."""
    if token := lone_token(law):
        if token.text not in ("P", "p", variable_of(c.read(drawn))) and token.font != "set":
            raise c.error("expected a distribution, such as `P(z)`", law)
        return drawn
    *operator, bracket = atoms_of(law) or (None,)
    events, conditions = around_bar(bracket.parts[0]) if bracket and bracket.parts else ((), ())
    if not bracket or [getattr(event, "kind", "") for event in events] != ["*"]:
        return law
    # The dot of `z ~ p(. | x)` stands for what is drawn.
    inside = operation_of("|", (drawn, operation_of(",", conditions))) if conditions else drawn
    return product_of((*filter(None, operator), bracket._replace(parts=(inside,))))


def _sets_values(named: Term, body: Term) -> bool:
    """Whether the subscript is that of `E_x[Y]`: values that the body does not use."""
    parts, free = members(named), free_symbols(body)
    return all(isinstance(part, Relation | Forced) for part in parts) or (
        all(isinstance(part, Symbol) and part not in free for part in parts)
        and not any(variable_of(part) in _own_names(body) for part in parts)
    )


def _own_names(body: Term) -> set[str]:
    return {
        variable.name
        for part in outermost(body)
        for variable in ([part] if isinstance(part, Variable) else own_values(part))
    }


def _over(c: Context, variables: list[Variable], expectation: Expectation) -> Term:
    body, given = expectation.body, expectation.given
    parts = list(outermost(body))
    if any(isinstance(part, Variable) and part not in variables for part in parts):
        return expectation
    # What the subscript does not name is not averaged: `E_Z[E[Y | X, Z]]` is a function of `X`.
    others = [
        variable
        for part in parts
        if not isinstance(part, Variable)
        for variable in own_values(part)
        if variable not in variables and variable not in given
    ]
    indices = {variable: c.vocabulary.value_of(variable.name) for variable in variables}
    if not others and (_own_names(body) or not set(indices.values()) & set(free_symbols(body))):
        return expectation
    weight = expectation.law.probability(tuple(takes(v, index) for v, index in indices.items()))
    return Sum(tuple(indices.values()), multiply((at_values(body, indices), weight)))
