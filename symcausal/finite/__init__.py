"""What the searches for finite models share. The model itself, and its check, are the kernel's."""
