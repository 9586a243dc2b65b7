"""`symcausal bound`."""

from typing import TYPE_CHECKING, Any

import click

from symcausal.cli import options
from symcausal.cli.tables import data_options, table_notes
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
@data_options
@options.certificate_option
@options.output_options
@options.style_options
def bound(query: str, model: Any, numeric: bool, **given: Any) -> None:
    """Bound QUERY, where the variables have declared values.

    MODEL is a diagram: a file, or the text itself. With --experiment or --of and no --known, what
    is known is what the files hold.
    """
    from symcausal.verbs.bound import bound as verb

    tables = given["tables"]
    if (numeric or given["attain"]) and not tables:
        raise InputError(f"--{'numeric' if numeric else 'attain'} needs --data or --experiment")
    for flag in ("latex", "document", "steps", "constraints", "certificate") if numeric else ():
        if given[flag]:
            raise InputError(f"--numeric gives no formulas, so --{flag} does not apply")
    if given["at"] and not tables:
        raise InputError("--at needs --data or --experiment")
    chosen = {name: given[name] for name in ("assume", "known", "treatment")}
    bounds = verb(query, model, numeric=numeric, **chosen)
    options.emit_certificate(bounds.certificate, given["certificate"], given["output"])
    _show(bounds, **given)


def _show(bounds: "Bounds", style: Any, steps: bool, output: str | None, **given: Any) -> None:
    from symcausal.results.lines import TOO_LARGE
    from symcausal.results.numbers import Grid, as_data, shown

    lines: list[str] = []
    data: dict[str, Any] = {}
    if given["constraints"]:
        lines += [f"Constraint: {each}" for each in bounds.constraints] or ["Constraints: none"]
    if given["tables"]:
        with table_notes() as notes:
            found = bounds.evaluate(*given["tables"], values=given["at"])
        data["notes"] = [*bounds.notes, *notes]
        data["value"] = as_data(found)
        lines += str(found).splitlines() if isinstance(found, Grid) else [f"Value: {shown(found)}"]
        lines += [f"Note: {note}" for note in notes]
    if end := given["attain"]:
        with table_notes():  # they are the same notes
            data["model"] = str(bounds.attaining(end, *given["tables"], values=given["at"]))
        lines += [f"A model that attains the {end} end:", *data["model"].splitlines()]
    if given["as_json"]:
        options.emit_json("bounds", bounds.as_dict(style, steps=steps) | data, output)
    elif given["latex"] or given["document"]:
        said = [] if given["document"] else bounds.text(columns=None).splitlines()
        shown_above = [f"# Note: {note}" for note in (*bounds.unused, TOO_LARGE)]
        below = [line[2:] for line in said if line.startswith("# ") and line not in shown_above]
        latex = bounds.latex(style, steps=steps, document=given["document"])
        options.emit("\n".join([latex.rstrip(), *(f"% {line}" for line in below + lines)]), output)
    else:
        options.emit("\n".join([bounds.text(style, steps=steps), *lines]), output)
