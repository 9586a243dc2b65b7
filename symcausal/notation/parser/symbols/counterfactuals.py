"""A variable with its scripts and brackets, each of which is a world, a power or a factor."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import (
    Slot,
    ancestors,
    as_slots,
    assign,
    is_binary,
    read_slots,
    treatments,
)
from symcausal.notation.parser.meanings.names import loose, parted
from symcausal.notation.parser.meanings.numbers import raised
from symcausal.notation.parser.meanings.phrases import Forced, Listed, as_number
from symcausal.notation.parser.meanings.scripts import Scripts, read_scripts, skip_unit, spelling
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import is_negative, multiply
from symcausal.terms.nodes import Add, Average, Constant, Named, Relation, Symbol, Term, Variable
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables

_WORLD_BRACKETS = ("(", "[", r"\{")


def counterfactual(cursor: Cursor, variable: Variable, scripts: Scripts, head: Token) -> Term:
    lower, upper = (
        [script for script in each if not _says_observed(cursor, script)]
        for each in (scripts.lower, scripts.upper)
    )
    slots = [slot for script in lower for slot in slots_in(cursor, script)]
    powers = []
    for script in upper:
        if _is_power(cursor, variable.name, script, bool(slots)):
            cursor.note(f"the superscript in `{cursor.since(head)}` is read as a power")
            powers.append(script)
        else:
            slots += slots_in(cursor, script)
    factor, end = None, cursor.position
    is_closed = skip_unit(cursor) or (powers and (slots or cursor.token.gap))
    if not is_closed and cursor.token.kind in _WORLD_BRACKETS:
        opener, is_plain = cursor.advance(), not slots
        content = cursor.statement()
        cursor.close(opener)
        # `Y [X = x]` has the indicator of an event.
        is_factor = opener.kind != "(" and isinstance(content, Relation)
        is_adjacent = is_plain and not opener.gap
        if is_factor and is_adjacent and not cursor.is_latex:
            is_factor = not _is_set_in_brackets(cursor, content, variable.name)
        if not is_factor and _is_intervention(cursor, variable.name, content, is_adjacent):
            slots += as_slots(cursor, content, opener)
            skip_unit(cursor)
        else:
            if opener.kind == "(" or is_factor:
                cursor.note(f"`{cursor.since(head)}` is read as a product")
            factor = as_number(cursor, content, opener)
            factor = with_powers(cursor, factor, read_scripts(cursor).upper, opener)
    if slots:
        # A note on the slots quotes what was read up to here, which must not hold the factor.
        back = 0 if factor is None else end - cursor.position
        do = cursor.ahead(back, lambda _: assign(cursor, variable.name, slots, head))
        variable = Variable(variable.name, do)
    term = with_powers(cursor, variable, powers, head)
    return term if factor is None else multiply((term, factor))


def slots_in(cursor: Cursor, script: list[Token]) -> list[Slot]:
    if len(script) == 1 and script[0].kind == "number" and script[0].text in ("00", "01"):
        script = parted(script[0], list(script[0].text))
    arm = {"t": "1", "c": "0"}.get(script[0].text.lower()) if len(script) == 1 else None
    if arm and cursor.has_lettered_arms:
        cursor.note("as scripts, `t` and `c` are read as treated and control: 1 and 0")
        script = [script[0].but("number", arm)]
    return cursor.within(script, lambda: read_slots(cursor))


def with_powers(cursor: Cursor, base: Term, powers: list[list[Token]], head: Token) -> Term:
    if len(powers) > 1:
        raise cursor.error("a double superscript needs brackets", head, cursor.previous())
    for script in powers:
        exponent = as_number(cursor, cursor.within(script, cursor.expression), head)
        base = raised(cursor, as_number(cursor, base, head), exponent, head)
    return base


def sets_a_cause(cursor: Cursor, script: list[Token], variable: str) -> bool:
    """Whether the superscript in `y^a` is an intervention, and not a power."""
    for token in script:
        found = loose(cursor, token.text) if token.kind == "word" else None
        name = found.of if isinstance(found, Symbol) else found.name if found else None
        if token.kind == "=" or (name and name in ancestors(cursor.vocabulary, variable)):
            return True
    return False


def _is_set_in_brackets(cursor: Cursor, content: Term, variable: str) -> bool:
    """In plain text, `Y[X=1]` is a counterfactual if `X` is a cause of `Y`."""
    match content:
        case Relation(Variable(name, ()), "=", _) if name in ancestors(cursor.vocabulary, variable):
            cursor.note(f"the bracket after `{variable}` is read as setting `{name}`")
            return True
    return False


def _says_observed(cursor: Cursor, script: list[Token]) -> bool:
    """`Y^{obs}` is `Y`."""
    return spelling(cursor, script) in ("obs", "observed") and not loose(cursor, script[0].text)


def _is_power(cursor: Cursor, variable: str, script: list[Token], has_world: bool) -> bool:
    """`Y^1` is no power; `Y^2` is one, unless 2 is a declared value of the treatment."""
    text = "".join(token.text for token in script)
    if variable not in cursor.vocabulary.variables:
        return True
    if any(token.kind not in ("number", "-", "/", "fraction", "{", "}") for token in script):
        return False
    if not text.removeprefix("-").isdecimal():
        value = cursor.attempt(script, cursor.expression)
        found = treatments(cursor, variable, 1, ())
        domain = cursor.vocabulary.values.get(found[0], ()) if found and not has_world else ()
        return value not in [*map(Constant, domain)]
    if text in ("0", "1", "00", "01") or len(text) > 6:
        return False
    if has_world:
        return True
    found = treatments(cursor, variable, 1, ())
    if found and int(text) in cursor.vocabulary.values.get(found[0], ()):
        return False
    return text not in ("10", "11")


def _is_intervention(cursor: Cursor, variable: str, content: Term, adjacent: bool) -> bool:
    """Tell `Y(1)`, `Y(a, M(0))` and `Y(A + q)` from the products `Y(1 - Z)` and `Z(Y - m)`."""
    vocabulary = cursor.vocabulary
    if variable not in vocabulary.variables:
        return False
    if isinstance(content, Listed | Relation | Constant | Forced):
        return True
    if isinstance(content, Symbol):
        return adjacent or content.of is not None
    if isinstance(content, Variable):
        if content.name in ancestors(vocabulary, variable):
            return True
        if adjacent:
            cursor.note(f"the bracket after `{variable}` is read as setting `{content.name}`")
        return adjacent
    random = random_variables(content)
    if random and not (isinstance(content, Add) and content.terms[:1] == random):
        return False
    named = {
        part.name if isinstance(part, Variable) else part.of
        for part in subterms(content)
        if isinstance(part, Variable | Symbol)
    } - {None}
    simple = all(not isinstance(part, Average | Named) for part in subterms(content))
    if random and is_binary(vocabulary, random[0].name):
        return False
    if adjacent and simple and len(named) == 1 and named <= ancestors(vocabulary, variable):
        if random and isinstance(content, Add) and is_negative(content.terms[1]):
            name = random[0].name
            message = (
                f"this bracket may shift `{name}` or multiply `{variable}`; write "
                f"`{variable}_{{{name}={name} - ...}}` or `{variable}*(...)`"
            )
            raise cursor.error(message, cursor.previous())
        cursor.note(f"the bracket after `{variable}` is read as an intervention, not as a factor")
        return True
    return False
