"""The search for a small exact model in which a statement is false."""
