"""A variable with its scripts and brackets, each of which is a world, a power or a factor.

A subscript is always a world. A superscript is one unless it is a number that no treatment takes.
A bracket is one if it holds values or causes of the variable, and a factor if it holds arithmetic.

>>> import symcausal as sc
>>> sc.parse("E[Y^1 + Y^2 + Y(x) + Y(1 - X)]", "X -> Y")
E[Y_{X=1} + Y**2 + Y_x + Y*(1 - X)]
"""

from symcausal.elaborate.meanings.ambiguities import SHIFT
from symcausal.elaborate.meanings.context import Context, Factors
from symcausal.elaborate.meanings.interventions import Slot, as_slots, assign, read_slots
from symcausal.elaborate.meanings.names import variable_of
from symcausal.elaborate.meanings.numbers import with_argument_exponents, with_powers
from symcausal.elaborate.meanings.phrases import Forced, Listed, as_number
from symcausal.elaborate.meanings.scripts import has_lettered_arms, skip_unit
from symcausal.syntax.source import Placed, Span
from symcausal.syntax.tree import (
    Atom,
    Label,
    Node,
    Product,
    is_comparison,
    lone_token,
    lone_word,
    spelling,
    walk,
)
from symcausal.terms.arithmetic import is_negative, multiply
from symcausal.terms.nodes import Add, Average, Constant, Named, Relation, Symbol, Term, Variable
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables

_WORLD_BRACKETS = ("(", "[", r"\{")


def read_variable(c: Context, variable: Variable, head: Atom, rest: Factors) -> Term:
    name, place = variable.name, Span(head.start, head.end)
    slots = [slot for s in head.lower if not _says_observed(c, s) for slot in slots_in(c, s)]
    powers = []
    for script in head.upper:
        if _says_observed(c, script):
            continue
        if _is_power(c, name, script, bool(slots)):
            c.note(f"the superscript in `{c.typed(head)}` is read as a power")
            powers.append(script)
        else:
            slots += slots_in(c, script)
    factor = None
    bracket = None if skip_unit(c, rest) else rest.bracket(_WORLD_BRACKETS)
    if bracket and not (powers and (slots or bracket.token.gap)):
        content = c.read(rest.take_bracket().parts[0])
        if _is_world(c, name, content, bracket, not slots and not bracket.token.gap, head):
            slots += as_slots(c, content, bracket)
            place = rest.since(head)
            skip_unit(c, rest)
        else:
            if bracket.kind == "(" or isinstance(content, Relation):
                c.note(f"`{c.typed(head, bracket)}` is read as a product")
            factor = with_argument_exponents(c, as_number(c, content, bracket), rest, bracket)
    if slots:
        variable = Variable(name, assign(c, name, slots, place))
    term = with_powers(c, variable, powers, head)
    return term if factor is None else multiply((term, factor))


def slots_in(c: Context, script: Node) -> list[Slot]:
    word = token.text if (token := lone_token(script)) else ""
    if word in ("00", "01"):
        return [(None, Constant(int(digit))) for digit in word]
    if word.lower() in ("t", "c") and has_lettered_arms(c):
        c.note("as scripts, `t` and `c` are read as treated and control: 1 and 0")
        return [(None, Constant(int(word.lower() == "t")))]
    return read_slots(c, script)


def sets_a_cause(c: Context, script: Node, variable: str) -> bool:
    """Whether the superscript in `y^a` is an intervention, and not a power."""
    for node in walk(script):
        name = variable_of(c.names.loose(node.text)) if isinstance(node, Atom) else None
        if is_comparison(node) or (name and name in c.names.ancestors(variable)):
            return True
    return False


def _says_observed(c: Context, script: Node) -> bool:
    """`Y^{obs}` is `Y`."""
    word = lone_word(script) or (spelling(script) if isinstance(script, Product) else "")
    return word in ("obs", "observed") and not c.names.loose(word)


def _is_power(c: Context, variable: str, script: Node, has_world: bool) -> bool:
    """`Y^1` is no power; `Y^2` is one, unless 2 is a declared value of the treatment."""
    if variable not in c.vocabulary.variables:
        return True
    atoms = [node for node in walk(script) if isinstance(node, Atom | Label)]
    if any(isinstance(a, Label) or a.kind not in ("number", "fraction", "{") for a in atoms):
        return False
    text = spelling(script)
    if text in ("0", "1", "00", "01") or "," in text or (atoms[1:] and text.isdecimal()):
        return False
    if has_world:
        return True
    found = c.names.treatments(variable, 1)
    domain = c.vocabulary.values.get(found[0], ()) if found else ()
    if c.attempt(script) in [*map(Constant, domain)]:
        return False
    treated = c.names.treatments(variable, len(text)) if set(text) <= {"0", "1"} else None
    return not (treated and all(map(c.names.is_binary, treated)))


def _is_world(
    c: Context, variable: str, content: Term, bracket: Atom, is_adjacent: bool, head: Placed
) -> bool:
    """Tell `Y(1)`, `Y(a, M(0))` and `Y(A + q)` from the products `Y(1 - Z)` and `Z(Y - m)`."""
    if variable not in c.vocabulary.variables:
        return False
    if isinstance(content, Relation) and bracket.kind != "(":
        return is_adjacent and _is_set_in_brackets(c, content, variable)
    if isinstance(content, Listed | Relation | Constant | Forced):
        return True
    if isinstance(content, Symbol):
        return is_adjacent or content.of is not None
    if isinstance(content, Variable):
        is_cause = content.name in c.names.ancestors(variable)
        if is_adjacent and not is_cause:
            c.note(f"the bracket after `{variable}` is read as setting `{content.name}`")
        return is_cause or is_adjacent
    if not (is_adjacent and _is_dose(c, variable, content)):
        return False
    is_less = isinstance(content, Add) and is_negative(content.terms[1])
    if (
        is_less
        and random_variables(content)
        and c.takes_other(SHIFT, Span(head.start, bracket.end))
    ):
        return False
    c.note(f"the bracket after `{variable}` is read as an intervention, not as a factor")
    return True


def _is_dose(c: Context, variable: str, content: Term) -> bool:
    """Whether some arithmetic is on a value of one cause, or shifts one that is not binary."""
    random, parts = random_variables(content), list(subterms(content))
    is_shift = isinstance(content, Add) and content.terms[:1] == random
    if random and (not is_shift or c.names.is_binary(random[0].name)):
        return False
    named = {variable_of(part) for part in parts} - {None}
    is_simple = not any(isinstance(part, Average | Named) for part in parts)
    return is_simple and len(named) == 1 and named <= c.names.ancestors(variable)


def _is_set_in_brackets(c: Context, content: Term, variable: str) -> bool:
    """In plain text, `Y[X=1]` is a counterfactual if `X` is a cause; in LaTeX, an indicator."""
    match content:
        case Relation(Variable(name, ()), "=", _) if name in c.names.ancestors(variable):
            if not c.source.is_latex:
                c.note(f"the bracket after `{variable}` is read as setting `{name}`")
                return True
    return False
