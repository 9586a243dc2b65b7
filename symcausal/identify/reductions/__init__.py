"""A query reduced, one move at a time, to effects that the engine identifies."""
