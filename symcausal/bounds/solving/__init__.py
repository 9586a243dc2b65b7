"""Exact vertex enumeration, under a limit on work."""
