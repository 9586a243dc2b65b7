"""What the known studies give when they are put together."""

from collections.abc import Sequence

from symcausal.theory.studies import Study


def chained(studies: Sequence[Study]) -> tuple[Study, ...]:
    """The studies of one world, each as wide as the chain rule makes it; the least forced first."""
    found = [study for study in studies if study.is_plain]
    while any(wider := [_widened(study, found) for study in found]):
        found = [new or study for new, study in zip(wider, found, strict=True)]
    return tuple(sorted(found, key=lambda study: study.do.bit_count()))


def _widened(study: Study, others: Sequence[Study]) -> Study | None:
    """P(A | B, C) and P(B | C) give P(A, B | C)."""
    for other in others:
        freed = study.given & ~other.given
        fits = other.do == study.do and not (other.given & ~study.given or freed & ~other.outcome)
        if freed and fits and not study.fixed and not other.fixed:
            return study._replace(outcome=study.outcome | freed, given=other.given)
    return None


def pooled(studies: Sequence[Study]) -> tuple[Study, ...]:
    """The joint of all that is recorded under each intervention, which need not be known."""
    recorded: dict[int, int] = {}
    for study in studies:
        recorded[study.do] = recorded.get(study.do, 0) | study.recorded
    return tuple(Study(studies[0].graph, outcome, 0, do) for do, outcome in recorded.items())
