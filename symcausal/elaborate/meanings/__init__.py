"""What all the readers share: names, the context of a formula, and its kinds of phrase."""
