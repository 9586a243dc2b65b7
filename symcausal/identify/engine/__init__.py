"""What follows from the known distributions, worked out on sets of nodes."""
