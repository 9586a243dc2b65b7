"""Statements of independence."""

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.meanings.phrases import (
    Listed,
    as_events,
    as_variables,
    is_score,
    letters,
    members,
)
from symcausal.notation.parser.meanings.scripts import read_script
from symcausal.notation.parser.operators.indices import read_set
from symcausal.notation.source.tokens import Token
from symcausal.terms.binding import substitute
from symcausal.terms.nodes import Constant, Independent, Logic, Symbol, Term, Variable

Cuts = tuple[tuple[str, ...], tuple[str, ...]]


def read_independence(cursor: Cursor, left: Term, first: Token) -> Term:
    """The rest of `Y_x _||_ X | Z`, from its sign."""
    lefts = as_variables(cursor, left, first)
    sign = cursor.advance()
    cuts = _subscript(cursor)
    start = cursor.token
    rights = [
        v for each in cursor.listed(cursor.expression) for v in as_variables(cursor, each, start)
    ]
    given: list[Term] = []
    if cursor.accept("|") and not cursor.accept("nothing"):
        start, used = cursor.token, set(cursor.symbols.values())
        for entry in cursor.listed(cursor.formula):
            for part in members(entry):
                if isinstance(part, Variable) or (isinstance(part, Symbol) and part not in used):
                    given += as_variables(cursor, part, start)
                elif is_score(part):
                    given.append(part)
                else:
                    given += as_events(cursor, part, start)
    if cuts == ((), ()) and cursor.accept("in"):
        cuts = _cuts_in_words(cursor)
    statement = Independent(lefts, tuple(rights), tuple(given), *cuts)
    return statement if sign.kind == "independent" else Logic("not", (statement,))


def read_family(cursor: Cursor, member: Term, opener: Token) -> Term:
    """From the index of `\\{Y_x : x \\in \\mathcal{X}\\}`: `Y_x` for all values at once."""
    indices = [part for part in cursor.listed(cursor.factor) if isinstance(part, Symbol)]
    values = read_set(cursor) if cursor.accept("in") else None
    copies = [Listed(as_variables(cursor, member, opener))]
    for index in indices:
        domain = values or tuple(map(Constant, cursor.vocabulary.values.get(index.of or "", ())))
        if not domain:
            message = f"a set over all `{index.name}` needs the values of its variable declared"
            raise cursor.error(message, opener, cursor.previous())
        cursor.spend(len(copies) * len(domain), opener)
        copies = [Listed((substitute(each, {index: v}),)) for each in copies for v in domain]
    if not indices:
        raise cursor.error("expected an index, such as `x`", cursor.previous())
    return Listed(tuple(copies))


def in_diagram(cursor: Cursor, statement: Independent) -> Independent:
    """The suffix of `(Y _||_ X)_{G_{\\overline{X}}}`, or of `(Y _||_ X) in G(cut into X)`."""
    if cursor.token.kind not in ("_", "in"):
        return statement
    cuts = _cuts_in_words(cursor) if cursor.accept("in") else _subscript(cursor)
    return Independent(statement.left, statement.right, statement.given, *cuts)


def _cuts_in_words(cursor: Cursor) -> Cuts:
    if cursor.peek().kind != "(":
        return read_cuts(cursor)
    cursor.expect("word", "the name of a diagram, such as `G`")
    opener = cursor.advance()
    cuts: dict[str, list[str]] = {"bar": [], "underline": []}
    side = None
    while side is None or cursor.accept(","):
        words = [cursor.peek(ahead).text for ahead in range(3)]
        if cursor.token.kind in cuts:
            side = cuts[cursor.advance().kind]
        elif words[:2] == ["cut", "into"] or words == ["cut", "out", "of"]:
            side = cuts["bar" if words[1] == "into" else "underline"]
            cursor.move_to(cursor.position + 2 + (words[1] == "out"))
        elif side is None:
            raise cursor.unexpected("`cut into` or `cut out of`")
        first = cursor.token
        side += [variable.name for variable in as_variables(cursor, cursor.expression(), first)]
    cursor.close(opener)
    return tuple(cuts["bar"]), tuple(cuts["underline"])


def _subscript(cursor: Cursor) -> Cuts:
    if not cursor.accept("_"):
        return (), ()
    script = read_script(cursor)
    if script and cursor.token.kind == "_":
        script += [
            cursor.advance(),
            script[0].but("{", "{"),
            *read_script(cursor),
            script[0].but("}", "}"),
        ]
    return cursor.within(script, lambda: read_cuts(cursor))


def read_cuts(cursor: Cursor) -> Cuts:
    """A diagram's name, and the variables whose incoming and outgoing arrows it lacks."""
    cursor.expect("word", "the name of a diagram, such as `G`")
    if not cursor.accept("_"):
        return (), ()
    cuts: dict[str, list[str]] = {"bar": [], "underline": []}

    def read() -> None:
        while cursor.token.kind in cuts:
            side = cuts[cursor.advance().kind]
            first = cursor.token
            script = read_script(cursor)
            if any(token.kind == "(" for token in script[1:]):
                message = (
                    "list the variables whose arrows are cut; a set such as `Z(W)` is not read"
                )
                raise cursor.error(message, script[0], script[-1])
            named = Listed(tuple(letters(cursor.within(script, cursor.statement))))
            side += [variable.name for variable in as_variables(cursor, named, first)]
            cursor.accept(",")

    cursor.within(read_script(cursor), read)
    return tuple(cuts["bar"]), tuple(cuts["underline"])
