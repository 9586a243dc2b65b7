"""`check`: a verdict on each step of a derivation."""

import os
from collections.abc import Iterator, Sequence

from symcausal.checking.decide import decide
from symcausal.graphs.graph import Graph
from symcausal.models.scm import SCM
from symcausal.notation.chains import Chain, read_chains
from symcausal.results.report import Report
from symcausal.results.verdicts import Ground, Verdict
from symcausal.terms.nodes import Term
from symcausal.terms.vocabulary import Names
from symcausal.verbs.arguments import as_model, as_text, read_setting


def check(
    text: str,
    model: Graph | SCM | str,
    *,
    assume: Names | None = (),
    treatment: Names | None = None,
) -> Report:
    """Judge each step of a derivation on its own two sides: proved, refuted or unproved.

    `text` is chains of `=`, `<=` and `>=`, or single claims, in plain text or LaTeX. `assume` lists
    statements in the same notation. `treatment` names what `Y(1)` forces, where that is unclear.
    """
    model = as_model(model)
    setting = read_setting(model, assume=assume, treatment=treatment)
    chains = read_chains(as_text(text, "derivation"), model.vocabulary, treatment=setting.treatment)
    return Report(list(_verdicts(chains, model, setting.assume, setting.notes)))


def _verdicts(
    chains: Sequence[Chain], model: Graph | SCM, assume: Sequence[Term], notes: tuple[str, ...] = ()
) -> Iterator[Verdict]:
    for chain in chains:
        for claim in chain.claims:
            if claim.defines:
                verdict = Verdict(claim.statement, "proved", (Ground("definition"),), model=model)
            else:
                verdict = decide(claim.statement, model, assume)
            yield verdict._replace(place=claim.place, notes=(*notes, *chain.notes, *verdict.notes))
