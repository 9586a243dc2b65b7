"""The subscript of `P`, which labels a density, cuts a diagram, or intervenes."""

from collections.abc import Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import (
    ancestors,
    as_forced,
    both_forced,
    read_slots,
    variable_of,
)
from symcausal.notation.parser.meanings.names import exact
from symcausal.notation.parser.meanings.phrases import Listed, as_events, letters, read_conditions
from symcausal.notation.parser.meanings.scripts import read_group
from symcausal.notation.parser.operators.independence import read_cuts
from symcausal.notation.parser.operators.laws import is_manipulated
from symcausal.notation.source.spellings import BRACKETS, COMPARISONS
from symcausal.notation.source.tokens import Token, outer
from symcausal.terms.nodes import Intervention, Probability, Relation, Symbol, Term, Terms, Variable
from symcausal.terms.walks import subterms


def into_bracket(cursor: Cursor, script: list[Token], first: Token) -> list[Token]:
    """Read `P_{Y|X}` as `P(Y | X)`, and `f_{Y|X}(t | 1)` as `f(Y = t | X = 1)`.

    Gives what is then left of the subscript.
    """
    if cursor.token.kind not in BRACKETS:
        cursor.replace(0, [script[0].but("(", "("), *script, script[-1].but(")", ")")])
        return []
    opener, *inside, closer = cursor.ahead(0, lambda _: read_group(cursor, keep=True))
    names, entries = _entries(script), _entries(inside)
    stated: list[Token] = []
    if _states_conditions(script) and not any(sign == "|" for sign, _ in entries):
        bar = next(i for i in outer(script) if script[i].kind == "|")
        names, stated = _entries(script[:bar]), script[bar:]
    if [sign for sign, _ in names] != [sign for sign, _ in entries]:
        return script
    is_label = first.text in ("f", "F") or any(token.kind == "|" for token in script)
    is_label |= [token.kind for token in inside] == ["number"]
    is_label |= all(_is_value(cursor, a, b) for (_, a), (_, b) in zip(names, entries, strict=True))
    if not is_label:
        return script
    tokens = [opener]
    for (sign, name), (_, entry) in zip(names, entries, strict=True):
        if not (name and entry and name[0].text in cursor.vocabulary.variables):
            return script
        if _compares(name) or _compares(entry):
            return script
        if isinstance(exact(cursor, entry[0].text), Variable) and entry[0].text != name[0].text:
            return script
        tokens += [entry[0].but(sign, sign)] * bool(sign)
        tokens += (
            entry if entry[0].text == name[0].text else [*name, entry[0].but("=", "="), *entry]
        )
    cursor.replace(len(inside) + 2, [*tokens, *stated, closer])
    return []


def _compares(tokens: list[Token]) -> bool:
    return any(tokens[position].kind in COMPARISONS for position in outer(tokens))


def _states_conditions(script: list[Token]) -> bool:
    """Whether a subscript has values after its bar, as in `F_{Y | A=1}`."""
    return any(sign == "|" for sign, _ in _entries(script)) and _compares(script)


def _is_value(cursor: Cursor, name: list[Token], entry: list[Token]) -> bool:
    """Whether the `y` of `P_{Y(1)}(y)` is a value of what the subscript names."""
    found = exact(cursor, entry[0].text) if name and entry else None
    is_plain = all(token.kind in ("'", "^", "*") for token in entry[1:])
    return is_plain and isinstance(found, Symbol) and found.of == name[0].text


def _entries(tokens: list[Token]) -> list[tuple[str, list[Token]]]:
    """The entries of a list with a bar, each with the sign before it."""
    entries: list[tuple[str, list[Token]]] = [("", [])]
    signs = {i for i in outer(tokens) if tokens[i].kind in (",", "|")}
    for position, token in enumerate(tokens):
        if position in signs:
            entries.append((token.kind, []))
        else:
            entries[-1][1].append(token)
    return entries


def under_subscript(
    cursor: Cursor, probability: Probability, script: list[Token], first: Token
) -> Term:
    """The subscript of `P` cuts a diagram, labels a density, or intervenes."""
    if script[0].text in ("G", "D") and script[1:2] and script[1].kind == "_":
        cuts = cursor.within(script, lambda: read_cuts(cursor))
        return _in_cut_diagram(cursor, probability, script, *cuts)
    if is_manipulated(cursor, script):
        if not (treated := cursor.treatment or cursor.vocabulary.exposures):
            raise cursor.error("`P_m` does not say what is manipulated; give `treatment`", first)
        cursor.note(f"`P_m` is read as the model with no arrows into {' and '.join(treated)}")
        return _in_cut_diagram(cursor, probability, script, treated, ())
    if any(token.kind == "|" for token in script):
        return _conditional_law(cursor, script, probability)
    if _labels_density(cursor, script, probability):
        return probability
    forced = cursor.within(script, lambda: as_forced(cursor, read_slots(cursor), first))
    subjects = {_subject(event) for event in probability.events}
    if any(name in subjects and isinstance(value, Variable) for name, value in forced.do):
        message = "this subscript may name the variable or set it; write the event in the bracket"
        raise cursor.error(message, script[0], script[-1])
    do = both_forced(cursor, forced.do, probability.do, first)
    return Probability(probability.events, probability.given, do)


def _subject(entry: Term) -> str | None:
    return variable_of(entry.left if isinstance(entry, Relation) else entry)


def _labels_density(cursor: Cursor, script: list[Token], probability: Probability) -> bool:
    """Whether the subscript only repeats the variables, as in `f_X(x)`."""
    if any(token.kind in ("=", "'") for token in script):
        return False
    listed = letters(cursor.within(script, cursor.statement))
    if not all(isinstance(each, Variable) and not each.do for each in listed):
        return False
    named = {variable_of(each) for each in listed}
    events = {_subject(event) for event in probability.events}
    return named in (events, events | {_subject(each) for each in probability.given})


def _conditional_law(cursor: Cursor, script: list[Token], probability: Probability) -> Term:
    """`f_{Y|X}(y|x)` only repeats its variables; `P_{Y|X=x}(y)` adds a condition."""

    def read() -> tuple[Term, Terms, Intervention]:
        named = cursor.statement()
        if cursor.peek(2).kind == "stop" and cursor.accept("|"):
            listed = Listed(tuple(letters(cursor.product())))
            return named, as_events(cursor, listed, script[-1], bare=True), ()
        return named, *read_conditions(cursor)

    named, more, do = cursor.within(script, read)
    subjects = [each.left if isinstance(each, Relation) else each for each in probability.events]
    if set(letters(named)) != set(subjects):
        message = "the subscript names other variables than the bracket has"
        raise cursor.error(message, script[0], script[-1])
    stated = {e.left: e for e in probability.given if isinstance(e, Relation)}
    # In `p_{Y|do(X)}(y|x)`, the bracket gives the value that is set.
    setters = {
        name: stated[Variable(name)]
        for name, value in do
        if Variable(name) in stated and value == cursor.vocabulary.value_of(name)
    }
    do = tuple((name, setters[name].right if name in setters else value) for name, value in do)
    entries = dict.fromkeys((*probability.given, *(each for each in more if each not in stated)))
    given = tuple(each for each in entries if each not in setters.values())
    return Probability(
        probability.events, given, both_forced(cursor, do, probability.do, script[0])
    )


def _in_cut_diagram(
    cursor: Cursor,
    probability: Probability,
    script: list[Token],
    into: Sequence[str],
    out_of: Sequence[str],
) -> Term:
    """With the arrows into `X` cut, to condition on `X` is to set it."""
    do, given = dict(probability.do), []
    for entry in probability.given:
        match entry:
            case Relation(Variable(name, ()), "=", value) if name in into:
                do[name] = value
            case Variable(name, ()) if name in into:
                do[name] = cursor.vocabulary.value_of(name)
            case _:
                given.append(entry)
    named = {part.name for part in subterms(probability) if isinstance(part, Variable)}
    causes = named.union(*(ancestors(cursor.vocabulary, name) for name in named))
    if out_of or not causes.intersection(into) <= do.keys():
        message = (
            "a probability in a cut diagram must condition on each variable whose incoming arrows "
            "are cut, and can cut no outgoing ones"
        )
        raise cursor.error(message, script[0], script[-1])
    return Probability(probability.events, tuple(given), tuple(do.items()))
