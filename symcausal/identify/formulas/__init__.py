"""Formulas under construction: how they are written, shortened and restated."""
