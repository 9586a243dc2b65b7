"""The subscript of `P`, which labels a density, cuts a diagram, or intervenes.

>>> import symcausal as sc
>>> sc.parse("f_{Y|X}(t | 1) + P_x(y)", "X -> Y")
P(y | do(x)) + P(Y = t | X = 1)
"""

from collections.abc import Sequence

from symcausal.elaborate.meanings.context import SUBSCRIPT_LEVELS, Context
from symcausal.elaborate.meanings.events import read_conditions, subject_of
from symcausal.elaborate.meanings.interventions import as_forced, read_slots
from symcausal.elaborate.meanings.names import variable_of
from symcausal.elaborate.meanings.phrases import Listed, as_events, letters
from symcausal.elaborate.operators.independence import read_cuts
from symcausal.elaborate.operators.laws import is_manipulated
from symcausal.syntax.tree import (
    Atom,
    Node,
    around_bar,
    first_atom,
    is_comparison,
    lone_token,
    lone_word,
    operation_of,
    walk,
)
from symcausal.terms.nodes import Intervention, Probability, Relation, Symbol, Variable
from symcausal.terms.walks import subterms


def into_bracket(c: Context, head: Atom, script: Node, inside: Node) -> tuple[Node, Node | None]:
    """Read `P_{Y|X}` as `P(Y | X)`, and `f_{Y|X}(t | 1)` as `f(Y = t | X = 1)`.

    Gives what the bracket then holds, and what is left of the subscript.
    """
    if inside is script:
        return inside, None
    (names, named), (events, given) = around_bar(script), around_bar(inside)
    stated = named if not given and any(map(is_comparison, (*names, *named))) else ()
    if len(names) != len(events) or (not stated and len(named) != len(given)):
        return inside, script
    pairs = list(zip((*names, *named), (*events, *given), strict=False))
    token = lone_token(inside)
    is_label = head.text in ("f", "F") or named or (token and token.kind == "number")
    if not is_label and not all(_is_value(c, name, entry) for name, entry in pairs):
        return inside, script
    entries = [_labelled(c, name, entry) for name, entry in pairs]
    joined = [entry for entry in entries if entry]
    if len(joined) < len(pairs):
        return inside, script
    sides = [joined[: len(events)], [*joined[len(events) :], *stated]]
    return operation_of("|", tuple(operation_of(",", tuple(side)) for side in sides if side)), None


def _is_value(c: Context, name: Node, entry: Node) -> bool:
    """Whether the `y` of `P_{Y(1)}(y)` is a value of what the subscript names."""
    found = c.names.exact(lone_word(entry._replace(marks=""))) if isinstance(entry, Atom) else None
    variable = first_atom(name)
    return isinstance(found, Symbol) and variable is not None and found.of == variable.text


def _labelled(c: Context, name: Node, entry: Node) -> Node | None:
    """The event that the variable of a subscript takes the value in the bracket."""
    variable, value = first_atom(name), first_atom(entry)
    if not variable or not value or variable.text not in c.vocabulary.variables:
        return None
    if is_comparison(name) or is_comparison(entry):
        return None
    if value.text == variable.text:
        return entry
    is_other = isinstance(c.names.exact(value.text), Variable)
    return None if is_other else operation_of("comparison", (name, entry), "=")


def under_subscript(c: Context, chance: Probability, script: Node, head: Atom) -> Probability:
    c.descend(head, SUBSCRIPT_LEVELS)
    if isinstance(script, Atom) and script.text in ("G", "D") and script.lower:
        chance = _in_cut_diagram(c, chance, script, *read_cuts(c, script))
    elif is_manipulated(c, script):
        if not (treated := c.names.treated):
            raise c.error("`P_m` does not say what is manipulated; give `treatment`", head)
        c.note(f"`P_m` is read as the model with no arrows into {' and '.join(treated)}")
        chance = _in_cut_diagram(c, chance, script, treated, ())
    elif around_bar(script)[1]:
        chance = _conditional_law(c, script, chance)
    elif not _repeats_variables(c, script, chance):
        chance = _intervened(c, script, chance)
    c.found.depth -= SUBSCRIPT_LEVELS
    return chance


def _intervened(c: Context, script: Node, chance: Probability) -> Probability:
    forced = as_forced(c, read_slots(c, script), script).do
    subjects = {variable_of(subject_of(event)) for event in chance.events}
    if any(name in subjects and isinstance(value, Variable) for name, value in forced):
        message = "this subscript may name the variable or set it; write the event in the bracket"
        raise c.error(message, script)
    return chance.replace(do=as_forced(c, (*forced, *chance.do), script).do)


def _repeats_variables(c: Context, script: Node, chance: Probability) -> bool:
    """Whether the subscript only labels a density, as in `f_X(x)`."""
    if any(is_comparison(node) or getattr(node, "marks", "") for node in walk(script)):
        return False
    listed = letters(term) if (term := c.attempt(script)) else []
    if not listed or not all(isinstance(each, Variable) and not each.do for each in listed):
        return False
    events, given = (
        {variable_of(subject_of(each)) for each in entries}
        for entries in (chance.events, chance.given)
    )
    return set(map(variable_of, listed)) in (events, events | given)


def _conditional_law(c: Context, script: Node, chance: Probability) -> Probability:
    """`f_{Y|X}(y|x)` only repeats its variables; `P_{Y|X=x}(y)` adds a condition."""
    names, conditions = around_bar(script)
    named = c.read(operation_of(",", names))
    do: Intervention = ()
    if len(conditions) == 1 and lone_word(conditions[0]):
        more = as_events(c, Listed(tuple(letters(c.read(conditions[0])))), script, bare=True)
    else:
        more, do = read_conditions(c, conditions)
    if set(letters(named)) != set(map(subject_of, chance.events)):
        raise c.error("the subscript names other variables than the bracket has", script)
    stated = {e.left: e for e in chance.given if isinstance(e, Relation)}
    # In `p_{Y|do(X)}(y|x)`, the bracket gives the value that is set.
    setters = {
        name: stated[Variable(name)]
        for name, value in do
        if Variable(name) in stated and value == c.vocabulary.value_of(name)
    }
    do = tuple((name, setters[name].right if name in setters else value) for name, value in do)
    entries = dict.fromkeys((*chance.given, *(each for each in more if each not in stated)))
    given = tuple(each for each in entries if each not in setters.values())
    return chance.replace(given=given, do=as_forced(c, (*do, *chance.do), script).do)


def _in_cut_diagram(
    c: Context, chance: Probability, script: Node, into: Sequence[str], out_of: Sequence[str]
) -> Probability:
    """With the arrows into `X` cut, to condition on `X` is to set it."""
    do, given = dict(chance.do), []
    for entry in chance.given:
        match entry:
            case Relation(Variable(name, ()), "=", value) if name in into:
                do[name] = value
            case Variable(name, ()) if name in into:
                do[name] = c.vocabulary.value_of(name)
            case _:
                given.append(entry)
    named = {part.name for part in subterms(chance) if isinstance(part, Variable)}
    causes = named.union(*map(c.names.ancestors, named))
    if out_of or not causes.intersection(into) <= do.keys():
        message = (
            "a probability in a cut diagram must condition on each variable whose incoming arrows "
            "are cut, and can cut no outgoing ones"
        )
        raise c.error(message, script)
    return chance.replace(given=tuple(given), do=tuple(do.items()))
