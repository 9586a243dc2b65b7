"""Diagrams and tables that the tests of bounds share."""

from itertools import product

import symcausal as sc

BOW, INSTRUMENT = "X -> Y; X <-> Y", "Z -> X -> Y; X <-> Y"
BACK_DOOR, FRONT_DOOR = "W -> X -> Y; W -> Y", "X -> M -> Y; X <-> Y"
MONOTONE, NO_DEFIERS = "Y_{X=1} >= Y_{X=0}", "X_{Z=1} >= X_{Z=0}"
WEAK, JOINT = "Y_x _||_ X", "{Y_{X=0}, Y_{X=1}} _||_ X"
WITH_EXPERIMENT = ["P(X, Y)", "P(Y | do(X))"]
COMPLIERS = "E[Y_{X=1} - Y_{X=0} | X_{Z=1} > X_{Z=0}]"


def diagram(text, **levels):
    """Each variable is binary, unless its number of levels is given; 0 leaves them open."""
    counts = dict.fromkeys(sc.Graph(text).observed, 2) | levels
    return sc.Graph(text, values={name: list(range(n)) for name, n in counts.items() if n})


def table(names, *counts, **options):
    """Counts over the 0/1 values of the variables, the last one fastest."""
    cells = zip(product((0, 1), repeat=len(names)), counts, strict=True)
    rows = [dict(zip(names, cell, strict=True), n=n) for cell, n in cells]
    return sc.Table(rows, count="n", **options)


SEEN, TRIAL = table("XY", 40, 10, 20, 30), table("XY", 70, 30, 40, 60, do="X")
BY_STRATUM = table("WXY", 30, 10, 5, 5, 6, 4, 10, 30)
MEDIATED = table("XMY", 36, 4, 3, 7, 8, 2, 8, 32)
ENCOURAGED = table("ZXY", 50, 20, 10, 20, 20, 10, 20, 50)
