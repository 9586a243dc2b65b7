"""Names with what is attached to them: variables, values, histories and defined names."""
