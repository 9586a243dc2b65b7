"""Name what the user gave and a result does not rest on, so that nothing is dropped in silence."""

from collections.abc import Collection, Iterable, Sequence

from symcausal.graphs.graph import Graph
from symcausal.identify.engine.known import source_of, supplies
from symcausal.results.lines import Sentence
from symcausal.terms.events import conjuncts
from symcausal.terms.nodes import Average, Probability, Term
from symcausal.terms.walks import definitions_in, subterms


def unused_assumptions(assume: Iterable[Term], used: Collection[Term]) -> list[Sentence]:
    needed = set(conjuncts(used))
    left = (each for each in conjuncts(assume) if each not in needed)
    return [Sentence(("the assumption ", each, " was not used")) for each in left]


def unused_distributions(
    known: Sequence[Probability], formulas: Sequence[Term], graph: Graph
) -> list[Sentence]:
    """An average that no one distribution gives is put together from those of its world."""
    terms = (*formulas, *(each.body for each in definitions_in(*formulas)))
    averages = {part for term in terms for part in subterms(term) if isinstance(part, Average)}
    structure = graph.structure
    sources = {each: source for each in known if (source := source_of(structure, each))}
    used: set[Probability] = set()
    for average in averages:
        forced = structure.mask(name for name, _ in average.do)
        direct = [each for each in sources if supplies(structure, sources[each], average)]
        used.update(direct or (each for each in sources if sources[each].do == forced))
    left = (each for each in known if each not in used)
    return [Sentence(("the known distribution ", each, " was not used")) for each in left]
