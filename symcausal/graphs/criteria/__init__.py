"""Graphical criteria, and the searches for the sets that meet them, on bare structure."""
