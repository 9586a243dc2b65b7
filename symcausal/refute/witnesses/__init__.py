"""Pairs of models that agree on all that is known and differ on a query."""
