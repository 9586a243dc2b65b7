"""Prove or refute each step of a hand derivation."""
