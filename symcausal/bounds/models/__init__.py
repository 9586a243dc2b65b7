"""Explicit models: one that attains an end, or two that the data cannot tell apart."""
