"""What `derive` gives."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symcausal.errors import Fault, TooLarge
from symcausal.printing import display
from symcausal.printing.style import Style, style_from
from symcausal.printing.text import to_text
from symcausal.prove.answers import Answer, Proposal, Step
from symcausal.results.lines import (
    TOO_LARGE,
    Part,
    Sentence,
    ShownStep,
    after_comments,
    as_certificate,
    as_sympy,
    remarks,
    warn_unchecked,
    with_labels,
)
from symcausal.results.unused import unused_in
from symcausal.terms.nodes import Phrase, Relation, Term
from symcausal.terms.walks import definitions_in
from symcausal.theory.theory import Theory

if TYPE_CHECKING:
    from symcausal.kernel.theorem import Theorem


class Derivation:
    """A formula for a query, with its steps. Each part is worked out when it is first asked for.

    The kernel checks the formula before it is first shown, in whatever form.
    """

    def __init__(
        self, query: Term, search: Callable[[], Answer], theory: Theory, notes: Sequence[str] = ()
    ) -> None:
        self._query, self._search, self._theory, self._readings = query, search, theory, notes
        self._answer, self._vocabulary = search(), theory.vocabulary

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes the same search again, and so has its own formula checked."""
        return Derivation, (self._query, self._search, self._theory, self._readings)

    @cached_property
    def _theorem(self) -> "Theorem | None":
        """None if the formula is too large to check."""
        claim = Relation(self._query, "=", self._answer.result())
        try:
            found = self._answer.theorem() if self._answer.theorem else self._on_trust(claim)
        except TooLarge:
            return None
        if found.statement != claim:
            raise Fault("the kernel has checked another formula than the one found")
        return found

    def _on_trust(self, claim: Term) -> "Theorem":
        from symcausal.prove.chains import on_trust

        if self._answer.oracle is None:
            raise Fault("a result came with no proof")
        return on_trust(self._answer.oracle, claim, self._theory)

    @cached_property
    def _is_too_large(self) -> bool:
        """An oracle's word takes no checking, so its theorem waits until a certificate is made."""
        return not self._answer.oracle and self._theorem is None

    def certificate(self) -> dict[str, Any]:
        """The theory, the statement and its proof, as plain data that `verify` checks."""
        return as_certificate(self._theorem)

    @cached_property
    def unused(self) -> tuple[str, ...]:
        """A sentence on each assumption and known distribution that the result does not rest on."""
        found = unused_in(self._theory, self._used, lambda: [self._result])
        if self._theory.linear and ("the equations are linear",) not in self._answer.conditions():
            return (*found, "the assumption `linear` was not used")
        return found

    def _used(self) -> Collection[Term]:
        if self._answer.oracle or self._theorem is None:
            return self._answer.used()
        return [statement for statement, _ in self._theorem.assumptions]

    @property
    def _cautions(self) -> tuple[str, ...]:
        """The notes that even bare LaTeX carries."""
        return (*self.unused, *[TOO_LARGE] * self._is_too_large)

    @property
    def notes(self) -> tuple[str, ...]:
        """How anything ambiguous in the query or the assumptions was read; then what is unused."""
        return tuple(dict.fromkeys((*self._readings, *self._cautions)))

    @cached_property
    def _result(self) -> Term:
        found = self._answer.result()
        self._is_too_large  # noqa: B018  (the check)
        return found

    def _bare_result(self) -> Term:
        """The result, for an output that has no place for notes."""
        if self._is_too_large:
            warn_unchecked()
        return self._result

    @cached_property
    def _steps(self) -> Sequence[Proposal]:
        if self._is_too_large:
            raise TooLarge("the formula is too large to check, so its steps cannot be shown")
        steps = [
            Step(self._on_trust(Relation(*each[:3])), *each[3:])
            if isinstance(each, Proposal)
            else each
            for each in self._answer.steps()
        ]
        return with_labels(steps, self._theory.assume)

    @cached_property
    def formula(self) -> Any:
        """The result as a SymPy expression, with every named part written out."""
        return as_sympy(self._bare_result(), self._vocabulary.values)

    @property
    def definitions(self) -> tuple[Part, ...]:
        """The named parts that a long result prints with, each after those that it uses."""
        return self._parts(self._bare_result())

    def _parts(self, result: Term) -> tuple[Part, ...]:
        return tuple(Part(each, self._vocabulary.values) for each in definitions_in(result))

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

        self._bare_result()
        return formula_value(
            self._query, self._answer, self._vocabulary, self._theory, tables, values
        )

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
        return after_comments(self._cautions, written(rows, style))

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
            "definitions": [str(part) for part in self._parts(self._result)],
            "conditions": [str(condition) for condition in self.conditions],
            "notes": list(self.notes),
            "unused": list(self.unused),
            "checked": not self._is_too_large,
            "oracles": self._oracles(),
            "latex": self.latex(style, steps=steps),
        }
        return found | {"steps": [step.as_dict() for step in self.steps]} if steps else found

    def _oracles(self) -> list[str]:
        if self._answer.oracle:
            return [self._answer.oracle]
        return [*self._theorem.oracles] if self._theorem else []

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
