"""What is assumed and what is known: the one description of a problem that every engine takes."""
