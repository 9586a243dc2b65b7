"""Test a user's own simulation code."""
