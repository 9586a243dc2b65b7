"""One noise term that serves several distributions, by their quantiles.

A table of conditional chances is not yet a mechanism. Draw one uniform number, and let each row of
the table pick the outcome at that quantile. Only the intervals between the rows' cumulative chances
matter, so the noise has finitely many levels.

>>> coupled({"treated": {"ill": 1, "well": 3}, "untreated": {"ill": 1, "well": 1}})
([1, 1, 2], {'treated': ('ill', 'well', 'well'), 'untreated': ('ill', 'ill', 'well')})
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from math import gcd, lcm
from typing import TypeVar

from symcausal.algebra.folding import in_whole_numbers

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")


def coupled(
    laws: Mapping[Key, Mapping[Outcome, int | Fraction]],
) -> tuple[list[int], dict[Key, tuple[Outcome, ...]]]:
    """The weight of each level, and each law's outcome at each level. A law need not sum to 1."""
    sums = {key: [*accumulate(whole([*law.values()]))] for key, law in laws.items()}
    scale = lcm(*(each[-1] for each in sums.values()))
    ends = {key: [end * scale // each[-1] for end in each] for key, each in sums.items()}
    cuts = sorted({0}.union(*ends.values()))
    outcomes = {
        key: tuple([listed[bisect_right(ends[key], cut)] for cut in cuts[:-1]])
        for key, listed in ((key, [*law]) for key, law in laws.items())
    }
    return [*whole([high - low for low, high in pairwise(cuts)])], outcomes


def whole(numbers: Sequence[int | Fraction]) -> tuple[int, ...]:
    """The smallest whole numbers in the same proportions."""
    _, scaled = in_whole_numbers(numbers)
    common = gcd(*scaled) or 1
    return tuple([number // common for number in scaled])
