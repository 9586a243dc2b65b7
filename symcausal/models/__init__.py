"""Structural equations: submodels, solving, and exact inference."""
