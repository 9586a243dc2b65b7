"""A name with all that is attached to it: `Y_{x,m}`, `L_1^{a_0}`, `Y_i(1)`, `y'_{x'}`, `x^2`."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import assign, is_binary, variable_of
from symcausal.notation.parser.meanings.names import (
    Meaning,
    exact,
    is_own_value,
    is_variable,
    loose,
    meaning,
)
from symcausal.notation.parser.meanings.phrases import members
from symcausal.notation.parser.meanings.scripts import Scripts, read_scripts, spelling, without_unit
from symcausal.notation.parser.symbols.counterfactuals import (
    counterfactual,
    sets_a_cause,
    slots_in,
)
from symcausal.notation.parser.symbols.values import marked
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Symbol, Term, Variable
from symcausal.terms.worlds import random_variables, under


def read_reference(cursor: Cursor, accent: str) -> Term | None:
    """None, with nothing read, if the name means nothing in the model."""
    start, head = cursor.position, cursor.advance()
    scripts = read_scripts(cursor)
    typed = scripts.lower
    if not (Symbol("i") in cursor.bound and head.text.islower()):
        scripts.lower = [kept for each in scripts.lower if (kept := without_unit(cursor, each))]
    has_unit = scripts.lower != typed
    if not (loose(cursor, head.text) or head.text[-1:].isdecimal()):
        from symcausal.notation.parser.symbols.several import read_several

        if several := read_several(cursor, head, scripts, accent):
            return several
    found = _with_index(cursor, head, scripts)
    if found is None:
        cursor.move_to(start)
        return None
    if has_unit and isinstance(found, Symbol) and found.of and not (accent or scripts.marks):
        found = _of_one_unit(cursor, found, start)
    if not accent and _is_complement(cursor, found, scripts):
        accent, scripts.upper = "bar", []
    if isinstance(found, Variable) and (accent or scripts.marks):
        if not is_own_value(cursor, found.name):
            value = cursor.vocabulary.value_of(found.name)
            value = Symbol(value.name + accent + scripts.marks, value.of)
            first = cursor.tokens[start - bool(accent and start)]
            cursor.marked_capitals[value] = first, cursor.previous()
            cursor.note(f"`{found.name}` with a mark on it is read as a value of `{found.name}`")
        found = cursor.vocabulary.value_of(found.name)
    if isinstance(found, Variable):
        return counterfactual(cursor, found, scripts, head)
    return marked(cursor, found, accent, scripts, head)


def _of_one_unit(cursor: Cursor, value: Symbol, start: int) -> Meaning:
    """`y_i` is the variable `Y`, unless it is the value in `Y_i = y_i`."""
    before = [token.text for token in cursor.tokens[max(0, start - 4) : start]]
    is_value = before[-1:] == ["="] and value.of in (*before[-2:-1], *before[:1])
    was_value = cursor.unit_values.setdefault(value.name, is_value)
    if is_value and not was_value:
        message = f"`{value.name}_i` is a value here and a variable before; write `{value.name}`"
        raise cursor.error(message, cursor.tokens[start], cursor.previous())
    return value if was_value else Variable(value.of or "")


def _is_complement(cursor: Cursor, found: Meaning, scripts: Scripts) -> bool:
    """Whether the `c` of `A^c` is no value of another variable."""
    if [[token.text for token in each] for each in scripts.upper] != [["c"]]:
        return False
    name = variable_of(found)
    is_free = name == "C" or not (cursor.is_name("c") or cursor.has_lettered_arms)
    return is_free and is_binary(cursor.vocabulary, name)


def _with_index(cursor: Cursor, head: Token, scripts: Scripts) -> Meaning | None:
    """The meaning of the letter, joined with its subscript where that is part of the name."""
    name = head.text
    found = exact(cursor, name)
    if scripts.lower:
        script = scripts.lower[0]
        ends = [len(script)]
        if found is None:
            ends += [i for i, token in enumerate(script[:20]) if token.kind == ","][::-1]
        for end in ends:
            index = spelling(cursor, script[:end])
            joined = exact(cursor, f"{name}_{index}")
            if joined is None and index.isdecimal():
                joined = loose(cursor, name + index)
            if joined is None and (found is None or not index.isascii()) and index:
                joined = loose(cursor, f"{name}_{index}")
            if joined is not None:
                scripts.lower[:1] = [script[end + 1 :]] if script[end + 1 :] else []
                return joined
    found = found or meaning(cursor, name)
    if found is None and name[-1:] in ("0", "1") and is_variable(cursor.vocabulary, name[:-1]):
        scripts.lower.insert(0, [head.but("number", name[-1])])
        return Variable(name[:-1])
    return found


def _is_world_on_braces(cursor: Cursor, term: Term) -> bool:
    """`{Y}^2` is a power, but a macro may leave `{Y}^1`, `{Y}^{a=1}` or `{x}^*`."""
    scripts = cursor.ahead(0, read_scripts)
    if not scripts.upper or not isinstance(term, Variable) or term.do:
        return not scripts.upper
    script = scripts.upper[0]
    if [token.text for token in script] in (["0"], ["1"]) or any(t.kind == "=" for t in script):
        return True
    if sets_a_cause(cursor, script, term.name):
        cursor.note(f"a superscript on `{{{term.name}}}`, in braces, is read as a power")
    return False


def with_world(cursor: Cursor, term: Term, first: Token) -> Term:
    """A subscript on a bracket, as in `(Y + M)_x` or `{L_1}_{a}`."""
    if cursor.token.kind == "^" and not _is_world_on_braces(cursor, term):
        return term
    if first.kind == "{" and isinstance(term, Variable) and not term.do:
        scripts = read_scripts(cursor)
        if scripts.marks:
            return marked(cursor, cursor.vocabulary.value_of(term.name), "", scripts, first)
        return counterfactual(cursor, term, scripts, first)
    if isinstance(term, Symbol) and cursor.token.kind != "(":
        return marked(cursor, term, "", read_scripts(cursor), first)
    if cursor.token.kind != "_":
        return term
    parts = members(term)
    variables = [variable for part in parts for variable in random_variables(part)]
    if not variables:
        raise cursor.error("only a random quantity can take a subscript", cursor.token)
    scripts = read_scripts(cursor, powers=False)
    slots = [slot for script in scripts.lower for slot in slots_in(cursor, script)]
    return under(term, assign(cursor, variables[0].name, slots, first))
