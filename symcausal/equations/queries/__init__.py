"""Whole queries on a model: their closed forms, their steps, and claims about them."""
