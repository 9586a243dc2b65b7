"""Text to terms, and terms to LaTeX, text and SymPy. A model is known only by its names."""
