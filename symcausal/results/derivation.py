"""What `derive` gives."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from symcausal.printing import display
from symcausal.printing.style import Style, style_from
from symcausal.printing.text import to_text
from symcausal.results.lines import (
    Part,
    Sentence,
    ShownStep,
    after_comments,
    as_sympy,
    remarks,
    with_labels,
)
from symcausal.results.unused import unused_in
from symcausal.rules.step import Answer, Step
from symcausal.terms.nodes import Phrase, Term
from symcausal.terms.walks import definitions_in
from symcausal.theory.theory import Theory


class Derivation:
    """A formula for a query, with its steps. Each part is worked out when it is first asked for."""

    def __init__(
        self, query: Term, answer: Answer, theory: Theory, notes: Sequence[str] = ()
    ) -> None:
        self._query, self._answer, self._theory = query, answer, theory
        self._vocabulary, self._readings = theory.vocabulary, notes

    @cached_property
    def unused(self) -> tuple[str, ...]:
        """A sentence on each assumption and known distribution that the result does not rest on."""
        found = unused_in(self._theory, self._answer.used, lambda: [self._result])
        if self._theory.linear and ("the equations are linear",) not in self._answer.conditions():
            return (*found, "the assumption `linear` was not used")
        return found

    @property
    def notes(self) -> tuple[str, ...]:
        """How anything ambiguous in the query or the assumptions was read; then what is unused."""
        return tuple(dict.fromkeys((*self._readings, *self.unused)))

    @cached_property
    def _result(self) -> Term:
        return self._answer.result()

    @cached_property
    def _steps(self) -> Sequence[Step]:
        return with_labels(self._answer.steps(), self._theory.assume)

    @cached_property
    def formula(self) -> Any:
        """The result as a SymPy expression, with every named part written out."""
        return as_sympy(self._result, self._vocabulary.values)

    @property
    def definitions(self) -> tuple[Part, ...]:
        """The named parts that a long result prints with, each after those that it uses."""
        return tuple(Part(each, self._vocabulary.values) for each in definitions_in(self._result))

    @property
    def steps(self) -> tuple[ShownStep, ...]:
        return tuple(ShownStep(step, self._vocabulary.values) for step in self._steps)

    @cached_property
    def conditions(self) -> tuple[Sentence, ...]:
        """What the formula needs in order to hold."""
        return tuple(map(Sentence, self._answer.conditions()))

    def evaluate(self, *tables: Any, values: Mapping[Any, object] | None = None) -> Any:
        """The exact value on the tables; or a grid of them, if `values` leaves symbols free."""
        from symcausal.results.evaluating import formula_value

        theory = self._theory
        setting = self._vocabulary, theory.known, None if theory.equations else theory.graph
        return formula_value(self._query, self._answer, *setting, tables, values)

    def latex(
        self,
        style: Style | None = None,
        *,
        steps: bool = False,
        document: bool = False,
        **options: Any,
    ) -> str:
        """`query = formula` for math mode; with `steps`, an `align*` block with the reasons.

        With `document`, an article that compiles as it is and states the conditions too. Other
        options are those of `Style`.
        """
        style, rows = style_from(style or Style(), **options), self._rows(steps)
        if document:
            below = [display.latex_paragraph(remark, style) for remark in self.remarks()]
            return display.document([display.latex_block(rows, style), *below])
        written = display.latex_block if steps else display.latex_formula
        return after_comments(self.unused, written(rows, style))

    def text(self, style: Style | None = None, *, steps: bool = False, **options: Any) -> str:
        """The same for a terminal, with the conditions below as comments."""
        style = style_from(style or Style(), **options)
        below = "\n".join(display.text_paragraph(remark, style) for remark in self.remarks())
        comments = [f"# {line}" for line in below.splitlines()]
        return "\n".join([display.text_block(self._rows(steps), style), *comments])

    def remarks(self) -> list[Phrase]:
        return remarks([condition.phrase for condition in self.conditions], self.notes)

    def as_dict(self, style: Style | None = None, *, steps: bool = False) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        found: dict[str, Any] = {
            "query": to_text(self._query),
            "formula": to_text(self._result),
            "definitions": [str(part) for part in self.definitions],
            "conditions": [str(condition) for condition in self.conditions],
            "notes": list(self.notes),
            "unused": list(self.unused),
            "latex": self.latex(style, steps=steps),
        }
        return found | {"steps": [step.as_dict() for step in self.steps]} if steps else found

    def _rows(self, steps: bool) -> list[display.Row]:
        if steps and self._steps:
            return display.chain(self._steps)
        return [display.Row(self._query, "=", self._result)]

    def __repr__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        said = [display.Row(self._query, "=", self._result)]
        style = Style(unicode=True, width=None)
        below = [display.latex_paragraph(remark, style) for remark in self.remarks()]
        return "\n\n".join([display.notebook(said), *below])
