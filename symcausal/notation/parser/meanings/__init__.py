"""What names, scripts and values mean; every other part of the parser builds on this."""
