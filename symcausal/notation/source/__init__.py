"""From typed text to tokens: macros, displays, fonts and clutter."""
