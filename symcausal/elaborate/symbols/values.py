"""A value or a parameter with its scripts: `x'`, `x_1`, `b^2`, and the outcome `y_x`."""

from symcausal.elaborate.meanings.context import Context, Factors
from symcausal.elaborate.meanings.interventions import assign, read_slots
from symcausal.elaborate.meanings.names import DIGITS, spelt_out
from symcausal.elaborate.meanings.numbers import with_powers
from symcausal.elaborate.meanings.phrases import Outcome, read_number
from symcausal.elaborate.meanings.scripts import index_of, skip_unit
from symcausal.elaborate.symbols.counterfactuals import sets_a_cause, slots_in
from symcausal.syntax.tree import (
    Atom,
    Node,
    Operation,
    first_atom,
    lone_token,
    unbraced,
    unbracketed,
    walk,
)
from symcausal.terms.nodes import Call, Constant, Symbol, Term, Variable


def read_symbol(c: Context, symbol: Symbol, head: Atom, rest: Factors) -> Term:
    """A value or a parameter. A value with an intervention on it, `y_x`, is an outcome."""
    value, lower = _with_marks(c, symbol, head)
    if symbol.of is None:
        if lower:
            raise c.unknown(value.name, head.token)
        return _number(c, value, head, rest)
    for script in head.upper:
        token = lone_token(unbracketed(script))
        if isinstance(script, Atom) and script.kind == "(" and token and token.kind == "number":
            message = f"`{c.typed(head)}` may be a value or a counterfactual; use a subscript"
            raise c.error(message, head)
    worlds = [script for script in head.upper if sets_a_cause(c, script, symbol.of)]
    slots = [slot for script in (*lower, *worlds) for slot in slots_in(c, script)]
    if _is_world_in_brackets(c, rest, symbol.of):
        slots += read_slots(c, rest.take_bracket().parts[0])
    term: Term = value
    if slots:
        term = Outcome(Variable(symbol.of, assign(c, symbol.of, slots, rest.since(head))), value)
        skip_unit(c, rest)
    return with_powers(c, term, [each for each in head.upper if each not in worlds], head)


def _with_marks(c: Context, symbol: Symbol, head: Atom) -> tuple[Symbol, list[Node]]:
    """The symbol with its accent, index and marks in its name; and the other subscripts."""
    name, marks, lower = symbol.name + head.accent, head.marks, list(head.lower)
    if lower and (symbol.of is None or _is_index(c, lower[0])):
        index = lower.pop(0)
        if isinstance(index, Atom):
            marks, index = marks + index.marks, index._replace(marks="")
        text = spelt_out(index_of(c, index))
        if symbol.name in c.vocabulary.parameters and not text.isdecimal():
            raise c.unknown(f"{name}_{text}", head.token)
        is_digits = head.is_braced and text.isdecimal() and name[-1] not in DIGITS
        name += text if is_digits else f"_{text}"
    world = lower[0] if lower and symbol.of and not head.is_braced and not marks else None
    if isinstance(world, Atom) and world.marks.endswith("'"):
        # TeX sets the prime of `y_x'` on the `y`; in plain text it can only be meant for the `x`.
        if c.source.is_latex:
            lower[0], marks = world._replace(marks=world.marks[:-1]), "'"
        owner = head if c.source.is_latex else world
        c.note(f"the prime in `{c.typed(head)}` is read as belonging to `{owner.text}`")
    return c.remembered(Symbol(name + marks, symbol.of)), lower


def _number(c: Context, symbol: Symbol, head: Atom, rest: Factors) -> Term:
    """A letter that is no value of a variable: an index, `pi`, the base `e`, or any number."""
    term: Term = symbol
    powers = list(head.upper)
    if symbol.name in c.counters:
        term = Constant(c.counters[symbol.name])
    elif symbol.name in c.vocabulary.parameters or symbol in c.bound:
        pass
    elif symbol.name == "pi" and not rest.bracket("(") and _may_be_pi(c):
        if c.is_chain:
            c.note("`pi` is not defined, and is read as the number 3.14...")
        term = Call("pi")
    elif symbol.name == "e" and powers:
        term = Call("exp", (read_number(c, powers.pop(0)),))
    return with_powers(c, term, powers, head)


def _may_be_pi(c: Context) -> bool:
    """In a derivation on a diagram, `pi` is a share or a score, unless a normal density is near."""
    return not c.is_chain or bool(c.vocabulary.noise) or c.has_cue("root of pi")


def _is_index(c: Context, script: Node) -> bool:
    """Whether a subscript tells values apart, as in `x_1` and `h_{max}`, and forces nothing."""
    token = lone_token(unbraced(script)._replace(marks="")) if isinstance(script, Atom) else None
    if token is None:
        return bool((first := first_atom(script)) and first.text in c.counters)
    word = token.text
    return token.kind == "number" or (
        token.kind == "word"
        and not c.names.loose(word)
        and (len(word) == 1 or not all(map(c.names.exact, word)))
    )


def _is_world_in_brackets(c: Context, rest: Factors, variable: str) -> bool:
    """Whether `y(x)`, with nothing but values of its causes in the bracket, is `y_x`."""
    bracket = rest.bracket("(")
    if not bracket or bracket.token.gap or bracket.token.font:
        return False
    for node in walk(*bracket.parts):
        if isinstance(node, Operation) and any(s.kind not in (",", "=") for s in node.signs):
            return False
        if isinstance(node, Atom) and (node.parts or node.joint or node.lower or node.upper):
            return False
    return sets_a_cause(c, bracket.parts[0], variable)
