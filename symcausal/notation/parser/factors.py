"""A single factor, told by its first token.

Most queries need few of the readers, so the rarer ones are imported when they are met.
"""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.interventions import ancestors, as_forced, as_slots, read_do
from symcausal.notation.parser.meanings.names import (
    NAMES,
    exact,
    join_decorated,
    join_underscores,
    loose,
    parted,
    remembered,
    split_word,
    unknown,
)
from symcausal.notation.parser.meanings.numbers import ratio, read_number
from symcausal.notation.parser.meanings.phrases import Listed, as_number
from symcausal.notation.parser.meanings.scripts import read_group, read_script
from symcausal.notation.parser.operators.averages import is_average, read_average
from symcausal.notation.parser.operators.indicators import is_indicator, read_indicator
from symcausal.notation.source.spellings import (
    ACCENTS,
    AVERAGES,
    BRACKETS,
    CLOSERS,
    COMPARISONS,
    COMPLIANCE,
    EFFECTS,
    FUNCTIONS,
    MOMENTS,
    RESPONSE_TYPES,
    TRUTHS,
)
from symcausal.notation.source.tokens import Token, outer
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import Add, Call, Constant, Independent, Sum, Symbol, Term, Variable

_ATTACHED = ("_", "^", "'", "*", "(", "[", r"\{")
_OPERATORS = ("sum", "product", "integral", "fraction", "root", "|", "begin")
OPENS_FACTOR = {*NAMES, *CLOSERS, *ACCENTS, *_OPERATORS, "number", "infinity"}


def read_primary(cursor: Cursor) -> Term:
    """A factor, less its sign and its power."""
    kind = cursor.token.kind
    if kind in NAMES or kind in ACCENTS:
        if kind in ACCENTS or cursor.peek().kind in ("^", "'", "*", "_"):
            join_decorated(cursor)
            kind = cursor.token.kind
        join_underscores(cursor)
        if cursor.defined:
            from symcausal.notation.parser.symbols.defined import read_defined

            if term := read_defined(cursor):
                return term
        return _accented(cursor) if kind in ACCENTS else _operator(cursor) or _named(cursor)
    if kind == "number":
        return read_indicator(cursor) if is_indicator(cursor) else read_number(cursor)
    if kind in CLOSERS:
        return _bracket(cursor)
    if cursor.accept("infinity"):
        return Call("oo")
    if kind not in _OPERATORS:
        raise cursor.unexpected("a quantity")
    from symcausal.notation.parser.operators import environments, functions, integrals, sums

    readers = {
        "sum": sums.read_sum,
        "product": sums.read_sum,
        "integral": integrals.read_integral,
        "fraction": functions.read_fraction,
        "root": functions.read_root,
        "|": functions.read_absolute,
        "begin": environments.read_environment,
    }
    return readers[kind](cursor)


def _operator(cursor: Cursor) -> Term | None:
    """What a word of the notation opens; None, with nothing read, for any other word."""
    word, after = cursor.token.text, cursor.peek().kind
    if len(word) > 3 and (response := _response_type(cursor)):
        from symcausal.notation.parser.effects.named import read_response_type

        return read_response_type(cursor, response)
    if cursor.token.kind != "word":
        return None
    if word in AVERAGES and is_average(cursor):
        return read_average(cursor)
    if word in ("do", "Do", "DO", "set") and after in BRACKETS:
        return read_do(cursor)
    if word == "I" and is_indicator(cursor):
        return read_indicator(cursor)
    if word in EFFECTS and not cursor.vocabulary.has(word):
        from symcausal.notation.parser.effects.named import read_effect

        return read_effect(cursor)
    if word in FUNCTIONS:
        from symcausal.notation.parser.operators.functions import is_function, read_function

        return read_function(cursor) if is_function(cursor) else None
    if word in MOMENTS:
        from symcausal.notation.parser.symbols.regressions import is_moment, read_moment

        return read_moment(cursor) if is_moment(cursor) else None
    if after in ("(", "_") and word.lower() in ("pa", "parents") and not loose(cursor, word):
        from symcausal.notation.parser.symbols.several import read_parents

        return read_parents(cursor)
    return None


def _response_type(cursor: Cursor) -> str | None:
    """The usual spelling of `compliers`, `always-taker` and the like, if such a word is next."""
    first = cursor.token
    if first.kind not in ("word", "text") or cursor.previous().kind in ("=", "!="):
        return None
    is_hyphenated = cursor.peek().kind == "-" and cursor.peek(2).text.startswith("taker")
    word = (first.text + "taker" * is_hyphenated).lower()
    word = word.replace("-", "").replace(" ", "").removesuffix("s") if word != "always" else word
    is_type = word in RESPONSE_TYPES or word in COMPLIANCE
    return word if is_type and not exact(cursor, first.text) else None


def _named(cursor: Cursor) -> Term:
    first = cursor.token
    term = _reference(cursor)
    if term is None:
        return _stranger(cursor)
    _refuse_call(cursor, term, first)
    if cursor.token.kind == "," and cursor.peek().kind == "dots":
        from symcausal.notation.parser.symbols.several import read_ellipsis

        return read_ellipsis(cursor, term, first)
    return term


def _reference(cursor: Cursor, accent: str = "") -> Term | None:
    """A name with all that is attached to it; None, with nothing read, if it means nothing."""
    is_alone = not accent and cursor.peek().kind not in _ATTACHED
    if is_alone and (found := exact(cursor, cursor.token.text)):
        cursor.advance()
        return found if isinstance(found, Variable) else remembered(cursor, found)
    from symcausal.notation.parser.symbols.references import read_reference

    return read_reference(cursor, accent)


def _only_colours(cursor: Cursor) -> bool:
    """Whether the braces that are next only end a `\\color`, and so group nothing on the page."""
    if cursor.token.font != "colour":
        return False
    inside = cursor.ahead(0, read_group)
    is_fraction = any(inside[position].kind == "over" for position in outer(inside))
    return not is_fraction and cursor.peek(len(inside) + 2).kind not in ("_", "^", "'")


def _is_braced_sign(cursor: Cursor) -> bool:
    """Whether the braces that are next hold only a sum's sign and limits, to change its size."""
    if cursor.peek().kind not in ("sum", "product", "integral"):
        return False
    from symcausal.notation.parser.operators.indices import read_limits

    return cursor.ahead(2, lambda _: (read_limits(cursor), cursor.token.kind))[1] == "}"


def _family(cursor: Cursor, member: Term, opener: Token) -> Term:
    from symcausal.notation.parser.operators.independence import read_family

    return read_family(cursor, member, opener)


def _bracket(cursor: Cursor) -> Term:
    is_one_name = cursor.peek().kind in (*NAMES, "number") and cursor.peek(2).kind == "}"
    if cursor.token.kind == "{" and is_one_name and cursor.peek(3).kind != "^":
        cursor.replace(3, [cursor.peek()])
        return read_primary(cursor)
    if cursor.token.kind == "{" and (_only_colours(cursor) or _is_braced_sign(cursor)):
        _drop_braces(cursor)
        return read_primary(cursor)
    opener = cursor.advance()
    term = cursor.statement()
    if cursor.accept("over"):
        below = as_number(cursor, cursor.formula(), opener)
        term = ratio(cursor, as_number(cursor, term, opener), below, opener)
    elif opener.kind == r"\{" and cursor.accept(":"):
        term = _family(cursor, term, opener)
    cursor.close(opener)
    if opener.kind == r"\{" and cursor.token.kind == "_" and _indexes_family(cursor, term):
        cursor.advance()
        script = read_script(cursor, lower=True)
        return cursor.within(script, lambda: _family(cursor, term, opener))
    is_unseen = opener.kind == "{" and cursor.is_latex
    if is_unseen and isinstance(term, Sum | Add) and cursor.token.kind in (*NAMES, "*", "fraction"):
        cursor.note(
            f"the braces of `{cursor.since(opener)}` do not print, but are read as a bracket"
        )
    if opener.kind not in BRACKETS:
        return Call(opener.kind, (as_number(cursor, term, opener),))
    if isinstance(term, Independent):
        from symcausal.notation.parser.operators.independence import in_diagram

        return in_diagram(cursor, term)
    if cursor.token.kind == "_" or (opener.kind == "{" and cursor.token.kind in ("^", "(", "'")):
        from symcausal.notation.parser.symbols.references import with_world

        return with_world(cursor, term, opener)
    return term


def _indexes_family(cursor: Cursor, term: Term) -> bool:
    """Whether the subscript is an index, as in `\\{Y_x\\}_x`, and so no intervention."""
    index = cursor.peek(2 if cursor.peek().kind == "{" else 1).text
    return any(symbol.name == index for symbol in free_symbols(term))


def _drop_braces(cursor: Cursor) -> None:
    inside = cursor.ahead(0, read_group)
    cursor.replace(len(inside) + 2, inside)


def _stranger(cursor: Cursor) -> Term:
    """A word that is no name of the model."""
    first = cursor.token
    if first.kind == "quoted":
        return Constant(cursor.advance().text)
    if first.text in ("oo", "inf"):
        cursor.advance()
        return Call("oo")
    if first.text.lower() in ("true", "false"):
        return Constant(TRUTHS[cursor.advance().text.lower()])
    is_compared = cursor.peek().kind in COMPARISONS and cursor.previous().kind in (
        *BRACKETS,
        ",",
        "|",
    )
    _refuse_flattened(cursor, first)
    is_mean = first.text[:1] == "E" and not first.font and not cursor.vocabulary.has("E")
    if is_mean and first.kind == "word" and first.text[1:] in cursor.vocabulary.variables:
        cursor.replace(1, parted(first, ["E", first.text[1:]]))
        return read_primary(cursor)
    if not is_compared and split_word(cursor):
        return read_primary(cursor)
    is_value = cursor.previous().kind in ("=", "!=") and cursor.position > 0
    if first.text in AVERAGES and not is_value:
        raise cursor.error(f"`{first.text}` needs a bracket after it", first)
    error = unknown(cursor, first.text, first)
    if is_value and "?" not in error.message:
        error = cursor.error(f'{error.message}; a label needs quotes, as in "{first.text}"', first)
    raise error


def _refuse_flattened(cursor: Cursor, word: Token) -> None:
    """A PDF gives `Yx` for `Y_x`, which looks like a product."""
    outcome, value = exact(cursor, word.text[:1]), exact(cursor, word.text[1:])
    if not (isinstance(outcome, Variable) and isinstance(value, Symbol)):
        return
    if value.of in ancestors(cursor.vocabulary, outcome.name):
        options = (f"`{outcome.name}{sign}{value.name}`" for sign in "_*")
        raise cursor.error(f"write {' or '.join(options)} for `{word.text}`", word)


def _refuse_call(cursor: Cursor, term: Term, first: Token) -> None:
    """`e(X)` and `Q(x, a)` are no products: they were defined in prose, which is not read."""
    if not isinstance(term, Symbol) or cursor.token.kind != "(" or cursor.token.gap:
        return
    if term.name in cursor.vocabulary.parameters:
        return
    *inside, last = cursor.ahead(0, lambda _: read_group(cursor, keep=True))[1:]
    if not any(token.kind in ("+", "-", "*", "/", "(", "[", "fraction") for token in inside):
        message = (
            f"`{cursor.typed(first, last)}` is not defined; define it with `let` or `where`, or "
            "write `*` for a product"
        )
        raise cursor.error(message, first, last)


def _accented(cursor: Cursor) -> Term:
    is_compared = cursor.previous().kind == "="
    accent = cursor.advance()
    if cursor.token.kind == "{":
        _drop_braces(cursor)
    first = cursor.token
    if accent.kind == "bar" and first.kind == "number":
        return _constant_history(cursor, is_compared, accent)
    is_hat = accent.kind == "hat"
    term = _reference(cursor, "" if is_hat else accent.kind) if first.kind in NAMES else None
    if is_hat and term is not None and not (isinstance(term, Symbol) and term.of is None):
        return as_forced(cursor, as_slots(cursor, term, first), accent)
    if is_hat:
        message = "a hat is read only on a value that is set; an estimate cannot be checked"
        raise cursor.error(message, accent, first)
    if term is None:
        raise unknown(cursor, first.text, first)
    return term


def _constant_history(cursor: Cursor, is_compared: bool, accent: Token) -> Term:
    """A barred 1 is 1 at every time."""
    number = read_number(cursor)
    treated = cursor.treatment or cursor.vocabulary.exposures
    if not is_compared and not treated:
        message = f"`{cursor.since(accent)}` does not say which variables are set; give `treatment`"
        raise cursor.error(message, accent, cursor.previous())
    return number if is_compared else Listed((number,) * len(treated))
