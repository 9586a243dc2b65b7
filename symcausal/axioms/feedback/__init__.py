"""Whether every submodel of a feedback loop has exactly one solution."""
