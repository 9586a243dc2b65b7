"""`symcausal bound`."""

from typing import TYPE_CHECKING, Any

import click

from symcausal.cli import options
from symcausal.errors import InputError

if TYPE_CHECKING:
    from symcausal.results.bounds import Bounds


@click.command()
@click.argument("query")
@options.model_argument
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@click.option("--steps", is_flag=True, help="Derive each term.")
@click.option("--document", is_flag=True, help="Print a whole LaTeX document.")
@click.option("--constraints", is_flag=True, help="List what the model demands of data.")
@click.option("--attain", type=click.Choice(["lower", "upper"]), help="Show a model at that end.")
@click.option("--numeric", is_flag=True, help="Solve for the data alone, with no formulas.")
@options.setting_options
@options.data_options
@options.style_options
@options.output_options
def bound(query: str, model: Any, numeric: bool, **given: Any) -> None:
    """Bound QUERY, where the variables have declared values.

    MODEL is a diagram: a file, or the text itself. With --experiment and no --known, what is known
    is what the files hold.
    """
    from symcausal.verbs.bound import bound as verb

    tables = given["tables"]
    if (numeric or given["attain"]) and not tables:
        raise InputError(f"--{'numeric' if numeric else 'attain'} needs --data or --experiment")
    for flag in ("latex", "document", "steps", "constraints") if numeric else ():
        if given[flag]:
            raise InputError(f"--numeric gives no formulas, so --{flag} does not apply")
    known = given["known"]
    if not known and any(table.do for table in tables):
        known = [_distribution(table, model) for table in tables]
    chosen = {name: given[name] for name in ("assume", "treatment")}
    _show(verb(query, model, known=known, numeric=numeric, **chosen), **given)


def _distribution(table: Any, model: Any) -> str:
    """The joint distribution of the model's variables that a table holds."""
    from symcausal.data.counts import Counts
    from symcausal.notation.printing.text import to_text
    from symcausal.terms.arithmetic import takes
    from symcausal.terms.nodes import Probability

    vocabulary = model.vocabulary
    observed = [name for name in vocabulary.variables if name not in vocabulary.hidden]
    held = Counts(table, observed, vocabulary.values).columns
    events = tuple(
        takes(n, vocabulary.value_of(n)) for n in observed if n in held and n not in table.do
    )
    if not events:
        raise InputError("the table has no column for an outcome", file=table.file)
    return to_text(Probability(events, (), tuple((n, vocabulary.value_of(n)) for n in table.do)))


def _show(bounds: "Bounds", style: Any, steps: bool, output: str | None, **given: Any) -> None:
    from symcausal.results.numbers import Grid, as_data, shown

    lines: list[str] = []
    data: dict[str, Any] = {}
    if given["constraints"]:
        lines += [f"Constraint: {each}" for each in bounds.constraints] or ["Constraints: none"]
    if given["tables"]:
        found = bounds.evaluate(*given["tables"], values=given["at"])
        data["value"] = as_data(found)
        lines += str(found).splitlines() if isinstance(found, Grid) else [f"Value: {shown(found)}"]
    if end := given["attain"]:
        data["model"] = str(bounds.attaining(end, *given["tables"], values=given["at"]))
        lines += [f"A model that attains the {end} end:", *data["model"].splitlines()]
    if given["as_json"]:
        options.emit_json("bounds", bounds.as_dict(style, steps=steps) | data, output)
    elif given["latex"] or given["document"]:
        said = [] if given["document"] else bounds.text(columns=None).splitlines()
        comments = [line[2:] for line in said if line.startswith("# ")] + lines
        latex = bounds.latex(style, steps=steps, document=given["document"])
        options.emit("\n".join([latex.rstrip(), *(f"% {line}" for line in comments)]), output)
    else:
        options.emit("\n".join([bounds.text(style, steps=steps), *lines]), output)
