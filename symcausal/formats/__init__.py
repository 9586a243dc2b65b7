"""Edge text, DOT, dagitty, TikZ and SVG, to and from plain edge lists."""
