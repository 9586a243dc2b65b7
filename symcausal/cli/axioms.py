"""`symcausal axioms`: the axioms of counterfactuals, and a user's own claims, on one model."""

from collections.abc import Sequence
from typing import Any

import click

from symcausal.cli import options
from symcausal.printing.style import Style


@click.command()
@options.model_argument
@options.many("--claim", "STATEMENT", "Check this too.")
@options.treatment_option
@click.option("--seed", type=int, default=0, help="The same seed gives the same report.")
@options.latex_options
@options.output_options
@options.style_options
def axioms(
    model: Any,
    claim: Sequence[str],
    treatment: Sequence[str],
    seed: int,
    latex: bool,
    document: bool,
    style: Style,
    as_json: bool,
    output: str | None,
) -> None:
    """Check composition, effectiveness and reversibility on MODEL, a file or the text itself.

    A claim is a statement such as 'Y_{X=1} >= Y_{X=0}' or 'W_x = w => Y_{x,w} = Y_x'.

    Exits with 0 if everything is proved, 1 if something is refuted, and otherwise 3.
    """
    from symcausal.verbs.check_axioms import check_axioms

    report = check_axioms(model, claims=claim, treatment=treatment, seed=seed)
    if as_json:
        options.emit_json("axioms", report.as_dict(), output)
    elif latex or document:
        options.emit(report.latex(style, document=document), output)
    else:
        options.emit(str(report), output)
    is_refuted = any(finding.verdict == "refuted" for finding in report.values())
    raise click.exceptions.Exit(1 if is_refuted else 0 if report.ok else 3)
