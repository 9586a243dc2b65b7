"""Bring a closed form to lowest terms, or keep its named parts where that would be too long."""

from collections import Counter
from collections.abc import Callable

from symcausal.models.polynomials.collecting import collected
from symcausal.models.polynomials.quotients import Field, Unwieldy, is_arithmetic
from symcausal.models.structure.folding import product, total
from symcausal.terms.nodes import (
    Add,
    Average,
    Call,
    Cases,
    Constant,
    Definition,
    Indicator,
    Logic,
    Mul,
    Named,
    Power,
    Relation,
    Sum,
    Symbol,
    Term,
    Variable,
)
from symcausal.terms.walks import definitions_in, map_children, rewrite, subterms

MAX_WRITTEN_TERMS = 4_000
"""Past this many terms, a formula keeps its named parts."""


def reduced(term: Term, limit: int = MAX_WRITTEN_TERMS) -> Term:
    """The term in lowest terms, if that takes at most `limit` terms; else with its named parts."""
    if isinstance(term, Symbol | Variable | Constant):
        return term
    if isinstance(term, Cases | Relation | Logic | Indicator | Call):
        return map_children(term, lambda child: reduced(child, limit))
    term = _with_reduced_atoms(term, limit)
    try:
        field = Field(term, opening=True)
    except Unwieldy:
        return term
    if sum(map(len, field.value)) > limit:
        return term
    return collected(field)


def _with_reduced_atoms(term: Term, limit: int) -> Term:
    if is_arithmetic(term):
        return map_children(term, lambda child: _with_reduced_atoms(child, limit))
    if isinstance(term, Power | Call | Cases | Indicator):
        return map_children(term, lambda child: reduced(child, limit))
    return term


def vanishes(term: Term) -> bool:
    """Whether polynomial algebra proves a term zero. Raises `Unwieldy` if it cannot finish."""
    term = _with_reduced_atoms(term, MAX_WRITTEN_TERMS)
    return any(Field(term, opening=how).value.numerator.is_zero() for how in (False, True))


def tidied(term: Term) -> Term:
    """The term as it stands, but with the numbers in each product or sum worked out."""

    def folded(part: Term) -> Term:
        if isinstance(part, Mul):
            return product(part.factors)
        return total(part.terms) if isinstance(part, Add) else part

    return rewrite(term, folded)


def has_average(term: Term) -> bool:
    return any(isinstance(part, Average | Sum) for part in subterms(term))


def has_names(term: Term) -> bool:
    return any(isinstance(part, Named) for part in subterms(term))


def numbered(term: Term, is_taken: Callable[[str], bool]) -> Term:
    """The term, with its named parts numbered from 1 within each letter, in order of need."""
    counts: Counter[str] = Counter()
    renamed: dict[Definition, Definition] = {}

    def updated(part: Term) -> Term:
        return Named(renamed[part.definition], part.arguments) if isinstance(part, Named) else part

    definitions = definitions_in(term)
    free = {part.name for part in subterms(term) if isinstance(part, Symbol)} if definitions else ()
    for definition in definitions:
        name = definition.name
        if isinstance(name, Symbol):
            letter = name.name.partition("_")[0]
            while True:
                counts[letter] += 1
                name = Symbol(f"{letter}_{counts[letter]}")
                # LaTeX prints `tau1` and `tau_1` alike.
                if not any(
                    is_taken(n) or n in free for n in (name.name, name.name.replace("_", ""))
                ):
                    break
        body = rewrite(definition.body, updated)
        renamed[definition] = Definition(name, definition.parameters, body)
    return rewrite(term, updated) if renamed else term
