"""A name with all that is attached to it: `Y_{x,m}`, `L_1^{a_0}`, `Y_i(1)`, `y'_{x'}`, `x^2`."""

import re
from collections.abc import Sequence

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.interventions import (
    Slot,
    ancestors,
    as_slots,
    assign,
    is_binary,
    read_slots,
    treatments,
    variable_of,
)
from symcausal.notation.parser.names import (
    DIGITS,
    Meaning,
    exact,
    is_own_value,
    is_variable,
    loose,
    meaning,
    parted,
    spelt_out,
    unknown,
)
from symcausal.notation.parser.numbers import raised
from symcausal.notation.parser.phrases import (
    Forced,
    Listed,
    Outcome,
    as_number,
    as_variables,
    members,
)
from symcausal.notation.parser.scripts import (
    Scripts,
    read_script,
    read_scripts,
    spelling,
    without_unit,
)
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import multiply
from symcausal.terms.nodes import Add, Average, Call, Constant, Relation, Symbol, Term, Variable
from symcausal.terms.walks import subterms
from symcausal.terms.worlds import random_variables, under

_WORLD_BRACKETS = ("(", "[", r"\{")
_UNITS = ("u", "U", "omega", "ω")
_LAST = r"-?\d{1,5}|[nNpKT]"
_ATTACHED = ("_", "^", "'", "*", *_WORLD_BRACKETS)


def read_reference(cursor: Cursor, accent: str = "") -> Term | None:
    """None, with nothing read, if the name means nothing in the model."""
    start, head = cursor.position, cursor.advance()
    if cursor.token.kind not in _ATTACHED and not accent:
        found = exact(cursor, head.text)
        if found is not None:
            return found if isinstance(found, Variable) else _remembered(cursor, found)
    scripts = read_scripts(cursor)
    if not (Symbol("i") in cursor.bound and head.text.islower()):
        scripts.lower = [kept for each in scripts.lower if (kept := without_unit(cursor, each))]
    if group := _group(cursor, head, scripts, accent):
        return group
    found = _with_index(cursor, head, scripts)
    if found is None:
        cursor.move_to(start)
        return None
    if not accent and _is_complement(cursor, found, scripts):
        accent, scripts.upper = "bar", []
    if isinstance(found, Variable) and (accent or scripts.marks):
        if not is_own_value(cursor, found.name):
            cursor.note(f"`{found.name}` with a mark on it is read as a value of `{found.name}`")
        found = cursor.vocabulary.value_of(found.name)
    if isinstance(found, Variable):
        return _counterfactual(cursor, found, scripts, head)
    return _marked(cursor, found, accent, scripts, head)


def _is_complement(cursor: Cursor, found: Meaning, scripts: Scripts) -> bool:
    """Whether the `c` of `A^c` is no value of another variable."""
    if [[token.text for token in each] for each in scripts.upper] != [["c"]]:
        return False
    name = variable_of(found)
    is_free = name == "C" or not (cursor.is_name("c") or cursor.has_lettered_arms)
    return is_free and is_binary(cursor.vocabulary, name)


def _with_index(cursor: Cursor, head: Token, scripts: Scripts) -> Meaning | None:
    """The meaning of the letter, joined with its subscript where that is part of the name."""
    name = head.text
    found = exact(cursor, name)
    if scripts.lower:
        script = scripts.lower[0]
        ends = [len(script)]
        if found is None:
            ends += [i for i, token in enumerate(script[:20]) if token.kind == ","][::-1]
        for end in ends:
            index = spelling(cursor, script[:end])
            joined = exact(cursor, f"{name}_{index}")
            if joined is None and index.isdecimal():
                joined = loose(cursor, name + index)
            if joined is None and (found is None or not index.isascii()) and index:
                joined = loose(cursor, f"{name}_{index}")
            if joined is not None:
                scripts.lower[:1] = [script[end + 1 :]] if script[end + 1 :] else []
                return joined
    found = found or meaning(cursor, name)
    if found is None and name[-1:] in ("0", "1") and is_variable(cursor.vocabulary, name[:-1]):
        scripts.lower.insert(0, [head.but("number", name[-1])])
        return Variable(name[:-1])
    return found


def is_parents(cursor: Cursor) -> bool:
    word = cursor.token.text
    is_applied = cursor.peek().kind in ("(", "_")
    return word.lower() in ("pa", "parents") and is_applied and not loose(cursor, word)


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


def _each(cursor: Cursor, found: Sequence[Meaning], scripts: Scripts, head: Token) -> Listed:
    """Some variables or values, each with the same scripts."""
    cursor.spend(len(found), head)
    start, parts = cursor.position, []
    for each in found:
        cursor.move_to(start)
        parts.append(
            _counterfactual(cursor, each, scripts, head)
            if isinstance(each, Variable)
            else _marked(cursor, each, "", scripts, head)
        )
    return Listed(tuple(parts))


def _group(cursor: Cursor, head: Token, scripts: Scripts, accent: str) -> Term | None:
    """A letter that the model lacks may name a set, or all of `A_0, A_1, ...`."""
    if loose(cursor, head.text) or head.text[-1:].isdecimal():
        return None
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


def _remembered(cursor: Cursor, symbol: Symbol) -> Symbol:
    """One symbol for `x_1` and `x_{1}`: the one that was typed first."""
    known = cursor.symbols.setdefault(symbol.name.replace("_", ""), symbol)
    return known if known.of == symbol.of and not cursor.vocabulary.has(symbol.name) else symbol


def _marked(cursor: Cursor, symbol: Symbol, accent: str, scripts: Scripts, head: Token) -> Term:
    """A value or a parameter. A value with an intervention on it, `y_x`, is an outcome."""
    name, marks, lower = symbol.name + accent, scripts.marks, list(scripts.lower)
    if lower and (symbol.of is None or _is_index(cursor, lower[0])):
        index = list(lower.pop(0))
        while index[-1].kind in ("'", "*") and len(index) > 1:
            marks += index.pop().kind
        text = spelt_out(spelling(cursor, index))
        if symbol.name in cursor.vocabulary.parameters and not text.isdecimal():
            raise unknown(cursor, f"{name}_{text}", head)
        name += (
            text if scripts.braced and text.isdecimal() and name[-1] not in DIGITS else f"_{text}"
        )
    if lower and symbol.of and not scripts.braced and lower[0][-1].kind == "'" and not marks:
        # TeX sets the prime of `y_x'` on the `y`; in plain text it can only be meant for the `x`.
        if owner_is_head := cursor.is_latex:
            lower[0], marks = lower[0][:-1], "'"
        owner = head.text if owner_is_head else lower[0][0].text
        cursor.note(f"the prime in `{cursor.since(head)}` is read as belonging to `{owner}`")
    value = _remembered(cursor, Symbol(name + marks, symbol.of))
    if symbol.of is None:
        if lower:
            raise unknown(cursor, name, head)
        return _with_powers(cursor, _constant_or(cursor, value, scripts), scripts.upper, head)
    for script in scripts.upper:
        if [token.kind for token in script] == ["(", "number", ")"]:
            message = f"`{cursor.since(head)}` may be a value or a counterfactual; use a subscript"
            raise cursor.error(message, head, cursor.previous())
    worlds = [script for script in scripts.upper if _sets_a_cause(cursor, script, symbol.of)]
    slots = [slot for script in lower + worlds for slot in _slots(cursor, script)]
    if _is_world_in_brackets(cursor, symbol.of):
        opener = cursor.advance()
        slots += read_slots(cursor)
        cursor.close(opener)
    term: Term = value
    if slots:
        term = Outcome(Variable(symbol.of, assign(cursor, symbol.of, slots, head)), value)
        skip_unit(cursor)
    return _with_powers(cursor, term, [each for each in scripts.upper if each not in worlds], head)


def _constant_or(cursor: Cursor, symbol: Symbol, scripts: Scripts) -> Term:
    if symbol.name in cursor.counters:
        return Constant(cursor.counters[symbol.name])
    if symbol.name in cursor.vocabulary.parameters or symbol in cursor.bound:
        return symbol
    if symbol.name == "pi" and cursor.token.kind != "(":
        if cursor.is_chain:
            cursor.note("`pi` is not defined, and is read as the number 3.14...")
        return Call("pi")
    if symbol.name == "e" and scripts.upper:
        first = scripts.upper[0][0] if scripts.upper[0] else cursor.previous()
        exponent = cursor.within(scripts.upper.pop(0), cursor.expression)
        return Call("exp", (as_number(cursor, exponent, first),))
    return symbol


def _is_index(cursor: Cursor, script: list[Token]) -> bool:
    """Whether a subscript tells values apart, as in `x_1` and `h_{max}`, and forces nothing."""
    first = script[0]
    if any(token.kind not in ("'", "*") for token in script[1:]):
        return first.text in cursor.counters
    return first.kind == "number" or (
        first.kind == "word"
        and not loose(cursor, first.text)
        and (len(first.text) == 1 or not all(exact(cursor, letter) for letter in first.text))
    )


def _sets_a_cause(cursor: Cursor, script: list[Token], variable: str) -> bool:
    """Whether the superscript in `y^a` is an intervention, and not a power."""
    for token in script:
        found = loose(cursor, token.text) if token.kind == "word" else None
        name = found.of if isinstance(found, Symbol) else found.name if found else None
        if token.kind == "=" or (name and name in ancestors(cursor.vocabulary, variable)):
            return True
    return False


def _is_world_in_brackets(cursor: Cursor, variable: str) -> bool:
    """Whether `y(x)`, with nothing but values of its causes in the bracket, is `y_x`."""
    if cursor.token.kind != "(" or cursor.token.gap or cursor.token.font:
        return False
    inside: list[Token] = []
    while (token := cursor.peek(len(inside) + 1)).kind in ("word", "number", ",", "'", "="):
        inside.append(token)
    return token.kind == ")" and _sets_a_cause(cursor, inside, variable)


def _with_powers(cursor: Cursor, base: Term, powers: list[list[Token]], head: Token) -> Term:
    if len(powers) > 1:
        raise cursor.error("a double superscript needs brackets", head, cursor.previous())
    for script in powers:
        exponent = as_number(cursor, cursor.within(script, cursor.expression), head)
        base = raised(cursor, as_number(cursor, base, head), exponent, head)
    return base


def _slots(cursor: Cursor, script: list[Token]) -> list[Slot]:
    if len(script) == 1 and script[0].kind == "number" and script[0].text in ("00", "01"):
        script = parted(script[0], list(script[0].text))
    arm = {"t": "1", "c": "0"}.get(script[0].text.lower()) if len(script) == 1 else None
    if arm and cursor.has_lettered_arms:
        cursor.note("as scripts, `t` and `c` are read as treated and control: 1 and 0")
        script = [script[0].but("number", arm)]
    return cursor.within(script, lambda: read_slots(cursor))


def _counterfactual(cursor: Cursor, variable: Variable, scripts: Scripts, head: Token) -> Term:
    lower, upper = (
        [script for script in each if not _says_observed(cursor, script)]
        for each in (scripts.lower, scripts.upper)
    )
    slots = [slot for script in lower for slot in _slots(cursor, script)]
    powers = []
    for script in upper:
        if _is_power(cursor, variable.name, script, bool(slots)):
            cursor.note(f"the superscript in `{cursor.since(head)}` is read as a power")
            powers.append(script)
        else:
            slots += _slots(cursor, script)
    factor = None
    is_closed = skip_unit(cursor) or (powers and (slots or cursor.token.gap))
    if not is_closed and cursor.token.kind in _WORLD_BRACKETS:
        opener, is_plain = cursor.advance(), not slots
        content = cursor.statement()
        cursor.close(opener)
        # `Y [X = x]` has the indicator of an event.
        is_factor = opener.kind != "(" and isinstance(content, Relation)
        is_adjacent = is_plain and not opener.gap
        if is_factor and is_adjacent and not cursor.is_latex:
            is_factor = not _sets_cause(cursor, content, variable.name)
        if not is_factor and _is_intervention(cursor, variable.name, content, is_adjacent):
            slots += as_slots(cursor, content, opener)
            skip_unit(cursor)
        else:
            if opener.kind == "(" or is_factor:
                cursor.note(f"`{cursor.since(head)}` is read as a product")
            factor = as_number(cursor, content, opener)
            factor = _with_powers(cursor, factor, read_scripts(cursor).upper, opener)
    if slots:
        variable = Variable(variable.name, assign(cursor, variable.name, slots, head))
    term = _with_powers(cursor, variable, powers, head)
    return term if factor is None else multiply((term, factor))


def _sets_cause(cursor: Cursor, content: Term, variable: str) -> bool:
    """In plain text, `Y[X=1]` is a counterfactual if `X` is a cause of `Y`."""
    match content:
        case Relation(Variable(name, ()), "=", _) if name in ancestors(cursor.vocabulary, variable):
            cursor.note(f"the bracket after `{variable}` is read as setting `{name}`")
            return True
    return False


def _says_observed(cursor: Cursor, script: list[Token]) -> bool:
    """`Y^{obs}` is `Y`."""
    return spelling(cursor, script) in ("obs", "observed") and not loose(cursor, script[0].text)


def _is_power(cursor: Cursor, variable: str, script: list[Token], has_world: bool) -> bool:
    """`Y^1` is no power; `Y^2` is one, unless 2 is a declared value of the treatment."""
    text = "".join(token.text for token in script)
    if variable not in cursor.vocabulary.variables:
        return True
    if any(token.kind not in ("number", "-") for token in script):
        return False
    if text in ("0", "1", "00", "01") or not text.removeprefix("-").isdecimal() or len(text) > 6:
        return False
    if has_world:
        return True
    found = treatments(cursor, variable, 1, ())
    if found and int(text) in cursor.vocabulary.values.get(found[0], ()):
        return False
    return text not in ("10", "11")


def _is_intervention(cursor: Cursor, variable: str, content: Term, adjacent: bool) -> bool:
    """Tell `Y(1)`, `Y(a, M(0))` and `Y(A + q)` from the products `Y(1 - Z)` and `Z(Y - m)`."""
    vocabulary = cursor.vocabulary
    if variable not in vocabulary.variables:
        return False
    if isinstance(content, Listed | Relation | Constant | Forced):
        return True
    if isinstance(content, Symbol):
        return adjacent or content.of is not None
    if isinstance(content, Variable):
        if content.name in ancestors(vocabulary, variable):
            return True
        if adjacent:
            cursor.note(f"the bracket after `{variable}` is read as setting `{content.name}`")
        return adjacent
    random = random_variables(content)
    if random and not (isinstance(content, Add) and content.terms[:1] == random):
        return False
    named = {
        part.name if isinstance(part, Variable) else part.of
        for part in subterms(content)
        if isinstance(part, Variable | Symbol)
    } - {None}
    simple = all(not isinstance(part, Average) for part in subterms(content))
    if adjacent and simple and len(named) == 1 and named <= ancestors(vocabulary, variable):
        cursor.note(f"the bracket after `{variable}` is read as an intervention, not as a factor")
        return True
    return False


def skip_unit(cursor: Cursor) -> bool:
    """Pass over the `(u)` of `Y_x(u)`."""
    if cursor.token.kind != "(" or cursor.peek().text not in _UNITS or cursor.peek(2).kind != ")":
        return False
    vocabulary = cursor.vocabulary
    letter = cursor.peek().text
    if letter != "u" and vocabulary.has(letter):
        return False
    if any(name in vocabulary.variables and name not in vocabulary.hidden for name in "uU"):
        return False
    cursor.move_to(cursor.position + 3)
    return True


def _is_world_on_braces(cursor: Cursor, term: Term) -> bool:
    """`{Y}^2` is a power, but a macro may leave `{Y}^1`, `{Y}^{a=1}` or `{x}^*`."""
    start = cursor.position
    scripts = read_scripts(cursor)
    cursor.move_to(start)
    if not scripts.upper or not isinstance(term, Variable) or term.do:
        return not scripts.upper
    script = scripts.upper[0]
    if [token.text for token in script] in (["0"], ["1"]) or any(t.kind == "=" for t in script):
        return True
    if _sets_a_cause(cursor, script, term.name):
        cursor.note(f"a superscript on `{{{term.name}}}`, in braces, is read as a power")
    return False


def with_world(cursor: Cursor, term: Term, first: Token) -> Term:
    """A subscript on a bracket, as in `(Y + M)_x` or `{L_1}_{a}`."""
    if cursor.token.kind == "^" and not _is_world_on_braces(cursor, term):
        return term
    if first.kind == "{" and isinstance(term, Variable) and not term.do:
        scripts = read_scripts(cursor)
        if scripts.marks:
            return _marked(cursor, cursor.vocabulary.value_of(term.name), "", scripts, first)
        return _counterfactual(cursor, term, scripts, first)
    if isinstance(term, Symbol) and cursor.token.kind != "(":
        return _marked(cursor, term, "", read_scripts(cursor), first)
    if cursor.token.kind != "_":
        return term
    parts = members(term)
    variables = [variable for part in parts for variable in random_variables(part)]
    if not variables:
        raise cursor.error("only a random quantity can take a subscript", cursor.token)
    scripts = read_scripts(cursor, powers=False)
    slots = [slot for script in scripts.lower for slot in _slots(cursor, script)]
    return under(term, assign(cursor, variables[0].name, slots, first))
