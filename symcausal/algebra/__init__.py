"""Exact algebra, shared by every search. It knows nothing of models or of probability.

- Arithmetic on numbers within terms: `folding`.
- Rational functions, on FLINT: `quotients`; and the one way to make them tidy, `reduction`, which
  uses `collecting` and `bracketing`.
- Linear algebra and linear inequalities: `matrices`, `simplex`, `polyhedra` and `signs`.
- Limits on SymPy's work: `symbolic`.

The kernel, which checks what these find, shares no code with them.
"""
