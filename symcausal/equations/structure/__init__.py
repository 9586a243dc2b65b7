"""What a model consists of: equations, distributions, and the worlds of a query."""
