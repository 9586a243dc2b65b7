"""Diagrams, reachability, adjustment and multi-world networks."""
