"""Characters to tokens, in plain text, LaTeX, or text pasted from a page."""
