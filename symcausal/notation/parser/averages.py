"""Probabilities, expectations, variances and covariances."""

from fractions import Fraction

from symcausal.notation.parser.conventions import at_values, outermost, with_entries
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.effects import read_response_type
from symcausal.notation.parser.interventions import Slot, assign
from symcausal.notation.parser.laws import averaged_over, read_subscript, under_subscript
from symcausal.notation.parser.names import exact, loose
from symcausal.notation.parser.phrases import (
    as_number,
    is_score,
    read_conditions,
    read_events,
)
from symcausal.notation.parser.scripts import read_script, read_scripts, spelling
from symcausal.notation.source.spellings import AVERAGES, BRACKETS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import takes
from symcausal.terms.binding import free_symbols, fresh, substitute
from symcausal.terms.nodes import (
    Average,
    Constant,
    Covariance,
    Expectation,
    Indicator,
    Mul,
    Power,
    Probability,
    Ratio,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.worlds import random_variables


def is_average(cursor: Cursor) -> bool:
    """`P` and `E` directly before a bracket are operators; otherwise the model's names win."""
    token, after = cursor.token, cursor.peek().kind
    if token.text not in AVERAGES or token.kind != "word":
        return False
    if token.font == "operator" or (token.text in ("P", "E") and after in BRACKETS):
        return True
    if cursor.defines(token.text) or cursor.vocabulary.has(token.text):
        return False
    if after == "_" and cursor.peek(2).kind == "{" and _is_name_with_index(cursor):
        return False
    if token.text == "E":
        return after not in ("stop", "=", ",", "|", ")", "]")
    if token.text == "V":
        return after in BRACKETS
    is_value = exact(cursor, token.text) is not None
    return (after in BRACKETS and not (is_value and cursor.peek().gap)) or (
        after in ("_", "^") and not is_value and _bracket_follows_script(cursor)
    )


def _is_name_with_index(cursor: Cursor) -> bool:
    """Whether `E_{12}` is a variable of the model."""
    start, letter = cursor.position, cursor.token.text
    cursor.move_to(start + 2)
    index = spelling(cursor, read_script(cursor))
    cursor.move_to(start)
    look_up = loose if index.isdecimal() else exact
    return look_up(cursor, f"{letter}_{index}") is not None


def _bracket_follows_script(cursor: Cursor) -> bool:
    start = cursor.position
    cursor.advance()
    read_scripts(cursor)
    found = cursor.token.kind in BRACKETS
    cursor.move_to(start)
    return found


def read_average(cursor: Cursor) -> Term:
    first = cursor.advance()
    operator = AVERAGES[first.text]
    script = read_subscript(cursor, first)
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
        if events and cursor.previous().text == ";":
            if start.text == "do":
                cursor.move_to(cursor.position - 1)
                cursor.replace(1, [cursor.token.but("|", ";")])
                break
            cursor.note("a `;` between events is read as `and`")
        events += read_response_type(cursor) or read_events(cursor)
        if not events:
            raise cursor.error("a probability needs an event", start)
    given, do = read_conditions(cursor, scores=not script)
    cursor.close(opener)
    probability = Probability(tuple(events), given, do)
    if not script:
        return _given_scores(cursor, probability)
    return under_subscript(cursor, probability, script, first)


def _given_scores(cursor: Cursor, average: Average) -> Term:
    """`E[Y | e(X)]` is `E[Y | e(X) = e(x')]`, at the `x'` that is the unit's own value."""
    scores = [entry for entry in average.given if is_score(entry)]
    if not scores:
        return average
    taken, own = set(free_symbols(average)), {}
    for variable in dict.fromkeys(v for score in scores for v in random_variables(score)):
        usual = cursor.vocabulary.value_of(variable.name)
        own[variable] = fresh(usual, {usual, *taken})
        taken.add(own[variable])
    events = {score: Relation(score, "=", at_values(score, own)) for score in scores}
    is_own = Indicator(tuple(takes(variable, value) for variable, value in own.items()))
    return Sum(tuple(own.values()), Mul((is_own, with_entries(average, events))))


def _body(cursor: Cursor) -> Term:
    """What is averaged. Some authors write `E[y_1 - y | x]` for `E[Y_1 - Y | x]`."""
    first, known = cursor.token, len(cursor.symbols)
    body = as_number(cursor, cursor.formula(), first)
    if len(cursor.symbols) == known or cursor.integrals or any(True for _ in outermost(body)):
        return body
    new = cursor.met_since(known)
    variables: dict[Symbol, Term] = {}
    for value in free_symbols(body):
        if value.of is None:
            continue
        index = value.name.removeprefix(cursor.vocabulary.value_of(value.of).name).lstrip("_")
        if value not in new or index not in ("", "0", "1"):
            return body
        slots: list[Slot] = [(None, Constant(int(index)))] if index else []
        variables[value] = Variable(value.of, assign(cursor, value.of, slots, first))
    for value in variables:
        cursor.note(f"`{value.name}`, where it is averaged, is read as a random variable")
        del cursor.symbols[value.name.replace("_", "")]
    return substitute(body, variables)


def _expectation(cursor: Cursor, script: list[Token], first: Token) -> Term:
    if cursor.token.kind in BRACKETS:
        opener = cursor.advance()
        body = _body(cursor)
        given, do = read_conditions(cursor, scores=not script)
        cursor.close(opener)
    else:
        start = cursor.token
        body, given, do = as_number(cursor, cursor.product(), start), (), ()
        cursor.note(f"`{cursor.since(first)}` is read as the expectation of that whole product")
    expectation = Expectation(body, given, do)
    if not script:
        return _given_scores(cursor, expectation)
    return cursor.within(script, lambda: averaged_over(cursor, expectation, first))
