"""Displays, rows and annotations: where each formula of a derivation starts and ends."""
