"""The options that commands share, and their output."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any

import click

from symcausal.errors import InputError
from symcausal.files import write_text
from symcausal.terms.nodes import Value
from symcausal.terms.vocabulary import as_value

FORMAT_VERSION = 1
"""Of JSON output. Keys may be added within a version; none is removed or changes its meaning."""

Command = Callable[..., Any]


def _with(command: Command, *decorators: Callable[[Command], Command]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def _many(flag: str, metavar: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, metavar=metavar, help=f"{text} May be repeated.")


def _pairs(texts: Sequence[str], flag: str, example: str) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{flag} takes a name and a value, as in {example}, not {text!r}")
    return [(text.partition("=")[0].strip(), text.partition("=")[2].strip()) for text in texts]


def _value(text: str) -> Value:
    text = text.strip()
    if re.fullmatch(r"[+-]?(\d{1,99}/[1-9]\d{0,99}|\d{0,99}\.?\d{1,99}(e[+-]?\d{1,3})?)", text):
        return as_value(Fraction(text))
    return text.strip("\"'")


def note_input(*paths: str) -> None:
    """Record files that were read, so that `emit` never overwrites one."""
    click.get_current_context().meta.setdefault("inputs", []).extend(paths)


def model_from(model: str, values: Sequence[str], latent: Sequence[str]) -> Any:
    """The model that MODEL, --values and --latent describe."""
    from symcausal.verbs.load import load, names_a_file, read_model

    domains = {
        name.strip(): [_value(value) for value in listed.strip("{}[]").split(",")]
        for names, listed in _pairs(values, "--values", "X=0,1")
        for name in names.split(",")
    }
    hidden = [name.strip() for names in latent for name in names.split(",")]
    is_file = names_a_file(model)
    note_input(*[model] * is_file)
    read = load if is_file else read_model
    return read(model, values=domains, latent=hidden)


def model_argument(command: Command) -> Command:
    """MODEL, as a file or the text itself. Passes `model`."""

    @wraps(command)
    def run(*, model: str, values: Sequence[str], latent: Sequence[str], **rest: Any) -> Any:
        return command(model=model_from(model, values, latent), **rest)

    return _with(
        run,
        click.argument("model"),
        _many("--values", "X=0,1", "Declare the values of a variable, or of several: X,Y=0,1."),
        _many("--latent", "NAME", "A variable of the diagram that is not observed."),
    )


def setting_options(command: Command) -> Command:
    return _with(
        command,
        _many("--assume", "STATEMENT", "Such as 'Y_{X=1} >= Y_{X=0}', or 'linear'."),
        _many("--known", "DISTRIBUTION", "Such as 'P(Y | do(X))'; by default the observed joint."),
        _many("--treatment", "NAME", "The variable that Y(1) leaves unnamed."),
    )


def data_options(command: Command) -> Command:
    """Passes `tables`, and `at`, the values of free symbols."""

    @wraps(command)
    def run(
        *, data: Sequence[str], experiment: Sequence[str], do: Sequence[str], **rest: Any
    ) -> Any:
        count, no_count, decimal = rest.pop("count"), rest.pop("no_count"), rest.pop("decimal")
        labels = {k: _value(v) for k, v in _pairs(rest.pop("label"), "--label", "yes=1")}
        at = {k: _value(v) for k, v in _pairs(rest.pop("at"), "--at", "x=1")}
        tables = []
        if data or experiment:
            from symcausal.data.table import Table

            note_input(*data, *experiment)
            options = {"count": False if no_count else count, "labels": labels, "decimal": decimal}
            tables = [Table(path, **options) for path in data]
            for path, names in zip(experiment, _assigned(experiment, do, rest), strict=True):
                tables.append(Table(path, do=names, **options))
        return command(tables=tables, at=at, **rest)

    return _with(
        run,
        _many("--data", "FILE", "Observations: CSV, TSV, xlsx or Parquet."),
        _many("--experiment", "FILE", "The results of an experiment."),
        _many("--do", "NAMES", "What each experiment assigned, if --known does not say."),
        click.option("--count", metavar="COLUMN", help="The column of counts or weights."),
        click.option("--no-count", is_flag=True, help="Each row is one unit."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The files' decimal mark."),
        _many("--label", "yes=1", "Read a label in the data as a value."),
        _many("--at", "x=1", "The value of a free symbol or a parameter."),
    )


def _assigned(
    files: Sequence[str], do: Sequence[str], options: Mapping[str, Any]
) -> list[list[str]]:
    """What each experiment assigned: by --do, else by --known, else the query's one treatment."""
    found = [[name.strip() for name in names.split(",")] for names in do]
    if files and not found:
        from symcausal.terms.worlds import intervened
        from symcausal.verbs.arguments import read_question, read_setting

        model = options["model"]
        setting = read_setting(model, known=options["known"], treatment=options["treatment"])
        terms = setting.known or [read_question(options["query"], model, setting).term]
        found = [names for term in terms if (names := list(intervened(term)))]
    if len(found) != len(files):
        raise InputError("give one --do for each --experiment, naming what it assigned")
    return found


def style_options(command: Command) -> Command:
    """Passes `style`."""
    names = (
        "counterfactuals",
        "events",
        "probability",
        "expectation",
        "integrals",
        "unicode",
        "width",
    )

    @wraps(command)
    def run(*, symbol: Sequence[str], **rest: Any) -> Any:
        from symcausal.notation.printing.style import style_from

        chosen = {name: value for name in names if (value := rest.pop(name)) is not None}
        symbols = dict(_pairs(symbol, "--symbol", "smoking=S"))
        return command(style=style_from(**chosen, symbols=symbols), **rest)

    return _with(
        run,
        click.option(
            "--counterfactuals",
            type=click.Choice(["subscript", "function", "superscript"]),
            help="Y_x, Y(x) or Y^x.",
        ),
        click.option(
            "--events",
            type=click.Choice(["usual", "short", "full"]),
            help="P(Y_x = y | z), P(y_x | z) or P(Y_x = y | Z = z).",
        ),
        click.option("--probability", metavar="LATEX", help="The symbol for P."),
        click.option("--expectation", metavar="LATEX", help="The symbol for E."),
        click.option("--integrals", is_flag=True, help="Print sums as integrals."),
        click.option("--unicode", is_flag=True, help="Keep every script, for XeLaTeX or LuaLaTeX."),
        click.option("--width", type=float, metavar="EM", help="The text width; 32 by default."),
        _many("--symbol", "NAME=LATEX", "Your own symbol for a name."),
    )


def output_options(command: Command) -> Command:
    """Passes `as_json` and `output`."""
    return _with(
        command,
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
        click.option("-o", "--output", metavar="FILE", help="Write to a file instead."),
    )


def emit(text: str, output: str | None) -> None:
    if output is None:
        click.echo(text)
        return
    target = Path(output)
    for source in click.get_current_context().meta.get("inputs", ()):
        if target.exists() and target.samefile(source):
            raise InputError("this file is an input, so it is not overwritten", file=output)
    write_text(target, text.rstrip("\n") + "\n")


def emit_json(kind: str, payload: Mapping[str, Any], output: str | None) -> None:
    document = {"format": FORMAT_VERSION, "kind": kind, **payload}
    emit(json.dumps(document, indent=2, ensure_ascii=False), output)
