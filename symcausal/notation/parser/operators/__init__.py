"""Factors that open with an operator."""
