"""A derivation as lines that the kernel has checked."""
