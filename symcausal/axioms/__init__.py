"""Test the axioms of counterfactuals, and users' own claims.

`properties` states the axioms at one unit. `induction` proves them for equations and diagrams,
`feedback` decides them for loops, and `simulators` tests them on a user's code. A user's claim goes
to `claims` for equations, and to `diagrams` for a diagram.
"""
