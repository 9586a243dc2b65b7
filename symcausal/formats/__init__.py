"""Read and write edge text, DOT, dagitty and networkx, and draw TikZ and SVG.

Every reader gives a `Diagram` of plain lists, and every writer takes one. `sources` tells which
reader some input needs.
"""
