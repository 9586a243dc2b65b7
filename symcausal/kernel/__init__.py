"""The kernel: the only code that must be right for a theorem to be true.

Searches elsewhere may be as clever as they like, since all that they hand over is a `Proof`. The
kernel checks it step by step, and alone can make a `Theorem`. It reads no text and does no search.

>>> from symcausal.budget import Budget
>>> from symcausal.graphs.admg import Admg
>>> from symcausal.kernel.hypotheses import Hypotheses
>>> from symcausal.kernel.proofs import Checker, Proof
>>> from symcausal.kernel.theorem import Theorem
>>> from symcausal.terms.nodes import Probability, Relation, Symbol, Variable
>>> x, y = (Relation(Variable(name), "=", Symbol(name.lower(), name)) for name in "XY")
>>> acted, seen = Probability((y,), do=(("X", x.right),)), Probability((y,), (x,))
>>> def checked(arcs):
...     hypotheses = Hypotheses(Admg.build("XY", [("X", "Y")], arcs))
...     checker = Checker(hypotheses, Relation(acted, "=", seen), Budget())
...     return Theorem(checker, Proof("do-calculus", acted, seen))
>>> checked([]).oracles
()
>>> checked([("X", "Y")])
Traceback (most recent call last):
symcausal.kernel.hypotheses.Rejected: a path is open

Read it in this order: `hypotheses` (what a theorem means), `proofs`, `theorem`; the rules, in
`logic`, `arithmetic`, `independence` and `diagrams`; and the normal form that they compute with, in
`forms`, `algebra`, `translation` and `response_types`.
"""
