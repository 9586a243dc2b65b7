"""What the verbs give back, and how it prints."""
