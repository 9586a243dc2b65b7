"""Ways to write a normal form so that its sign shows."""
