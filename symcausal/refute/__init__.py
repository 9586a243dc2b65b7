"""The search for a finite model. Nothing here is trusted: the kernel checks whatever it finds."""
