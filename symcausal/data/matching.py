"""Match each table to the distributions that it holds, whatever the order of the tables.

A table with `of` holds what it says. Any other holds a known distribution: the one whose variables
are exactly its columns, or else one that it shares a measured variable with. Where that leaves
distributions that are sampled in different ways, those that other tables surely hold are set aside,
and if the doubt remains, the table is refused.
"""

import re
from collections.abc import Sequence
from itertools import combinations

from symcausal.data.counts import Counts
from symcausal.data.distributions import SampledDistribution, distribution_of, read_distribution
from symcausal.data.samples import Sample
from symcausal.data.table import Table
from symcausal.errors import InputError
from symcausal.graphs.graph import Graph
from symcausal.terms.nodes import Average, Constant, Probability, Relation, Term, Variable
from symcausal.terms.vocabulary import Vocabulary
from symcausal.terms.walks import subterms, with_bodies
from symcausal.terms.worlds import mentioned

_NAME = re.compile(r'"[^"]*"|\\\w+|=\s*\w+|\w+\s*[(\[]|([^\W\d_][^\W_]*(?:_[^\W_]+)*)')


def known_distributions(
    known: Sequence[Probability], vocabulary: Vocabulary, graph: Graph | None
) -> list[SampledDistribution]:
    """Those of `known` that a table could hold; by default, the joint of the observed variables."""
    if not known:
        return [SampledDistribution(frozenset(vocabulary.variables) - frozenset(vocabulary.hidden))]
    return list(dict.fromkeys(filter(None, (distribution_of(term, graph) for term in known))))


def match_known(
    tables: Sequence[Table],
    known: Sequence[SampledDistribution],
    vocabulary: Vocabulary,
    graph: Graph | None = None,
) -> list[Sample]:
    """The samples that the tables are, for a result that was derived from `known`."""
    observed = [name for name in vocabulary.variables if name not in vocabulary.hidden]
    options: dict[Counts, list[SampledDistribution]] = {}
    for number, table in enumerate(tables, 1):
        stated = _stated(table, vocabulary, graph)
        counts = Counts(table, observed, vocabulary.values, number)
        options[counts] = [stated] if stated else _candidates(counts, known)
    while True:
        in_doubt = [counts for counts in options if not _sampled_alike(counts, options[counts])]
        held = {each for counts in options if counts not in in_doubt for each in options[counts]}
        left = {c: [each for each in options[c] if each not in held] for c in in_doubt}
        narrowed = {c: rest for c, rest in left.items() if rest and rest != options[c]}
        if not narrowed:
            break
        options |= narrowed
    for counts in in_doubt:
        first, *others = options[counts]
        raise InputError(
            f"{counts.name} could hold {first} or {' or '.join(map(str, others))}; say which, as "
            f'in of="{first}" (--of)'
        )
    return _distinct([Sample(counts, each) for counts in options for each in options[counts]])


def match_formula(tables: Sequence[Table], formula: Term) -> list[Sample]:
    """The samples that the tables are, for a formula that comes with no model.

    A table holds the joint of its columns. But if all its rows have `S = 1`, and the formula has
    that as a condition, it is a selected sample.
    """
    parts = [part for body in with_bodies(formula) for part in subterms(body)]
    names = mentioned([formula])
    conditions = set()
    for event in (event for part in parts if isinstance(part, Average) for event in part.given):
        match event:
            case Relation(Variable(name), "=", Constant(value)):
                conditions.add((name, value))
    samples = []
    for number, table in enumerate(tables, 1):
        symbols = {name.lower() for name in names}
        more = [name for name in _NAME.findall(table.of or "") if name and name not in symbols]
        variables = dict.fromkeys([*names, *table.do, *more])
        held = _stated(table, Vocabulary(variables, lambda _: (), {}), None)
        counts = Counts(table, variables, {}, number)
        if held is None:
            do = frozenset(table.do)
            pinned = frozenset(p for p in conditions if p[0] not in do and counts.has_only(*p))
            given = frozenset(name for name, _ in pinned)
            held = SampledDistribution(frozenset(variables) - do - given, given, do, pinned)
        samples.append(Sample(counts, held))
    return _distinct(samples)


def _stated(
    table: Table, vocabulary: Vocabulary, graph: Graph | None
) -> SampledDistribution | None:
    if table.of is None:
        return None
    stated = read_distribution(table.of, vocabulary, graph)
    if table.do and stated.do != set(table.do):
        message = f'do="{", ".join(table.do)}" does not agree with of="{table.of}"; give only `of`'
        raise InputError(message, file=table.file)
    return stated


def _candidates(counts: Counts, known: Sequence[SampledDistribution]) -> list[SampledDistribution]:
    """The known distributions that a table could hold, to judge by its `do` and its columns."""
    columns, do = counts.variables, frozenset(counts.table.do)
    alike = [each for each in known if each.do == do]
    if alike and not any(each.measured & columns for each in alike):
        raise counts.lacks(min(alike[0].measured, default=""))
    selected = {pair for each in known for pair in each.pinned if counts.has_only(*pair)}
    fitting = [
        each
        for each in alike
        if each.measured & columns
        and all(name in each.strata for name, _ in selected)
        and all(name not in columns or value in counts.levels(name) for name, value in each.pinned)
    ]
    if not fitting:
        kind = f"an experiment on {', '.join(sorted(do))}" if do else "observations"
        if only := " and ".join(sorted(f"{name} = {value}" for name, value in selected)):
            kind += f" with {only} in every row"
        raise InputError(
            f"{counts.name} holds {kind}, but what is known is "
            f"{' and '.join(map(str, known)) or 'held by no table'}; list the table's distribution "
            "in `known` (--known), or say what it holds with `do` or `of` (--experiment, --of)"
        )
    exact = [
        each
        for each in fitting
        if each.measured | each.strata - set(each.selection) <= columns <= each.variables
    ]
    return exact or fitting


def _sampled_alike(counts: Counts, distributions: Sequence[SampledDistribution]) -> bool:
    """Whether the table holds all of these if it holds one, as it does two margins or two arms."""
    designs = {
        (
            each.strata,
            each.conditions,
            frozenset(p for p in each.pinned if p[0] not in counts.columns),
        )
        for each in distributions
    }
    return len(designs) == 1


def _distinct(samples: list[Sample]) -> list[Sample]:
    for one, other in combinations(samples, 2):
        shown = [each.recorded & each.distribution.measured for each in (one, other)]
        if one.distribution._replace(measured=shown[0]) == other.distribution._replace(
            measured=shown[1]
        ) and bool(shown[0]):
            raise InputError(
                f"{one.counts.name} and {other.counts.name} could both hold "
                f"{one.distribution._replace(measured=shown[0])}; pool their rows, leave one out, "
                "or say what each holds with `of` (--of)"
            )
    return samples
