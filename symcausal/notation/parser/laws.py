"""The scripts on `P` and `E`, which say under what distribution the average is taken."""

from collections.abc import Sequence
from itertools import pairwise

from symcausal.errors import TooLarge
from symcausal.notation.parser.conventions import at_values, outermost
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.interventions import ancestors, as_forced, read_slots, variable_of
from symcausal.notation.parser.names import exact, meaning
from symcausal.notation.parser.phrases import (
    Forced,
    Listed,
    as_events,
    as_variables,
    members,
    read_conditions,
)
from symcausal.notation.parser.scripts import read_group, read_script
from symcausal.notation.parser.statements import read_cuts
from symcausal.notation.source.spellings import AVERAGES, BRACKETS, CLOSERS, COMPARISONS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import multiply, takes
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import (
    Expectation,
    Intervention,
    Mul,
    Probability,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import own_values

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


def _is_manipulated(cursor: Cursor, script: list[Token]) -> bool:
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
    if _is_manipulated(cursor, script) and first.text != "E":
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


def into_bracket(cursor: Cursor, script: list[Token], first: Token) -> list[Token]:
    """Read `P_{Y|X}` as `P(Y | X)`, and `f_{Y|X}(t | 1)` as `f(Y = t | X = 1)`.

    Gives what is then left of the subscript.
    """
    if cursor.token.kind not in BRACKETS:
        cursor.replace(0, [script[0].but("(", "("), *script, script[-1].but(")", ")")])
        return []
    start = cursor.position
    opener, *inside, closer = read_group(cursor, keep=True)
    end = cursor.position
    cursor.move_to(start)
    names, entries = _entries(script), _entries(inside)
    is_label = first.text in ("f", "F") or any(token.kind == "|" for token in script)
    is_label |= [token.kind for token in inside] == ["number"]
    if not is_label or [each[0] for each in names] != [each[0] for each in entries]:
        return script
    tokens = [opener]
    for (sign, name), (_, entry) in zip(names, entries, strict=True):
        if not (name and entry and name[0].text in cursor.vocabulary.variables):
            return script
        if any(token.kind in COMPARISONS for token in (*name, *entry)):
            return script
        if isinstance(exact(cursor, entry[0].text), Variable) and entry[0].text != name[0].text:
            return script
        tokens += [entry[0].but(sign, sign)] * bool(sign)
        tokens += (
            entry if entry[0].text == name[0].text else [*name, entry[0].but("=", "="), *entry]
        )
    cursor.replace(end - start, [*tokens, closer])
    return []


def _entries(tokens: list[Token]) -> list[tuple[str, list[Token]]]:
    """The entries of a list with a bar, each with the sign before it."""
    entries: list[tuple[str, list[Token]]] = [("", [])]
    depth = 0
    for token in tokens:
        depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
        if token.kind in (",", "|") and not depth:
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
    if _is_manipulated(cursor, script):
        if not (treated := cursor.treatment or cursor.vocabulary.exposures):
            raise cursor.error("`P_m` does not say what is manipulated; give `treatment`", first)
        cursor.note(f"`P_m` is read as the model with no arrows into {' and '.join(treated)}")
        return _in_cut_diagram(cursor, probability, script, treated, ())
    if any(token.kind == "|" for token in script):
        return _conditional_law(cursor, script, probability)
    if _labels_density(cursor, script, probability):
        return probability
    forced = cursor.within(script, lambda: as_forced(cursor, read_slots(cursor), first))
    do = _joined(cursor, forced.do, probability.do, first)
    return Probability(probability.events, probability.given, do)


def _subject(entry: Term) -> str | None:
    return variable_of(entry.left if isinstance(entry, Relation) else entry)


def _labels_density(cursor: Cursor, script: list[Token], probability: Probability) -> bool:
    """Whether the subscript only repeats the variables, as in `f_X(x)`."""
    if any(token.kind in ("=", "'") for token in script):
        return False
    listed = _letters(cursor.within(script, cursor.statement))
    if not all(isinstance(each, Variable) and not each.do for each in listed):
        return False
    named = {variable_of(each) for each in listed}
    events = {_subject(event) for event in probability.events}
    return named in (events, events | {_subject(each) for each in probability.given})


def _letters(term: Term) -> list[Term]:
    """The members of a list, which may have no commas."""
    return [f for each in members(term) for f in (each.factors if type(each) is Mul else (each,))]


def _conditional_law(cursor: Cursor, script: list[Token], probability: Probability) -> Term:
    """`f_{Y|X}(y|x)` only repeats its variables; `P_{Y|X=x}(y)` adds a condition."""

    def read() -> tuple[Term, Terms, Intervention]:
        named = cursor.statement()
        if cursor.peek(2).kind == "stop" and cursor.accept("|"):
            letters = Listed(tuple(_letters(cursor.product())))
            return named, as_events(cursor, letters, script[-1], bare=True), ()
        return named, *read_conditions(cursor)

    named, more, do = cursor.within(script, read)
    subjects = [each.left if isinstance(each, Relation) else each for each in probability.events]
    if set(_letters(named)) != set(subjects):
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
    return Probability(probability.events, given, _joined(cursor, do, probability.do, script[0]))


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


def _joined(cursor: Cursor, left: Intervention, right: Intervention, first: Token) -> Intervention:
    return as_forced(cursor, [*left, *right], first).do


def averaged_over(cursor: Cursor, expectation: Expectation, first: Token) -> Term:
    """The subscript of `E_Z`, `E_{Z | x}` or `E_{z ~ P(z | x)}` names what is averaged."""
    start = cursor.token
    named = cursor.statement()
    body, given, do = expectation.body, expectation.given, expectation.do
    if cursor.accept("~"):
        start = cursor.token
        if cursor.peek(2).kind == "*":
            # The dot of `z ~ p(. | x)` stands for what is drawn.
            drawn = cursor.tokens[: cursor.position - 1]
            cursor.replace(3, [start, cursor.peek(), *drawn])
        named = cursor.expression() if cursor.peek().kind != "stop" else _any_law(cursor, named)
    if isinstance(named, Probability):
        subjects = [event.left if isinstance(event, Relation) else event for event in named.events]
        variables = [v for each in subjects for v in as_variables(cursor, each, start)]
        more, forced = named.given, named.do
    elif _sets_values(named, body):
        typed = cursor.typed(first, cursor.previous())
        cursor.note(f"the subscript of `{typed}` is read as an intervention")
        cursor.move_to(0)
        return Expectation(
            body, given, _joined(cursor, as_forced(cursor, read_slots(cursor), first).do, do, first)
        )
    else:
        variables = [v for each in _letters(named) for v in as_variables(cursor, each, start)]
        more, forced = read_conditions(cursor)
    given, do = tuple(dict.fromkeys((*given, *more))), _joined(cursor, do, forced, first)
    return _over(cursor, variables, body, given, do)


def _any_law(cursor: Cursor, named: Term) -> Term:
    law = cursor.advance()
    if law.text not in ("P", "p") and law.font != "set":
        raise cursor.error("expected a distribution, such as `P(z)`", cursor.previous())
    return named


def _sets_values(named: Term, body: Term) -> bool:
    """Whether the subscript is that of `E_x[Y]`: values that the body does not use."""
    parts, free = members(named), free_symbols(body)
    return all(isinstance(part, Relation | Forced) for part in parts) or (
        all(isinstance(part, Symbol) and part not in free for part in parts)
        and not any(variable_of(part) in _own_names(body) for part in parts)
    )


def _own_names(body: Term) -> set[str]:
    return {
        variable.name
        for part in outermost(body)
        for variable in ([part] if isinstance(part, Variable) else own_values(part))
    }


def _over(
    cursor: Cursor, variables: list[Variable], body: Term, given: Terms, do: Intervention
) -> Term:
    value_of = cursor.vocabulary.value_of
    parts = list(outermost(body))
    if any(isinstance(part, Variable) and part not in variables for part in parts):
        return Expectation(body, given, do)
    # What the subscript does not name is not averaged: `E_Z[E[Y | X, Z]]` is a function of `X`.
    others = [
        variable
        for part in parts
        if not isinstance(part, Variable)
        for variable in own_values(part)
        if variable not in variables and variable not in given
    ]
    indices = {variable: value_of(variable.name) for variable in variables}
    if not others and (_own_names(body) or not set(indices.values()) & set(free_symbols(body))):
        return Expectation(body, given, do)
    weight = Probability(tuple(takes(v, index) for v, index in indices.items()), given, do)
    return Sum(tuple(indices.values()), multiply((at_values(body, indices), weight)))
