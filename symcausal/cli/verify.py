"""`symcausal verify`."""

import click

from symcausal.cli import options
from symcausal.printing.theorems import theorem_as_dict
from symcausal.verbs.verify import verify_file


@click.command()
@click.argument("file")
@options.output_options
def verify(file: str, as_json: bool, output: str | None) -> None:
    """Check the certificates in FILE, as written by --certificate, and say what they prove.

    Exits with 0 if the kernel has checked everything, with 3 if a proof takes an oracle on trust,
    and with 2 if a certificate is rejected.
    """
    options.note_input(file)
    theorems = verify_file(file)
    is_trusting = any(each.oracles for each in theorems)
    verdict = "rests on an oracle" if is_trusting else "verified"
    if as_json:
        payload = {"verdict": verdict, "theorems": [*map(theorem_as_dict, theorems)]}
        options.emit_json("verification", payload, output)
    else:
        last = "Not fully verified: an oracle is taken on trust." if is_trusting else "Verified."
        options.emit("\n\n".join([*map(str, theorems), last]), output)
    raise click.exceptions.Exit(3 if is_trusting else 0)
