"""The proof that a query is not identifiable: two models that anyone can run."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

from symcausal.errors import Undecided
from symcausal.models.queries.inference import answer
from symcausal.models.scm import SCM
from symcausal.printing import display
from symcausal.printing.style import Style, style_from
from symcausal.printing.text import to_text
from symcausal.terms import nodes as n
from symcausal.terms.arithmetic import ONE, takes
from symcausal.terms.binding import free_symbols, substitute
from symcausal.terms.nodes import Phrase, Term, Terms


class Witness:
    """Two models that agree on all that is known, and give `query` the two `values`.

    It unpacks as the pair of models.
    """

    def __init__(self, first: SCM, second: SCM, query: Term, values: Sequence[Any]) -> None:
        self.first, self.second, self.query, self.values = first, second, query, tuple(values)

    def __iter__(self) -> Iterator[SCM]:
        return iter((self.first, self.second))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, place: int) -> SCM:
        return (self.first, self.second)[place]

    def _headings(self) -> list[Phrase]:
        first, second = (
            n.Relation(self.query, "=", value if isinstance(value, Term) else n.Constant(value))
            for value in self.values
        )
        return [
            ("In the first model, ", first, "."),
            ("The second agrees with it on all that is known, but there ", second, "."),
        ]

    def __repr__(self) -> str:
        parts = zip(self._headings(), self, strict=True)
        return "\n\n".join(
            f"# {to_text(heading)}\n{str(model).rstrip()}" for heading, model in parts
        )

    def latex(self, style: Style | None = None, *, document: bool = False, **options: Any) -> str:
        """Both models with their values, as paragraphs and displays."""
        style, parts = style_from(style or Style(), **options), []
        for heading, model in zip(self._headings(), self, strict=True):
            parts += [display.latex_paragraph(heading, style), model.latex(**style._asdict())]
        return display.document(parts) if document else "\n".join(parts)

    def _repr_markdown_(self) -> str:
        style = style_from()
        parts = zip(self._headings(), self, strict=True)
        return "\n\n".join(
            f"{display.latex_paragraph(heading, style)}\n\n{model._repr_latex_()}"
            for heading, model in parts
        )


def value_in(model: SCM, query: Term) -> Fraction:
    """The exact value of a query with no free symbol, in a finite model."""
    match answer(query, model).result():
        case n.Constant(value) if not isinstance(value, str):
            return Fraction(value)
    raise Undecided("the query's value is not a rational number")


def satisfies(model: SCM, statement: Term) -> bool:
    """Does an assumption hold in a finite model, for all values of its free symbols?"""
    symbols = free_symbols(statement)
    if any(symbol.of not in model.values for symbol in symbols):
        return False
    for row in product(*(model.values[symbol.of] for symbol in symbols if symbol.of)):
        ground = substitute(statement, dict(zip(symbols, map(n.Constant, row), strict=True)))
        if isinstance(ground, n.Independent):
            if not _independent(model, ground):
                return False
        elif answer(n.Probability((ground,)), model).result() != ONE:
            return False
    return True


def _independent(model: SCM, statement: n.Independent) -> bool:
    def outcomes(group: Terms) -> Iterator[Terms]:
        options = [
            [takes(part, n.Constant(value)) for value in model.values[part.name]]
            if isinstance(part, n.Variable)
            else [part, n.Logic("not", (part,))]
            for part in group
        ]
        return product(*options)

    @cache
    def chance(*events: Term) -> Fraction:
        return value_in(model, n.Probability(events)) if events else Fraction(1)

    return not (statement.cut_into or statement.cut_out_of) and all(
        chance(*a, *b, *c) * chance(*c) == chance(*a, *c) * chance(*b, *c)
        for c in outcomes(statement.given)
        for a in outcomes(statement.left)
        for b in outcomes(statement.right)
    )
