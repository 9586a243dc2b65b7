"""The grammar that plain text and LaTeX share. `notation.reading` and `notation.chains` call it."""
