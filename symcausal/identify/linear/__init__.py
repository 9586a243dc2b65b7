"""Identification on a diagram whose equations are linear."""
