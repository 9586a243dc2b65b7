"""The scripts on `P` and `E`, which say under what distribution the average is taken."""

from symcausal.elaborate.meanings.ambiguities import TRUE_LAW
from symcausal.elaborate.meanings.context import Context
from symcausal.syntax.source import Span
from symcausal.syntax.spellings import AVERAGES
from symcausal.syntax.tree import (
    Atom,
    Node,
    entries_of,
    first_atom,
    lone_word,
    operation_of,
    spelling,
    unbraced,
    unbracketed,
)
from symcausal.terms.nodes import Symbol

_MODELS = ("P", "p", "M", "C", "S", "G", "obs", "data", "pop", "sp")


def law_of(c: Context, head: Atom) -> Node | None:
    """What the scripts on an operator say, as one subscript; None if they only name the model."""
    if head.lower[1:] or head.upper[1:]:
        raise c.error("a double script needs brackets", head)
    if head.marks:
        raise c.error(_only_interventions(head), Span(head.end - 1, head.end))
    script = head.lower[0] if head.lower else None
    regime = _regime(c, head) if head.upper else None
    if regime and (script or AVERAGES[head.text] not in ("P", "E")):
        raise c.error(f"write this intervention after the bar of `{head.text}`, as `do(...)`", head)
    return regime or (script and _without_model(c, script, head))


def _only_interventions(head: Atom) -> str:
    return f"a superscript on `{head.text}` is read only if it is an intervention, `do(...)`"


def _is_model(c: Context, node: Node) -> bool:
    """Whether a letter on `P` or `E` names the model or its law."""
    token = unbraced(node).token if isinstance(node, Atom) else None
    if token is None or token.kind != "word" or token.text not in _MODELS:
        return False
    return token.font in ("set", "operator") or not c.names.exact(token.text)


def is_manipulated(c: Context, script: Node) -> bool:
    """Whether this is the `P_m` of Pearl, Glymour and Jewell (2016)."""
    return lone_word(script) == "m" and not c.names.exact("m")


def _regime(c: Context, head: Atom) -> Node | None:
    """The intervention in `P^{C; do(X := x)}` (Peters, Janzing and Schölkopf, 2017)."""
    entries = entries_of(head.upper[0])
    entries = entries[1:] if lone_word(entries[0]) and _is_model(c, entries[0]) else entries
    if entries and not ((first := first_atom(entries[0])) and first.text == "do"):
        raise c.error(_only_interventions(head), entries[0], entries[-1])
    return operation_of(",", entries) if entries else None


def _without_model(c: Context, script: Node, head: Atom) -> Node | None:
    """A subscript less the name of the model: `P_M` is `P`, and `P_{M_x}` is `P_x`."""
    *others, last = entries_of(script)
    if spelling(last) == "0" and (head.text == "E" or not others) and _is_true_law(c, head):
        c.note("a subscript 0 on `P` or `E` is read as naming the true distribution")
        return operation_of(",", tuple(others)) if others else None
    word = lone_word(script)
    if word and _is_model(c, script):
        return None
    if isinstance(script, Atom) and script.text == "M" and len(script.lower) == 1:
        if _is_model(c, script):
            first = first_atom(world := unbracketed(script.lower[0]))
            return script.respelt("G") if first and first.accent == "bar" else world
        c.note(f"in `{c.typed(head)}`, `M` is read as the variable, and not as a model")
    if word and head.text[0] in "PpfE" and (head.text == "E" or not is_manipulated(c, script)):
        found = c.names.meaning(word)
        is_free = found not in c.bound and word not in c.vocabulary.parameters
        if isinstance(found, Symbol) and found.of is None and is_free:
            advice = "an estimate cannot be checked" if word == "n" else "write `do(...)`"
            message = f"the subscript of `{c.typed(head)}` is no value of a variable; {advice}"
            raise c.error(message, head)
    return script


def _is_true_law(c: Context, head: Atom) -> bool:
    """`P_0` is an intervention in a query, and wherever the author also writes `P_1`."""
    if not c.is_chain or "second law" in c.scope.cues or c.has_cue("second law"):
        return False
    return not c.takes_other(TRUE_LAW, head)
