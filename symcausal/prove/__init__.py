"""The search for a proof. Nothing here is trusted: the kernel checks whatever it finds."""
