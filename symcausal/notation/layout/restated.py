"""Whether a chain that opens with the name of a known effect makes a claim, or defines the name."""

from symcausal.errors import InputError, TooLarge
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.effects.roles import THIRD_ARGUMENT
from symcausal.notation.parser.meanings.conventions import settle
from symcausal.notation.parser.meanings.interventions import is_binary
from symcausal.notation.source.spellings import EFFECTS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import ONE, negate
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Add, Average, Ratio, Relation, Symbol, Term, Variable
from symcausal.terms.walks import children, subterms


def usual_meaning(cursor: Cursor, name: list[Token], right: list[Token], body: Term) -> Term | None:
    """The effect that `PNS = body` makes a claim about; None if the step defines the name."""
    first, marks = name[0], {token.kind for token in name}
    is_labelled = "^" in marks or (name[1:2] and name[1].kind == "_" and "," not in marks)
    if first.kind != "word" or first.text not in EFFECTS or is_labelled:
        return None
    notes, depth = dict(cursor.notes), cursor.depth
    (settled,) = settle(cursor, [body])
    usual = failure = None
    try:
        typed = cursor.within(name, cursor.side)
        usual, settled = settle(cursor, [typed, body])
    except TooLarge:
        raise
    except InputError as error:
        failure, cursor.depth = error, depth
    if _is_restated(cursor, first, usual, settled) and not any(
        token.text in EFFECTS for token in right
    ):
        cursor.notes = notes
        return None
    if usual is None:
        assert failure is not None
        failure.message += "; to define the name here, write `:=`"
        raise failure
    known = {*free_symbols(usual), *map(Symbol, cursor.vocabulary.parameters)}
    if extra := [symbol.name for symbol in free_symbols(settled) if symbol not in known]:
        message = (
            f"`{cursor.typed(first, name[-1])}` does not say what `{extra[0]}` is; declare binary "
            "variables, give arguments as in `TE(X=x vs x', Y)`, or write `:=` to define the name"
        )
        raise cursor.error(message, first, name[-1])
    return typed


def _is_restated(cursor: Cursor, first: Token, usual: Term | None, body: Term) -> bool:
    """Whether `name = body` gives an effect the author's own meaning, and so claims nothing.

    It must have the form of a definition, and be one that `usual` cannot be compared with: on
    another scale, for other variables or values, or of an effect that authors define differently.
    """
    name, parts = EFFECTS[first.text], [body]
    if not name.startswith("P") and isinstance(body, Add | Ratio):
        parts = list(children(body))
        if isinstance(body, Add):
            parts[-1] = negate(parts[-1])
    is_causal = [any(getattr(each, "do", ()) for each in subterms(part)) for part in parts]
    if len(parts) > 2 or not all(isinstance(part, Average | Variable) for part in parts):
        return False
    if sum(isinstance(each, Average) for each in subterms(body)) > len(parts):
        return False
    if isinstance(body, Ratio):
        return all(is_causal)
    mentioned = _mentions(body)
    if name in THIRD_ARGUMENT:
        return any(is_causal) and sum(isinstance(each, str) for each in mentioned) > 2
    covered = _mentions(usual) if usual else set()
    covered |= {(v, ONE) for v in covered if isinstance(v, str) and is_binary(cursor.vocabulary, v)}
    return any(is_causal) and not mentioned <= covered


def _mentions(term: Term) -> set[object]:
    """The variables of a term, and the values that they take or are set to."""
    found: set[object] = set()
    for part in subterms(term):
        if isinstance(part, Variable | Average):
            found.update(part.do, (name for name, _ in part.do))
        if isinstance(part, Variable):
            found.add(part.name)
        elif isinstance(part, Relation) and isinstance(part.left, Variable):
            found.add((part.left.name, part.right))
    return found
