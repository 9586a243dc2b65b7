"""Exact linear algebra on FLINT, with Python's own numbers going in and coming out.

>>> null_space([(1, 1, 0), (0, 2, -2)])
[(1, -1, -1)]
>>> dependencies([(2, 0), (0, 1), (1, 3)])
{2: {0: Fraction(1, 2), 1: Fraction(3, 1)}}
"""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd

from flint import fmpq, fmpq_mat, fmpz_mat

Number = int | Fraction
Vector = tuple[int, ...]


def rational(number: Number) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def matrix(rows: Sequence[Sequence[Number]]) -> fmpq_mat:
    return fmpq_mat([[*map(rational, row)] for row in rows])


def primitive(vector: Sequence[int]) -> Vector:
    """The vector, divided by the greatest common divisor of its entries."""
    divisor = gcd(*vector)
    return tuple([x // divisor for x in vector] if divisor > 1 else vector)


def null_space(rows: Sequence[Sequence[int]] | fmpz_mat) -> list[Vector]:
    """A basis of the vectors that are orthogonal to every row."""
    basis, nullity = fmpz_mat(rows).nullspace()
    return [primitive(list(map(int, vector))) for vector in basis.transpose().tolist()[:nullity]]


def pivots_of(echelon: fmpz_mat | fmpq_mat, rank: int) -> list[int]:
    """The column in which each row of an echelon form starts."""
    columns = iter(range(echelon.ncols()))
    return [next(j for j in columns if echelon[i, j]) for i in range(rank)]


def dependencies(vectors: Sequence[Sequence[Number]]) -> dict[int, dict[int, Fraction]]:
    """Each vector that earlier ones span, as a combination of those that none spans."""
    echelon, rank = matrix(vectors).transpose().rref()
    pivots = pivots_of(echelon, rank)
    return {
        j: {pivot: fraction(echelon[i, j]) for i, pivot in enumerate(pivots) if echelon[i, j]}
        for j in range(len(vectors))
        if j not in pivots
    }
