"""Terms as plain text, LaTeX, MathML and SymPy expressions."""
