"""Expectations over noise of any kind, given evidence, worked out in SymPy."""
