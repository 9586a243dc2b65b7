"""Immutable formula nodes, with binding and substitution that never captures."""
