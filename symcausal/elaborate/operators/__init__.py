"""Probabilities, expectations, sums, integrals, functions and independence."""
