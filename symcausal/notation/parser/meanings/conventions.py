"""Readings that depend on a whole query or chain: bare capitals, Pearl's primes, stray letters."""

from collections.abc import Iterator, Mapping, Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import is_binary, variable_of
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import takes
from symcausal.terms.binding import free_symbols, fresh, substitute
from symcausal.terms.nodes import (
    Average,
    Constant,
    Covariance,
    Definition,
    Expectation,
    Independent,
    Logic,
    Named,
    Probability,
    Relation,
    Symbol,
    Term,
    Terms,
    Variable,
)
from symcausal.terms.walks import children, definitions_in, map_children, rewrite, subterms
from symcausal.terms.worlds import own_values


def settle(cursor: Cursor, terms: Sequence[Term], primes: bool = True) -> list[Term]:
    """Apply each convention to the terms of one query or chain, taken together."""
    settled = list(terms)
    symbols = cursor.symbols.values()
    if cursor.marked_capitals or cursor.uses or (cursor.marginals and cursor.is_chain):
        from symcausal.notation.parser.meanings.doubts import refuse_doubtful

        refuse_doubtful(cursor, settled)
    if any(each.of is None and each.name not in cursor.vocabulary.parameters for each in symbols):
        settled = _with_strays_placed(cursor, settled)
    if cursor.oriented or any(
        each.name[-1] in "'01r" and is_binary(cursor.vocabulary, each.of) for each in symbols
    ):
        settled = _with_truth_values(cursor, settled, primes and not cursor.is_quantified)
    if cursor.has_bare_variables or cursor.is_chain:
        settled = _for_all_values(cursor, settled)
        if any(each.name.endswith("bar") for each in symbols):
            settled = _with_truth_values(
                cursor, settled
            )  # the plain letter may have been a capital
    if cursor.has_propositions:
        settled = _as_propositions(cursor, settled)
    return settled


def settle_assumption(cursor: Cursor, statement: Term, first: Token, last: Token) -> Term:
    """An assumption speaks of all values of its symbols, unless they are read as numbers."""
    if all(not s.of or s == cursor.vocabulary.value_of(s.of) for s in free_symbols(statement)):
        return settle(cursor, [statement])[0]
    from symcausal.notation.parser.meanings import doubts

    if isinstance(statement, Logic) and statement.connective == "and":
        parts = (settle_assumption(cursor, part, first, last) for part in statement.parts)
        return Logic("and", tuple(parts))
    is_for_all = cursor.is_quantified or doubts.is_for_all(cursor, statement)
    if not is_for_all:
        doubts.refuse_halved(cursor, statement, first, last)
    (statement,) = settle(cursor, [statement], primes=not is_for_all)
    doubts.refuse_particular(cursor, statement, first, last)
    return statement


def _free(terms: Sequence[Term]) -> dict[Symbol, None]:
    return dict.fromkeys(symbol for term in terms for symbol in free_symbols(term))


def variables_taking(term: Term) -> dict[Symbol, list[str]]:
    """For each symbol, the variables that are said to equal it, or are set to it."""
    found: dict[Symbol, list[str]] = {}
    for part in subterms(term):
        pairs = part.do if isinstance(part, Variable | Average) else ()
        if (
            isinstance(part, Relation)
            and part.comparison == "="
            and isinstance(part.left, Variable)
        ):
            pairs = ((part.left.name, part.right),)
        for name, value in pairs:
            if isinstance(value, Symbol):
                found.setdefault(value, []).append(name)
    return found


def _with_strays_placed(cursor: Cursor, terms: list[Term]) -> list[Term]:
    """A letter that the model lacks is a value of `Y` if it stands in `Y = k`."""
    taking: dict[Symbol, list[str]] = {}
    for term in reversed(terms):
        taking |= variables_taking(term)
    values: dict[Symbol, Term] = {}
    for symbol in _free(terms):
        if symbol.of is None and symbol.name not in cursor.vocabulary.parameters:
            if symbol in taking:
                values[symbol] = Symbol(symbol.name, taking[symbol][0])
            else:
                cursor.note(f"`{symbol.name}` is not defined, and is read as any number")
    return _substituted(terms, values)


def _with_truth_values(cursor: Cursor, terms: list[Term], primes: bool = False) -> list[Term]:
    """Pearl's reading of a binary variable: `x` is 1 and `x'` is 0; `x_1` is 1 and `x_0` is 0."""
    vocabulary = cursor.vocabulary
    marks = {
        symbol: symbol.name[len(symbol.of) :].lstrip("_")
        for symbol in _free(terms)
        if symbol.of and is_binary(vocabulary, symbol.of)
        if symbol.name.startswith(vocabulary.value_of(symbol.of).name)
    }
    truths = {"": 1, "'": 0} if primes and "'" in marks.values() else {}
    numbered = {(symbol.of, mark) for symbol, mark in marks.items()}
    if any(mark == "bar" and (of, "") in numbered for of, mark in numbered):
        truths |= {"": 1, "bar": 0}
    if not cursor.is_quantified and not any(mark == "2" for _, mark in numbered):
        truths |= {"1": 1, "0": 0}
    values = {symbol: truths[mark] for symbol, mark in marks.items() if mark in truths}
    values |= {s: 1 for s, mark in marks.items() if not mark and s.of in cursor.oriented}
    if values:
        named = sorted((symbol.name, value) for symbol, value in values.items())
        listed = ", ".join(f"`{name}` is {value}" for name, value in named)
        cursor.note(f"values of binary variables are read as true and false: {listed}")
    return _substituted(terms, {symbol: Constant(value) for symbol, value in values.items()})


def _as_propositions(cursor: Cursor, terms: list[Term]) -> list[Term]:
    """Beside `¬C`, a plain `C` or `E` says that the variable is true."""
    vocabulary = cursor.vocabulary
    true = [
        symbol
        for symbol in _free(terms)
        if symbol.of and symbol == vocabulary.value_of(symbol.of)
        if symbol not in cursor.symbols.values()
        if set(vocabulary.values.get(symbol.of, ())) <= {0, 1}
    ]
    if true:
        names = ", ".join(sorted(f"`{symbol.of}`" for symbol in true))
        cursor.note(f"beside a negation, a variable with no value is read as being 1: {names}")
    return _substituted(terms, dict.fromkeys(true, Constant(1)))


def _substituted(terms: list[Term], values: Mapping[Symbol, Term]) -> list[Term]:
    """Substitute in the terms, and in the definitions that they use."""
    if not values:
        return terms
    renewed: dict[Definition, Definition] = {}

    def renew(part: Term) -> Term:
        return Named(renewed[part.definition], part.arguments) if isinstance(part, Named) else part

    for each in definitions_in(*terms):
        inner = {symbol: value for symbol, value in values.items() if symbol not in each.parameters}
        body = rewrite(substitute(each.body, inner), renew)
        renewed[each] = each if body == each.body else Definition(each.name, each.parameters, body)
    return [rewrite(substitute(term, values), renew) for term in terms]


def outermost(term: Term) -> Iterator[Variable | Average]:
    """The variables and averages of a term that stand within no average."""
    if isinstance(term, Variable | Average):
        yield term
    elif not isinstance(term, Independent):
        for child in children(term):
            yield from outermost(child)


def _for_all_values(cursor: Cursor, terms: list[Term]) -> list[Term]:
    """Outside any expectation, `P(Y | X)` speaks of all values `y` and `x`."""
    parts = [part for term in terms for part in outermost(term)]
    averages = [part for part in parts if not isinstance(part, Variable)]
    bare = dict.fromkeys(variable for average in averages for variable in own_values(average))
    loose = dict.fromkeys(part for part in parts if isinstance(part, Variable) and part not in bare)
    values: dict[Variable, Symbol] = {}
    if loose:
        free = _free(terms)
        values = {v: same for v in loose if not v.do and (same := Symbol(v.name, v.name)) in free}
        if len(values) < len(loose):
            return terms
    clashes = {variable: set[Term]() for variable in bare}
    for average in averages:
        own = own_values(average)
        others = (
            [*own, *(part for part in subterms(average) if isinstance(part, Symbol))] if own else []
        )
        for variable in own:
            clashes[variable].update(
                other for other in others if variable_of(other) == variable.name
            )
    for variable in bare:
        symbol = cursor.vocabulary.value_of(variable.name)
        found = [values.get(e) if isinstance(e, Variable) else e for e in clashes[variable]]
        taken = {each for each in found if isinstance(each, Symbol)}
        if symbol in taken:
            typed = {part for term in terms for part in subterms(term) if isinstance(part, Symbol)}
            symbol = fresh(symbol, taken | typed)
            cursor.note(f"a bare `{variable.name}` is read as taking any value `{symbol.name}`")
        values[variable] = symbol
    return [at_values(term, values) for term in terms]


def at_values(term: Term, values: Mapping[Variable, Symbol]) -> Term:
    """Fix the unit's own value of some variables, wherever a term depends on it."""
    if isinstance(term, Variable):
        return values.get(term, term)
    if isinstance(term, Independent):
        return term
    if not isinstance(term, Average):
        return map_children(term, lambda child: at_values(child, values))
    return with_entries(
        term,
        {
            variable: takes(variable, values[variable])
            for variable in own_values(term)
            if variable in values
        },
    )


def with_entries(average: Average, changes: Mapping[Term, Term]) -> Average:
    """An average with some of its events or conditions replaced."""

    def changed(entries: Terms) -> Terms:
        return tuple([changes.get(entry, entry) for entry in entries])

    match average:
        case Probability(events, given, do):
            return Probability(changed(events), changed(given), do)
        case Expectation(body, given, do):
            return Expectation(body, changed(given), do)
        case Covariance(left, right, given, do):
            return Covariance(left, right, changed(given), do)
