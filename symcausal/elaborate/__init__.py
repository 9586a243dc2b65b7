"""A syntax tree and a vocabulary to terms: by declarations first, and conventions second."""
