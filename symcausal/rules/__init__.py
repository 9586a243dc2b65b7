"""The kernel: the only code that can make a step of a derivation."""
