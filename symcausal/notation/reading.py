"""Read a query, a formula or a statement, in plain text or LaTeX, against a model's names."""

from collections.abc import Callable
from typing import NamedTuple

from symcausal.errors import InputError, unknown_name
from symcausal.notation.parser.grammar import Parser
from symcausal.notation.parser.meanings.conventions import settle, settle_assumption
from symcausal.notation.parser.meanings.phrases import as_number, as_statement, as_variables
from symcausal.notation.source.lexer import tokenize
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Logic, Relation, Term, Variable
from symcausal.terms.vocabulary import Names, Vocabulary, as_names

_LAYOUT = frozenset(("where", "remark", "forall", ".", "&"))


class Reading(NamedTuple):
    term: Term
    name: str | None = None
    """The effect, such as `TE`, if the whole query is one that was asked for by name."""
    notes: tuple[str, ...] = ()
    """How anything ambiguous was read."""


def read_query(text: str, vocabulary: Vocabulary, *, treatment: Names = ()) -> Reading:
    """A quantity: a probability, an expectation, a named effect, or arithmetic on them."""
    return _read(text, vocabulary, treatment, _query)


def read_statement(
    text: str, vocabulary: Vocabulary, *, treatment: Names = (), assumed: bool = True
) -> Reading:
    """A relation, an independence or an implication. It speaks of all values of its symbols.

    If it is to be `assumed`, it is refused where it may be meant for particular values.
    """
    return _read(text, vocabulary, treatment, _statement, assumed)


def read_variables(
    text: str, vocabulary: Vocabulary, *, treatment: Names = ()
) -> tuple[Variable, ...]:
    """Variables, which may be counterfactual: `Y_x`, or `{Y_m, X}`."""
    parser = parser_for(text, vocabulary, treatment)
    tokens = tokenize(text, parser.is_name)
    return parser.within(tokens, lambda: as_variables(parser, parser.statement(), tokens[0]))


def parser_for(text: str, vocabulary: Vocabulary, treatment: Names) -> Parser:
    if not isinstance(text, str):
        raise InputError(f"expected a formula as text, but got {type(text).__name__}")
    treatments = as_names(treatment)
    for name in treatments:
        if name not in vocabulary.variables:
            raise unknown_name("variable", name, vocabulary.variables)
    return Parser(text, vocabulary, treatments)


def _read(
    text: str,
    vocabulary: Vocabulary,
    treatment: Names,
    read: Callable[[Parser], Term],
    assumed: bool = False,
) -> Reading:
    parser = parser_for(text, vocabulary, treatment)
    tokens = _tokens(parser)
    term = parser.within(tokens, lambda: read(parser))
    name = parser.effect[0] if parser.effect and parser.effect[1] is term else None
    if assumed:
        term = settle_assumption(parser, term, tokens[0], tokens[-1])
    else:
        (term,) = settle(parser, [term])
    return Reading(term, name, tuple(parser.notes))


def _tokens(parser: Parser) -> list[Token]:
    """The tokens of one formula, once any layout is gone and its `where` parts are defined."""
    text = parser.text
    if not any(sign in text for sign in ("\\", "$", "\n")):
        tokens = tokenize(text, parser.is_name)
        if _LAYOUT.isdisjoint([token.kind for token in tokens]):
            return tokens
    from symcausal.notation.layout.definitions import define_parts, define_set, read_part
    from symcausal.notation.layout.runs import joined, read_runs
    from symcausal.notation.layout.stretches import read_stretches

    runs = read_runs(parser, read_stretches(parser, (0, len(text)), {}))
    runs = [run for run in runs if not (run.is_where and define_set(parser, run))]
    define_parts(parser, [read_part(parser, run) for run in runs if run.is_where])
    return joined(parser, [run for run in runs if not run.is_where])


def _query(parser: Parser) -> Term:
    first = parser.token
    term = parser.formula()
    if isinstance(term, Relation | Logic):
        message = (
            "expected a quantity, but this is an event or a claim; for its chance, write `P(...)`"
        )
        raise parser.error(message, first, parser.previous())
    return as_number(parser, term, first)


def _statement(parser: Parser) -> Term:
    first = parser.token
    return as_statement(parser, parser.statement(), first)
