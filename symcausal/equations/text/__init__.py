"""A model from its text, and back to text or a display."""
