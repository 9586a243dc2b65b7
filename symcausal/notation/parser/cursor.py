"""A position in a list of tokens, and what has been learnt on the way there."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from symcausal.errors import InputError, Place, TooLarge
from symcausal.notation.source.spellings import BRACKETS, CLOSERS, REFUSED
from symcausal.notation.source.tokens import Token
from symcausal.syntax.arguments import MAX_NESTING
from symcausal.terms.nodes import Definition, Probability, Symbol, Term
from symcausal.terms.vocabulary import Vocabulary

MAX_REPEATED_NODES = 200_000

WITH_ARGUMENTS = "()"
"""Ends the key of a defined function, since `e(X)` and `e` are two names."""

Result = TypeVar("Result")


class Defined(NamedTuple):
    """A name that the text defines. `free` and `random` say what its body takes from its user."""

    definition: Definition
    free: frozenset[Symbol]
    random: bool


def shape(token: Token) -> str:
    """A token as part of a name, in which braces and the raising of a mark do not count."""
    if token.kind in ("{", "}", "^"):
        return ""
    is_star = token.text in ("*", "∗", "⋆", r"\ast", r"\star")
    return token.kind if is_star or token.kind in ("'", "hat", "bar", "tilde") else token.text


class Cursor(ABC):
    """The parts of the grammar call each other through the abstract methods."""

    def __init__(self, text: str, vocabulary: Vocabulary, treatment: Sequence[str]) -> None:
        self.text = text
        self.is_latex = "\\" in text or "$" in text
        self.vocabulary = vocabulary
        self.treatment = treatment
        self.token = Token("stop", "", 0, 0)
        self.tokens = [self.token]
        self.position = 0
        self.depth = 0
        self.repeated = 0
        self.integrals = 0
        self.notes: dict[str, None] = {}
        self.effect: tuple[str, Term] | None = None
        self.bound: list[Symbol] = []
        self.counters: dict[str, int] = {}
        """The indices of time, such as `k` in a product over `A_k`."""
        self.symbols: dict[str, Symbol] = {}
        """Each symbol met so far, by its name without underscores."""
        self.has_bare_variables = False
        self.is_chain = False
        self.defined: dict[str, Defined | None] = {}
        """A name maps to None while its definition is known to follow, but is not yet read."""
        self.free_in: dict[Definition, frozenset[Symbol]] = {}
        self.sets: dict[str, tuple[str, ...]] = {}
        """The variables that a letter such as `Z` is said to stand for."""
        self.oriented: set[str] = set()
        """The variables of a `PN`, `PS` or `PNS`, beside which a plain `x` is true."""
        self.has_propositions = False
        """Whether a variable is negated, so that its bare name says that it is true."""
        self.folded: dict[str, str] | None = None
        self.marked_capitals: dict[Symbol, tuple[Token, Token]] = {}
        self.marginals: list[tuple[Probability, Token, Token]] = []
        """Each `P(X)` and `f(x)`, which may be some function that the prose defines."""
        self.uses: list[Token] = []
        self.densities: dict[str, None] = {}
        self.unit_values: dict[str, bool] = {}
        """For each `y_i`, whether it is a value."""
        self.is_quantified = False

    def is_name(self, word: str) -> bool:
        """Whether the model has a word, or the variable of which it is the value."""
        has = self.vocabulary.has
        return has(word) or has(word.upper()) or has(word.capitalize())

    @cached_property
    def has_second_law(self) -> bool:
        """Whether the text has `P_1` or `E_1`, beside which `P_0` must be an intervention too."""
        return re.search(r"\b(?:[PEp]|Pr)\}?_\{?1", self.text) is not None

    @cached_property
    def has_lettered_arms(self) -> bool:
        """Whether the text has both `Y_t` and `Y_c`, and the model has neither letter."""
        return all(
            not self.is_name(arm) and re.search(rf"(?i)[_^(]\{{?{arm}(?![a-z])", self.text)
            for arm in "tc"
        )

    @cached_property
    def decorated(self) -> list[tuple[list[str], str]]:
        """The model's names such as `W^*`, and their values, as tokens; the longest first."""
        from symcausal.notation.source.lexer import tokenize

        found = []
        for name in self.vocabulary.variables:
            spelt = re.fullmatch(r"([A-Z])_?(star|prime|tilde)", name)
            if spelt or re.search(r"[\\^*'\u0303]", name):
                marks = {"star": "{}^*", "prime": "{}'", "tilde": r"\tilde {}"}
                for each in (name,) if spelt else (name, name.lower()):
                    typed = marks[spelt[2]].format(spelt[1]) if spelt else each
                    with suppress(InputError):
                        tokens = tokenize(typed, lambda _: False)
                        found.append(([s for t in tokens if (s := shape(t))], each))
        return sorted(found, key=lambda pair: -len(pair[0]))

    def met_since(self, count: int) -> list[Symbol]:
        """The symbols that are new since there were `count` of them."""
        return list(islice(reversed(self.symbols.values()), max(0, len(self.symbols) - count)))

    def defines(self, name: str) -> bool:
        return name in self.defined or name + WITH_ARGUMENTS in self.defined

    @abstractmethod
    def side(self, other: Term | None = None) -> Term:
        """One side of a step, of which `other` is the side before."""

    @abstractmethod
    def within_set(self, left: Term) -> Term:
        """From its sign, `left in {1, 2}`, or an interval `left in [0, 1]`."""

    @abstractmethod
    def statement(self) -> Term:
        """Anything: a list, an independence, an implication, or less."""

    @abstractmethod
    def formula(self) -> Term:
        """An event, or less."""

    @abstractmethod
    def expression(self, juxtapose: bool = True) -> Term:
        """Terms added and subtracted, or less."""

    @abstractmethod
    def product(self, juxtapose: bool = True) -> Term:
        """Factors multiplied and divided, or less."""

    @abstractmethod
    def factor(self) -> Term:
        """One factor, with its sign and its power."""

    def advance(self) -> Token:
        token = self.token
        if token.kind != "stop":
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def previous(self) -> Token:
        return self.tokens[max(self.position - 1, 0)]

    def move_to(self, position: int) -> None:
        self.position, self.token = position, self.tokens[position]

    def accept(self, kind: str) -> bool:
        found = self.token.kind == kind
        if found:
            self.advance()
        return found

    def expect(self, kind: str, wanted: str | None = None) -> Token:
        if self.token.kind != kind:
            raise self.unexpected(wanted or f"`{kind}`")
        return self.advance()

    def replace(self, count: int, tokens: list[Token]) -> None:
        """Put other tokens for the next `count`."""
        self.tokens[self.position : self.position + count] = tokens
        self.token = self.tokens[self.position]

    def open(self) -> Token:
        if self.token.kind not in BRACKETS:
            raise self.unexpected("an opening bracket")
        return self.advance()

    def close(self, opener: Token) -> None:
        if self.token.kind == "stop":
            raise self.error(f"this `{opener.text}` is never closed", opener)
        self.expect(CLOSERS[opener.kind])

    def listed(self, read: Callable[[], Result]) -> list[Result]:
        found = [read()]
        while self.accept(","):
            found.append(read())
        return found

    def within(self, tokens: Sequence[Token], read: Callable[[], Result]) -> Result:
        """Read all of some other tokens, such as those of a subscript, and come back."""
        saved = self.tokens, self.position
        end = tokens[-1].end if tokens else self.token.start
        self.tokens = [*tokens, Token("stop", "", end, end)]
        self.move_to(0)
        try:
            result = read()
            if self.token.kind != "stop":
                raise self.unexpected("the end of the formula")
            return result
        finally:
            self.tokens = saved[0]
            self.move_to(saved[1])

    def ahead(self, count: int, read: Callable[["Cursor"], Result]) -> Result:
        """What reading would give from `count` tokens on; the position stays."""
        start = self.position
        self.move_to(start + count)
        result = read(self)
        self.move_to(start)
        return result

    def attempt(self, tokens: Sequence[Token], read: Callable[[], Result]) -> Result | None:
        """As `within`, but it leaves no notes, and gives None for what cannot be read."""
        saved = dict(self.notes), self.depth
        try:
            return self.within(tokens, read)
        except TooLarge:
            raise
        except InputError:
            return None
        finally:
            self.notes, self.depth = saved

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            message = f"the formula is nested deeper than the limit of {MAX_NESTING} levels"
            raise TooLarge(message, self.place(self.token))

    def spend(self, nodes: int, token: Token) -> None:
        """Count work that the length of the text does not bound."""
        self.repeated += nodes
        if self.repeated > MAX_REPEATED_NODES:
            message = f"written out, the formula passes the limit of {MAX_REPEATED_NODES:,} parts"
            raise TooLarge(message, self.place(token))

    def note(self, note: str) -> None:
        self.notes[note] = None

    def place(self, first: Token, last: Token | None = None) -> Place:
        return Place(self.text, first.start, max(first.end, (last or first).end))

    def typed(self, first: Token, last: Token | None = None) -> str:
        """The text from one token to another, as it was typed but on one short line."""
        place = self.place(first, last)
        text = " ".join(self.text[place.start : min(place.end, place.start + 200)].split())
        return text if len(text) <= 60 else text[:57] + "..."

    def since(self, first: Token) -> str:
        return self.typed(first, self.previous())

    def error(self, message: str, first: Token, last: Token | None = None) -> InputError:
        return InputError(message, self.place(first, last))

    def unexpected(self, wanted: str) -> InputError:
        token = self.token
        if token.kind == "stop":
            return self.error(f"expected {wanted}, but nothing follows", token)
        if token.kind == "command":
            advice = "if it is a macro, define it with \\newcommand" * token.text[1:2].isalpha()
            advice = REFUSED.get(token.text, advice)
            hint = advice and f"; {advice}"
            return self.error(f"cannot read `{token.text}`{hint}", token)
        if token.kind == "dots":
            return self.error(f"cannot read `{token.text}`; write out what it stands for", token)
        if token.kind in CLOSERS.values() and wanted == "the end of the formula":
            return self.error(f"this `{token.text}` closes no bracket", token)
        return self.error(f"expected {wanted}, but found `{self.typed(token)}`", token)
