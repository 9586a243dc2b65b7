"""Operations on kernels: evaluation, `p(Y | A)|_{A=a}`, and composition, `P(Y | Z) ∘ P(Z)`."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.conventions import at_values, outermost
from symcausal.notation.parser.meanings.interventions import as_forced, read_slots
from symcausal.notation.parser.meanings.phrases import as_number
from symcausal.notation.parser.meanings.scripts import read_script
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import multiply
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Probability, Relation, Sum, Symbol, Term, Variable
from symcausal.terms.worlds import random_variables


def read_operation(cursor: Cursor, left: Term, first: Token) -> Term:
    """From the `|_` or the `∘` that follows a product."""
    typed, sign = cursor.since(first), cursor.advance()
    if sign.kind == "after":
        cursor.descend()
        right = as_number(cursor, cursor.product(), sign)
        cursor.depth -= 1
        return _composed(cursor, left, right, sign)
    cursor.advance()
    script = read_script(cursor, lower=True)
    do = cursor.within(script, lambda: as_forced(cursor, read_slots(cursor), sign)).do
    usual = {name: cursor.vocabulary.value_of(name) for name, _ in do}
    term = at_values(left, {Variable(name): symbol for name, symbol in usual.items()})
    if not set(usual.values()) <= set(free_symbols(term)):
        message = f"`{typed}` does not depend on all that is set here"
        raise cursor.error(message, sign, cursor.previous())
    cursor.note(f"`{cursor.since(sign)}` is read as applying to `{typed}`")
    return substitute(term, {usual[name]: value for name, value in do})


def _composed(cursor: Cursor, left: Term, right: Term, sign: Token) -> Term:
    """Sum out what the right kernel draws, all of which the left one must take."""
    drawn: dict[Variable, Symbol] = {}
    free = set(free_symbols(right))
    for part in outermost(right):
        for event in part.events if isinstance(part, Probability) else ():
            match event:
                case Variable(name):
                    drawn[event] = cursor.vocabulary.value_of(name)
                case Relation(Variable() as variable, "=", Symbol() as value) if value in free:
                    drawn[variable] = value
    taken = {*random_variables(left), *free_symbols(left)}
    if not drawn or any(taken.isdisjoint(pair) for pair in drawn.items()):
        message = "a kernel must take all that the next one draws; write this as a sum"
        raise cursor.error(message, sign)
    names = ", ".join(variable.name for variable in drawn)
    cursor.note(f"`{sign.text}` is read as summing over {names}")
    return Sum(tuple(drawn.values()), at_values(multiply((left, right)), drawn))
