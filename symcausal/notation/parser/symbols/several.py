"""One name for several variables or values: a set, a history, the parents, a list with dots."""

import re
from collections.abc import Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import variable_of
from symcausal.notation.parser.meanings.names import DIGITS, Meaning, loose
from symcausal.notation.parser.meanings.phrases import Listed, as_variables
from symcausal.notation.parser.meanings.scripts import Scripts, read_script, read_scripts, spelling
from symcausal.notation.parser.symbols.counterfactuals import counterfactual
from symcausal.notation.parser.symbols.values import marked
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Symbol, Term, Variable

_LAST = r"-?\d{1,5}|[nNpKT]"


def read_several(cursor: Cursor, head: Token, scripts: Scripts, accent: str) -> Term | None:
    """A letter that the model lacks may name a set, or all of `A_0, A_1, ...`."""
    names = cursor.sets.get(head.text) or cursor.sets.get(head.text.capitalize())
    if names and not accent and not (scripts.lower and scripts.lower[0][0].kind == "number"):
        value_of = cursor.vocabulary.value_of
        is_value = head.text not in cursor.sets or scripts.marks
        return _each(
            cursor, [value_of(n) if is_value else Variable(n) for n in names], scripts, head
        )
    script = scripts.lower[0] if scripts.lower else []
    if script and script[0].text.lower() == "pa":
        parents = as_variables(cursor, cursor.within(script, cursor.expression), head)
        value_of = cursor.vocabulary.value_of
        found = [value_of(each.name) if head.text.islower() else each for each in parents]
        return _each(cursor, found, Scripts(), head)
    series, index = _series(cursor, head.text), spelling(cursor, script)
    ends = re.fullmatch(rf"(?:(\d{{1,5}}):)?({_LAST})", index)
    if not series or head.text in cursor.counters:
        return None
    if not (accent == "bar" or head.font == "bold" or (ends and ends[1])):
        if accent or script or len(series) < 2:
            return None
        cursor.note(f"`{head.text}` is read as ({', '.join(v.name for v in series.values())})")
    low, high = 0, max(series)
    if ends:
        low, high = int(ends[1] or 0), high if ends[2].isalpha() else int(ends[2])
        del scripts.lower[0]
    return _each(cursor, [v for time, v in series.items() if low <= time <= high], scripts, head)


def read_parents(cursor: Cursor) -> Term:
    """`PA_X` and `pa(X)` are the parents of `X`; `pa_X` and `pa(x)` are their values."""
    is_compared, first = cursor.previous().kind == "=", cursor.advance()
    is_lowered = cursor.accept("_")
    script = read_script(cursor, lower=True)
    index, vocabulary = spelling(cursor, script if is_lowered else script[1:-1]), cursor.vocabulary
    numbered = [name for name in vocabulary.variables if name[1:].lstrip("_") == index]
    if index.isdecimal() and len(numbered) == 1:
        child: Term = Variable(numbered[0])
    else:
        child = cursor.within(script, cursor.expression)
    names = [
        p for each in as_variables(cursor, child, first) for p in vocabulary.parents(each.name)
    ]
    names = [name for name in dict.fromkeys(names) if name in vocabulary.variables]
    cursor.note(f"`{cursor.since(first)}` is read as {{{', '.join(names)}}}")
    is_value = first.text.islower() and (is_lowered or is_compared or isinstance(child, Symbol))
    found = [vocabulary.value_of(name) if is_value else Variable(name) for name in names]
    return _each(cursor, found, read_scripts(cursor), first)


def read_ellipsis(cursor: Cursor, term: Term, head: Token) -> Term:
    """The rest of `x_1, \\ldots, x_n`, where `n` is the model's last."""
    name = (
        term.name
        if isinstance(term, Symbol | Variable) and term == loose(cursor, term.name)
        else ""
    )
    letter = name.rstrip(DIGITS).rstrip("_")
    series, index = _series(cursor, letter), name.removeprefix(letter).lstrip("_")
    if not (series and index and [cursor.peek(i).text for i in (2, 3, 4)] == [",", letter, "_"]):
        return term
    cursor.move_to(cursor.position + 5)
    last = spelling(cursor, read_script(cursor, lower=True))
    if not re.fullmatch(_LAST, last):
        raise cursor.error("write out the members of this list", head, cursor.previous())
    times = range(int(index), (max(series) if last.isalpha() else int(last)) + 1)
    return _each(cursor, [v for time, v in series.items() if time in times], Scripts(), head)


def _series(cursor: Cursor, letter: str) -> dict[int, Meaning]:
    """The variables `A0, A1, ...`, or their values, by time. They may start at 1."""
    series, time = {}, 0
    while (found := loose(cursor, f"{letter}_{time}")) or time == 0:
        if found and variable_of(found):
            series[time] = found
        time += 1
    return series


def _each(cursor: Cursor, found: Sequence[Meaning], scripts: Scripts, head: Token) -> Listed:
    """Some variables or values, each with the same scripts."""
    cursor.spend(len(found), head)
    start, parts = cursor.position, []
    for each in found:
        cursor.move_to(start)
        parts.append(
            counterfactual(cursor, each, scripts, head)
            if isinstance(each, Variable)
            else marked(cursor, each, "", scripts, head)
        )
    return Listed(tuple(parts))
