"""A diagram laid out and drawn, as TikZ or SVG, with no system program."""
