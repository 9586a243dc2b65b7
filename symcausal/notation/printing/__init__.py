"""Terms as plain text, LaTeX and MathML, broken to a width."""
