"""From the tokens of a display to its rows, chains and definitions."""
