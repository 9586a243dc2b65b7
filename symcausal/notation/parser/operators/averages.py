"""Probabilities, expectations, variances and covariances."""

import re
from fractions import Fraction

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.conventions import at_values, outermost, with_entries
from symcausal.notation.parser.meanings.interventions import Slot, assign
from symcausal.notation.parser.meanings.names import exact, loose
from symcausal.notation.parser.meanings.phrases import (
    as_number,
    is_score,
    read_conditions,
    read_events,
)
from symcausal.notation.parser.meanings.scripts import (
    read_group,
    read_script,
    read_scripts,
    spelling,
)
from symcausal.notation.source.spellings import AVERAGES, BRACKETS, COMPARISONS
from symcausal.notation.source.tokens import Token, outer
from symcausal.terms.arithmetic import ONE, subtract, takes
from symcausal.terms.binding import free_symbols, fresh, substitute, unfold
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
from symcausal.terms.walks import rewrite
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
    if token.text == "F" and cursor.peek(2).kind == "number":
        return False
    if token.text == "V":
        return after in BRACKETS
    if token.text == "P" and after == "_":
        named = cursor.peek(3 if cursor.peek(2).kind == "{" else 2).text
        if named in cursor.vocabulary.variables:
            return True
    if token.text in ("p", "f") and after in BRACKETS and _is_arithmetic(cursor):
        return False
    is_value = exact(cursor, token.text) is not None
    return (after in BRACKETS and not (is_value and cursor.peek().gap)) or (
        after in ("_", "^") and not is_value and _bracket_follows_script(cursor)
    )


def _is_arithmetic(cursor: Cursor) -> bool:
    """Whether a bracket holds a sum or a difference and no event, as in `p(1 - p)`."""
    inside = cursor.ahead(1, read_group)
    kinds = {inside[position].kind for position in outer(inside)}
    is_event = not kinds.isdisjoint((*COMPARISONS, "|", ",", "in")) or any(
        "taker" in t.text for t in inside
    )
    return not (is_event or kinds.isdisjoint("+-"))


def _is_name_with_index(cursor: Cursor) -> bool:
    """Whether `E_{12}` is a variable of the model."""
    letter, index = cursor.token.text, spelling(cursor, cursor.ahead(2, read_script))
    look_up = loose if index.isdecimal() else exact
    return look_up(cursor, f"{letter}_{index}") is not None


def _bracket_follows_script(cursor: Cursor) -> bool:
    return cursor.ahead(1, lambda _: (read_scripts(cursor), cursor.token.kind))[1] in BRACKETS


def read_average(cursor: Cursor) -> Term:
    first = cursor.advance()
    operator = AVERAGES[first.text]
    if cursor.token.kind == "^" and cursor.peek().text == "2":
        cursor.move_to(cursor.position + 1)
        cursor.replace(1, [first])
        cursor.descend()
        squared = Power(read_average(cursor), Constant(2))
        cursor.depth -= 1
        return squared
    script = []
    if is_labelled := cursor.token.kind in ("_", "^"):
        from symcausal.notation.parser.operators.densities import into_bracket
        from symcausal.notation.parser.operators.laws import read_subscript

        script = read_subscript(cursor, first)
        if operator == "P" and script:
            script = into_bracket(cursor, script, first)
    if first.text == "F":
        return _cumulative(cursor, script, first)
    if operator == "P":
        chance = _probability(cursor, script, first)
        if isinstance(chance, Probability):
            _record(cursor, chance, first, is_labelled)
        return chance
    if operator == "odds":
        chance = _probability(cursor, script, first)
        return Ratio(chance, subtract(ONE, chance))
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


def _record(cursor: Cursor, chance: Probability, first: Token, is_labelled: bool) -> None:
    """Keep what may be a density, and what may be no distribution at all."""
    if first.text == "f":
        subjects = (each.left if isinstance(each, Relation) else each for each in chance.events)
        cursor.densities.update({v.name: None for v in subjects if isinstance(v, Variable)})
    if first.text in ("P", "p", "f") and not (is_labelled or chance.given or chance.do):
        start = next(i for i in range(cursor.position)[::-1] if cursor.tokens[i] is first)
        if not any(token.kind in COMPARISONS for token in cursor.tokens[start : cursor.position]):
            cursor.marginals.append((chance, first, cursor.previous()))


def _cumulative(cursor: Cursor, script: list[Token], first: Token) -> Term:
    """`F_Y(y)` is `P(Y <= y)`."""
    density = _probability(cursor, script, first)
    if isinstance(density, Probability):
        below = {
            event: Relation(event.left, "<=", event.right)
            for event in density.events
            if isinstance(event, Relation) and event.comparison == "="
        }
        if len(below) == len(density.events):
            cursor.note("`F` is read as a distribution function")
            return Probability(tuple(below.values()), density.given, density.do)
    raise cursor.error("`F` is read only as in `F(y | x)`", first, cursor.previous())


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
        events += read_events(cursor)
        if not events:
            raise cursor.error("a probability needs an event", start)
    given, do = read_conditions(cursor, scores=not script)
    cursor.close(opener)
    probability = Probability(tuple(events), given, do)
    if not script:
        return _given_scores(cursor, probability)
    from symcausal.notation.parser.operators.densities import under_subscript

    return under_subscript(cursor, probability, script, first)


def _given_scores(cursor: Cursor, average: Average) -> Term:
    """`E[Y | e(X)]` is `E[Y | e(X) = e(x')]`, at the `x'` that is the unit's own value."""
    scores = [entry for entry in average.given if is_score(entry)]
    if not scores:
        return average
    for marginal, first, last in cursor.marginals:
        if marginal in scores:
            typed = cursor.typed(first, last)
            message = f"`{typed}` is not defined; define it, as in `let {typed} = Pr(A=1 | ...)`"
            raise cursor.error(message, first, last)
    taken, own = set(free_symbols(average)), {}
    for variable in dict.fromkeys(v for score in scores for v in random_variables(score)):
        usual = cursor.vocabulary.value_of(variable.name)
        own[variable] = fresh(usual, {usual, *taken})
        taken.add(own[variable])
    events = {score: Relation(score, "=", at_values(score, own)) for score in scores}
    is_own = Indicator(tuple(takes(variable, value) for variable, value in own.items()))
    return Sum(tuple(own.values()), Mul((is_own, with_entries(average, events))))


def _body(cursor: Cursor, is_named: bool = False) -> Term:
    """What is averaged. Nobody averages a constant, so in `E[y_1 - y]` and `E[E[Y | X = x]]` the
    values that are new are read as their variables; unless a subscript `is_named` for that."""
    first, known = cursor.token, len(cursor.symbols)
    body = as_number(cursor, cursor.formula(), first)
    if len(cursor.symbols) == known or cursor.integrals:
        return body
    new = cursor.met_since(known)
    whole = unfold(body) if cursor.defined else body
    if random_variables(whole):
        return body
    if any(True for _ in outermost(whole)):
        values, random = ([], body) if is_named else _with_own_conditions(cursor, whole, new, first)
    else:
        values, random = _with_variables(cursor, whole, new, first)
    for value in values:
        cursor.note(f"`{value.name}`, where it is averaged, is read as a random variable")
        del cursor.symbols[value.name.replace("_", "")]
    return random if values else body


def _with_variables(
    cursor: Cursor, body: Term, new: list[Symbol], first: Token
) -> tuple[list[Symbol], Term]:
    variables: dict[Symbol, Term] = {}
    for value in free_symbols(body):
        if value.of is None:
            continue
        index = value.name.removeprefix(cursor.vocabulary.value_of(value.of).name).lstrip("_")
        if value not in new or index not in ("", "0", "1"):
            return [], body
        slots: list[Slot] = [(None, Constant(int(index)))] if index else []
        variables[value] = Variable(value.of, assign(cursor, value.of, slots, first))
    return list(variables), substitute(body, variables)


def _with_own_conditions(
    cursor: Cursor, body: Term, new: list[Symbol], first: Token
) -> tuple[list[Symbol], Term]:
    typed = set(re.findall(r"\w+", cursor.text[first.start : cursor.previous().end]))
    is_lower_case = typed.isdisjoint(cursor.vocabulary.variables)
    fixed = (None,) if is_lower_case else (None, *cursor.treatment, *cursor.vocabulary.exposures)
    values = [value for value in free_symbols(body) if value in new and value.of not in fixed]
    changes: dict[Term, Term] = {takes(v.of, v): Variable(v.of) for v in values if v.of}
    random = rewrite(body, lambda t: with_entries(t, changes) if isinstance(t, Average) else t)
    inside = {value for part in outermost(random) for value in free_symbols(part)}
    is_plain = all(v == cursor.vocabulary.value_of(v.of or "") for v in values)
    if values and is_plain and inside.isdisjoint(values) and (is_lower_case or not values[1:]):
        return values, substitute(random, {v: Variable(v.of) for v in values if v.of})
    cursor.note(f"`{cursor.since(first)}` is averaged, but is read as a constant")
    return [], body


def _expectation(cursor: Cursor, script: list[Token], first: Token) -> Term:
    if cursor.token.kind in BRACKETS:
        opener = cursor.advance()
        body = _body(cursor, is_named=bool(script))
        given, do = read_conditions(cursor, scores=not script)
        cursor.close(opener)
    else:
        start = cursor.token
        body, given, do = as_number(cursor, cursor.product(), start), (), ()
        cursor.note(f"`{cursor.since(first)}` is read as the expectation of that whole product")
    expectation = Expectation(body, given, do)
    if not script:
        return _given_scores(cursor, expectation)
    from symcausal.notation.parser.operators.averaging import averaged_over

    return cursor.within(script, lambda: averaged_over(cursor, expectation, first))
