"""Factors that open with a name."""
