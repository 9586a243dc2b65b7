"""The scripts on `P` and `E`, which say under what distribution the average is taken."""

from itertools import pairwise

from symcausal.errors import TooLarge
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.names import exact, meaning
from symcausal.notation.parser.meanings.scripts import read_script
from symcausal.notation.source.spellings import AVERAGES
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Symbol

MAX_WITHIN = 3
_MODELS = ("P", "p", "M", "C", "S", "G", "obs", "data", "pop", "sp")


def read_subscript(cursor: Cursor, first: Token) -> list[Token]:
    """What the scripts on an operator say, as one subscript."""
    scripts: dict[str, list[Token]] = {}
    while (kind := cursor.token.kind) in ("_", "^") and kind not in scripts:
        cursor.advance()
        if kind == "^" and cursor.token.kind == "*":
            scripts[kind] = [cursor.advance()]
        else:
            scripts[kind] = read_script(cursor, lower=kind == "_")
    if scripts.get("^"):
        regime = _regime(cursor, scripts["^"], first)
        if regime and (scripts.get("_") or AVERAGES[first.text] not in ("P", "E")):
            message = f"write this intervention after the bar of `{first.text}`, as `do(...)`"
            raise cursor.error(message, first, cursor.previous())
        scripts["_"] = regime or scripts.get("_", [])
    script = _without_model(cursor, scripts["_"], first) if scripts.get("_") else []
    # A subscript may be read twice, so that nested ones would take exponential time.
    if sum(a.text in AVERAGES and b.kind in ("_", "^") for a, b in pairwise(script)) > MAX_WITHIN:
        message = f"a subscript may hold at most {MAX_WITHIN} averages with subscripts of their own"
        raise TooLarge(message, cursor.place(first))
    return script


def _is_model(cursor: Cursor, token: Token) -> bool:
    """Whether a letter on `P` or `E` names the model or its law."""
    is_letter = token.kind == "word" and token.text in _MODELS
    return is_letter and (token.font in ("set", "operator") or not exact(cursor, token.text))


def is_manipulated(cursor: Cursor, script: list[Token]) -> bool:
    """Whether this is the `P_m` of Pearl, Glymour and Jewell (2016)."""
    return len(script) == 1 and script[0].text == "m" and not exact(cursor, "m")


def _regime(cursor: Cursor, script: list[Token], first: Token) -> list[Token]:
    """The intervention in `P^{C; do(X := x)}` (Peters, Janzing and Schölkopf, 2017)."""
    if _is_model(cursor, script[0]) and (len(script) == 1 or script[1].kind == ","):
        script = script[2:]
    if script and script[0].text != "do":
        message = (
            f"a superscript on `{first.text}` is read only if it is an intervention, `do(...)`"
        )
        raise cursor.error(message, script[0], script[-1])
    return script


def _without_model(cursor: Cursor, script: list[Token], first: Token) -> list[Token]:
    """A subscript less the name of the model: `P_M` is `P`, and `P_{M_x}` is `P_x`."""
    head = script[0]
    is_zero = script[-1].text == "0" and [token.kind for token in script[-2:-1]] in ([], [","])
    is_zero &= first.text == "E" or not script[1:]
    if is_zero and cursor.is_chain and not cursor.has_second_law:
        cursor.note("a subscript 0 on `P` or `E` is read as naming the true distribution")
        return script[:-2]
    if _is_model(cursor, head) and len(script) == 1:
        return []
    if head.text == "M" and script[1:2] and script[1].kind == "_":
        if _is_model(cursor, head) and any(token.kind == "bar" for token in script[2:4]):
            return [head.but("word", "G"), *script[1:]]
        if _is_model(cursor, head):
            return cursor.within(script[2:], lambda: read_script(cursor, lower=True))
        cursor.note(f"in `{cursor.since(first)}`, `M` is read as the variable, and not as a model")
    if is_manipulated(cursor, script) and first.text != "E":
        return script
    if len(script) == 1 and head.kind == "word" and first.text[0] in "PpfE":
        found = meaning(cursor, head.text)
        is_free = found not in cursor.bound and head.text not in cursor.vocabulary.parameters
        if isinstance(found, Symbol) and found.of is None and is_free:
            advice = "an estimate cannot be checked" if head.text == "n" else "write `do(...)`"
            message = (
                f"the subscript of `{cursor.since(first)}` is no value of a variable; {advice}"
            )
            raise cursor.error(message, first, head)
    return script
