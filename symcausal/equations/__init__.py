"""Structural equations: submodels, solving, and exact inference.

`text` reads and writes a model, `structure` holds it, and `running` solves it for given noise.
`queries` answers a query with a closed form: by `finite` if the noise that matters is finite, and
by `integrals` if it is not. `scm` has the class that users see.
"""
