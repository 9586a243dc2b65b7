"""Bounds on a query, by linear programming over response types (Balke and Pearl, 1994).

With finite domains, a unit is one of finitely many response types. The query and each known
probability are sums of the types' chances, so the least and greatest values of the query are the
optima of a linear program. The vertices of its dual are the terms of the `max` and the `min`.

`problem` writes the query as a weighted sum of means, and finds what is identified. `programs`
builds and solves the program for one mean. `intervals` puts the ends together and proves them.
`search` is the entry point of `bound`, and `point` that of `derive`, where the two ends meet.

>>> import symcausal as sc
>>> sc.bound("P(Y_{X=1} = 1)", "X -> Y; X <-> Y; X, Y in {0, 1}").lower
P(X = 1, Y = 1)
"""
