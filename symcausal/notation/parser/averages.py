"""Probabilities, expectations, variances and covariances."""

from fractions import Fraction

from symcausal.notation.parser.conventions import at_values, outermost
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.effects import read_response_type
from symcausal.notation.parser.interventions import as_forced, read_slots, variable_of
from symcausal.notation.parser.names import exact
from symcausal.notation.parser.phrases import (
    Forced,
    as_number,
    as_variables,
    members,
    read_conditions,
    read_events,
)
from symcausal.notation.parser.scripts import read_script
from symcausal.notation.parser.spellings import AVERAGES, BRACKETS
from symcausal.notation.parser.statements import read_cuts
from symcausal.notation.parser.tokens import Token
from symcausal.terms.arithmetic import multiply, takes
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import (
    Constant,
    Covariance,
    Expectation,
    Intervention,
    Mul,
    Power,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.worlds import own_values


def is_average(cursor: Cursor) -> bool:
    """`P` and `E` directly before a bracket are operators; otherwise the model's names win."""
    token, after = cursor.token, cursor.peek().kind
    if token.text not in AVERAGES or token.kind != "word":
        return False
    if token.font == "operator" or (token.text in ("P", "E") and after in BRACKETS):
        return True
    if token.text in cursor.defined or cursor.vocabulary.has(token.text):
        return False
    if token.text == "E":
        return after not in ("stop", "=", ",", "|", ")", "]")
    if token.text == "V":
        return after in BRACKETS
    is_value = exact(cursor, token.text) is not None
    return (after in BRACKETS and not (is_value and cursor.peek().gap)) or (
        after == "_" and not is_value and _bracket_follows_script(cursor)
    )


def _bracket_follows_script(cursor: Cursor) -> bool:
    start = cursor.position
    cursor.move_to(start + 2)
    read_script(cursor, lower=True)
    found = cursor.token.kind in BRACKETS
    cursor.move_to(start)
    return found


def read_average(cursor: Cursor) -> Term:
    first = cursor.advance()
    operator = AVERAGES[first.text]
    script = read_script(cursor, lower=True) if cursor.accept("_") else []
    if len(script) == 1 and script[0].text in ("P", "p") and not exact(cursor, script[0].text):
        script = []
    if operator == "P":
        return _probability(cursor, script, first)
    if operator == "E":
        return _expectation(cursor, script, first)
    opener = cursor.open()
    left = right = _body(cursor)
    if operator in ("Cov", "Corr"):
        cursor.expect(",", "a comma and a second quantity")
        right = _body(cursor)
    given, do = read_conditions(cursor)
    cursor.close(opener)
    if script:
        cursor.note(f"the subscript of `{first.text}` is read as a label")
    covariance, half = Covariance(left, right, given, do), Constant(Fraction(1, 2))
    if operator == "Corr":
        variances = (Covariance(left, left, given, do), Covariance(right, right, given, do))
        return Ratio(covariance, Power(Mul(variances), half))
    return Power(covariance, half) if operator == "SD" else covariance


def _probability(cursor: Cursor, script: list[Token], first: Token) -> Term:
    opener = cursor.open()
    events: list[Term] = []
    while not events or cursor.accept(","):
        start = cursor.token
        events += read_response_type(cursor) or read_events(cursor)
        if not events:
            raise cursor.error("a probability needs an event", start)
    given, do = read_conditions(cursor)
    cursor.close(opener)
    probability = Probability(tuple(events), given, do)
    if not script:
        return probability
    if script[0].text in ("G", "D") and script[1:2] and script[1].kind == "_":
        return _in_cut_diagram(cursor, probability, script)
    if _labels_density(cursor, script, probability):
        return probability
    forced = cursor.within(script, lambda: as_forced(cursor, read_slots(cursor), first))
    return Probability(probability.events, given, _joined(cursor, forced.do, do, first))


def _subject(entry: Term) -> str | None:
    return variable_of(entry.left if isinstance(entry, Relation) else entry)


def _labels_density(cursor: Cursor, script: list[Token], probability: Probability) -> bool:
    """Whether the subscript only repeats the variables, as in `f_X(x)` and `f_{Y|X}(y|x)`."""
    if any(token.kind in ("=", "'") for token in script):
        return False

    def read() -> list[Term]:
        found = members(cursor.statement())
        return found + members(cursor.statement()) if cursor.accept("|") else found

    listed = [
        factor
        for each in cursor.within(script, read)
        for factor in (each.factors if isinstance(each, Mul) else (each,))
    ]
    if not all(isinstance(each, Variable) and not each.do for each in listed):
        return False
    named = {variable_of(each) for each in listed}
    events = {_subject(event) for event in probability.events}
    return named in (events, events | {_subject(each) for each in probability.given})


def _in_cut_diagram(cursor: Cursor, probability: Probability, script: list[Token]) -> Term:
    """With the arrows into `X` cut, to condition on `X` is to set it."""
    into, out_of = cursor.within(script, lambda: read_cuts(cursor))
    do, given = dict(probability.do), []
    for entry in probability.given:
        match entry:
            case Relation(Variable(name, ()), "=", value) if name in into:
                do[name] = value
            case Variable(name, ()) if name in into:
                do[name] = cursor.vocabulary.value_of(name)
            case _:
                given.append(entry)
    if out_of or not set(into) <= do.keys():
        message = "a probability in a cut diagram must condition on each variable whose incoming arrows are cut, and can cut no outgoing ones"
        raise cursor.error(message, script[0], script[-1])
    return Probability(probability.events, tuple(given), tuple(do.items()))


def _joined(cursor: Cursor, left: Intervention, right: Intervention, first: Token) -> Intervention:
    return as_forced(cursor, [*left, *right], first).do


def _body(cursor: Cursor) -> Term:
    """What is averaged. Some authors write `E[y | x]` for `E[Y | x]`."""
    first, known = cursor.token, len(cursor.symbols)
    body = as_number(cursor, cursor.formula(), first)
    if len(cursor.symbols) > known and not any(True for _ in outermost(body)):
        values = [symbol for symbol in free_symbols(body) if symbol.of]
        new = list(cursor.symbols.values())[known:]
        if len(values) == 1 and values[0] in new and not cursor.integrals:
            (value,) = values
            if value.of and value == cursor.vocabulary.value_of(value.of):
                cursor.note(
                    f"`{value.name}`, where it is averaged, is read as the variable `{value.of}`"
                )
                del cursor.symbols[value.name.replace("_", "")]
                return substitute(body, {value: Variable(value.of)})
    return body


def _expectation(cursor: Cursor, script: list[Token], first: Token) -> Term:
    if cursor.token.kind in BRACKETS:
        opener = cursor.advance()
        body = _body(cursor)
        given, do = read_conditions(cursor)
        cursor.close(opener)
    else:
        start = cursor.token
        body, given, do = as_number(cursor, cursor.product(), start), (), ()
        cursor.note(f"`{cursor.since(first)}` is read as the expectation of that whole product")
    expectation = Expectation(body, given, do)
    if not script:
        return expectation
    return cursor.within(script, lambda: _averaged_over(cursor, expectation, first))


def _averaged_over(cursor: Cursor, expectation: Expectation, first: Token) -> Term:
    """The subscript of `E_Z`, `E_{Z | x}` or `E_{z ~ P(z | x)}` names what is averaged."""
    start = cursor.token
    named = cursor.statement()
    body, given, do = expectation.body, expectation.given, expectation.do
    if cursor.accept("~"):
        start = cursor.token
        named = cursor.expression() if cursor.peek().kind != "stop" else _any_law(cursor, named)
    if isinstance(named, Probability):
        subjects = [event.left if isinstance(event, Relation) else event for event in named.events]
        variables = [v for each in subjects for v in as_variables(cursor, each, start)]
        more, forced = named.given, named.do
    elif _sets_values(named, body):
        cursor.note(
            f"the subscript of `{cursor.typed(first, cursor.previous())}` is read as an intervention"
        )
        cursor.move_to(0)
        return Expectation(
            body, given, _joined(cursor, as_forced(cursor, read_slots(cursor), first).do, do, first)
        )
    else:
        parts = [
            f
            for each in members(named)
            for f in (each.factors if isinstance(each, Mul) else (each,))
        ]
        variables = [v for each in parts for v in as_variables(cursor, each, start)]
        more, forced = read_conditions(cursor)
    given, do = tuple(dict.fromkeys((*given, *more))), _joined(cursor, do, forced, first)
    return _over(cursor, variables, body, given, do)


def _any_law(cursor: Cursor, named: Term) -> Term:
    if cursor.advance().text not in ("P", "p"):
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
