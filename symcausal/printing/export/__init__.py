"""Terms to SymPy expressions, and back."""
