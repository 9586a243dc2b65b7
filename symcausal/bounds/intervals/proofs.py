"""The derivation of a term from its dual certificate.

In each response type the query is the term plus a remainder. So the query equals the term plus the
probabilities of some types. Those that the assumptions rule out are 0; the rest all have one sign,
and to drop them leaves the bound.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from symcausal.algebra.matrices import Number
from symcausal.bounds.intervals.interval import Interval, Piece, scaled
from symcausal.bounds.intervals.parts import PartBounds
from symcausal.bounds.problem.knowledge import Knowledge
from symcausal.bounds.problem.linear import in_subscripts, weighted
from symcausal.bounds.problem.response import ResponseTypes, Spread
from symcausal.bounds.programs.relaxation import LOWER, Relaxation, Summand, seen
from symcausal.bounds.programs.writing import Spelling, lessened
from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.arithmetic import ONE, add, divide, multiply, subtract, sum_over, takes
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Constant,
    Indicator,
    Mul,
    Phrase,
    Probability,
    Ratio,
    Term,
    Terms,
)
from symcausal.terms.phrases import joined

Weighted = list[tuple[Number, Terms]]


class Lines(NamedTuple):
    """The stages of a derivation. Each is a formula; a stage may repeat the one before."""

    start: Term
    split: Term
    by_types: Term
    possible: Term
    certificate: Term
    evidence: Term
    known: Term


class Proof(NamedTuple):
    """That `left` is at least, or at most, `right`."""

    left: Term
    right: Term
    steps: Callable[[], Sequence[Step]]


def proofs_of(interval: Interval, end: int) -> Iterator[Proof]:
    """One for each term of an end. Where that is a sum of maxima, the term of one stratum.

    A sum of products has one that splits the query, and then those of each factor.
    """
    for bounds in () if end != LOWER and interval.is_replaced else interval.bounded:
        yield from _of_part(bounds, end)
    for split in interval.splits if end != LOWER else ():
        total = add(multiply(factor.query for factor in factors) for factors in split.products)
        products = divide(total, split.evidence)
        yield Proof(interval.query, products, partial(_split, interval, products, split.reason))
        for bounds in (each for factor in split.factors for each in factor.bounded):
            yield from _of_part(bounds, end)


def _split(interval: Interval, products: Term, reason: Phrase) -> list[Step]:
    from symcausal.rules.laws import factorization

    graph = interval.knowledge.graph
    return [factorization(graph, interval.query, products, "independence", reason)]


def _of_part(bounds: PartBounds, end: int) -> Iterator[Proof]:
    for relaxation in bounds.shown(end):
        for summand in relaxation.summands if relaxation.simple else relaxation.open:
            for spelling, vector in relaxation.spellings(summand, end):
                lines = partial(_lines, relaxation, summand, spelling)
                left, right = _subject(relaxation, summand), relaxation.program.written(spelling)
                if relaxation.simple:
                    left = relaxation.part.average((), relaxation.part.given)
                    right = relaxation.quotient(spelling, vector)
                    lines = partial(_whole, relaxation, lines, right)
                yield Proof(left, right, partial(_steps, lines, end, relaxation.knowledge))


def point_steps(query: Term, interval: Interval) -> list[Step]:
    """From a query to its formula, where every part of it is identified."""
    pieces = [[scaled(piece.scale, line) for line in _point(piece)] for piece in interval.pieces]
    _, *stages = (add(stage) for stage in zip(*pieces, strict=True))
    return _steps(lambda: Lines(query, *stages), LOWER, interval.knowledge)


def _point(piece: Piece) -> Lines:
    start = piece.part.average((), piece.part.given)
    if not isinstance(piece.found, PartBounds):
        return Lines(start, start, start, start, start, start, piece.found)
    (relaxation,) = piece.found.best
    (known,) = relaxation.terms(LOWER)
    if len(relaxation.summands) != 1:
        return Lines(start, start, start, known, known, known, known)
    (summand,) = relaxation.summands
    ((spelling, _),) = relaxation.spellings(summand, LOWER)
    return _whole(relaxation, partial(_lines, relaxation, summand, spelling), known)


def _given(relaxation: Relaxation, summand: Summand) -> Terms:
    return (*seen(summand.setting), *relaxation.stratum.events)


def _subject(relaxation: Relaxation, summand: Summand) -> Term:
    return relaxation.part.average(relaxation.evidence, _given(relaxation, summand))


def _whole(relaxation: Relaxation, inner: Callable[[], Lines], known: Term) -> Lines:
    """The lines for one mean, each weighted over the strata and divided by the denominator."""
    part, stratum, (summand,) = relaxation.part, relaxation.stratum, relaxation.summands
    given = (*seen(summand.setting), *stratum.pinned)
    weight = Probability(stratum.covariates, given) if stratum.covariates else ONE
    evidence = Probability(relaxation.evidence, given) if relaxation.evidence else ONE
    _, *lines, _ = (sum_over(stratum.indices, multiply((weight, line))) for line in inner())
    counted: Term = evidence
    if relaxation.share and relaxation.evidence and relaxation.knowledge.formula(evidence) is None:
        share = _total(relaxation, summand, _used(relaxation, relaxation.share))
        counted = sum_over(stratum.indices, multiply((weight, share)))
    stages = [*(divide(line, evidence) for line in lines[:-1]), divide(lines[-1], counted), known]
    return Lines(part.average((), part.given), *stages)


def _used(relaxation: Relaxation, spelling: Spelling) -> Weighted:
    """The events of a spelling, as statements about response types."""
    stratum, blocks = relaxation.stratum, relaxation.program.blocks
    used: Weighted = [
        (Fraction(weight, spelling.divisor), stratum.counterfactual(blocks[index], cube))
        for weight, index, cube in sorted(spelling.entries, key=lambda entry: entry[0] < 0)
    ]
    constant = [(Fraction(spelling.constant, spelling.divisor), ())] if spelling.constant else []
    return [*constant, *used] if spelling.constant > 0 else [*used, *constant]


def _total(relaxation: Relaxation, summand: Summand, *sums: Weighted) -> Term:
    given, graph = _given(relaxation, summand), relaxation.knowledge.graph
    return add(
        weighted(weight, in_subscripts(Probability(events, given), graph) if events else ONE)
        for each in sums
        for weight, events in each
    )


def _lines(relaxation: Relaxation, summand: Summand, spelling: Spelling) -> Lines:
    stratum, program = relaxation.stratum, relaxation.program
    used, total = _used(relaxation, spelling), partial(_total, relaxation, summand)

    def remainder(*sums: Weighted) -> Spread:
        taken = add(weighted(w, Indicator(events)) for each in sums for w, events in each)
        asked = Mul((relaxation.part.body, Indicator(relaxation.evidence)))
        inputs = dict(summand.setting or stratum.settings[0])
        return stratum.types.values(subtract(asked, taken), inputs)

    slack = _cover(stratum.types, remainder(used), program.allowed)
    ruled_out = _cover(stratum.types, remainder(used, slack), stratum.types.everything)
    subject, known = _subject(relaxation, summand), program.written(spelling)
    possible, certificate = total(used, slack), total(used)
    return Lines(
        subject, subject, total(used, slack, ruled_out), possible, certificate, certificate, known
    )


def _cover(types: ResponseTypes, spread: Spread, within: int) -> Weighted:
    """A function of the types in `within`, as weighted events that are each of one sign."""
    responses = [(variable, types.values(variable)) for variable in types.responses()]
    left = {
        Fraction(value): each & within for value, each in spread.items() if value and each & within
    }
    found: Weighted = []
    while left:
        weight = min(left, key=abs)
        room = sum(each for value, each in left.items() if value * weight > 0) | ~within
        one = left[weight] & -left[weight]
        events = [
            (takes(variable, Constant(value)), each)
            for variable, values in responses
            for value, each in values.items()
            if each & one
        ]
        for event in list(events):
            if not _meet(types, [each for each in events if each is not event]) & ~room:
                events.remove(event)
        found.append((weight, tuple(event for event, _ in events)))
        left = lessened(left, weight, _meet(types, events))
        left.pop(Fraction(), None)
    return found


def _meet(types: ResponseTypes, events: Sequence[tuple[Term, int]]) -> int:
    found = types.everything
    for _, each in events:
        found &= each
    return found


def identified(knowledge: Knowledge, left: Term, right: Term) -> Step:
    """The step from counterfactuals to the known distributions."""
    from symcausal.rules.laws import factorization

    graph = knowledge.graph
    if isinstance(right, Constant) and isinstance(left, Ratio):
        with suppress(Inapplicable):
            return factorization(graph, left, right, "cancellation")
    if canonical(in_subscripts(right, graph)) == canonical(left):
        return factorization(graph, left, right, "definition of do")
    with suppress(Inapplicable):
        return factorization(graph, left, right, "identification", ("from the diagram",))
    reason = ("from ", *joined(knowledge.independences))
    return factorization(graph, left, right, "identification", reason, knowledge.independences)


def _steps(make: Callable[[], Lines], end: int, knowledge: Knowledge) -> list[Step]:
    """Have the kernel check each line against the one before."""
    from symcausal.rules.chains import inside
    from symcausal.rules.laws import factorization
    from symcausal.rules.order import bounded

    lines, graph = make(), knowledge.graph
    assume = knowledge.linear

    def split(left: Term, right: Term) -> Step:
        """An assumption can make the evidence tell the value of an input."""
        with suppress(Inapplicable):
            return factorization(graph, left, right, "laws of probability")
        return factorization(graph, left, right, "assumption", joined(knowledge.of_units), assume)

    def ruled_out(left: Term, right: Term) -> Step:
        if (
            isinstance(left, Ratio)
            and isinstance(right, Ratio)
            and left.numerator == right.numerator
        ):
            return inside(left, ruled_out(left.denominator, right.denominator))
        reason = joined(knowledge.of_units)
        bounded(graph, left, "<=", right, "assumption", reason, assume)
        step = bounded(graph, left, ">=", right, "assumption", reason, assume)
        return step._replace(relation="=")

    def dropped(left: Term, right: Term) -> Step:
        reason = joined([*knowledge.of_averages, ("probabilities are never negative",)])
        relation: Literal["<=", ">="] = ">=" if end == LOWER else "<="
        return bounded(graph, left, relation, right, "order", reason, assume)

    rules: list[Callable[[Term, Term], Step]] = [
        split,
        partial(factorization, graph, rule="response types", reason=("true type by type",)),
        ruled_out,
        dropped,
        ruled_out,
        partial(identified, knowledge),
    ]
    return [rule(a, b) for rule, a, b in zip(rules, lines, lines[1:], strict=False) if a != b]
