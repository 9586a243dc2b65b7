"""A query and what is known, in terms of response types."""
