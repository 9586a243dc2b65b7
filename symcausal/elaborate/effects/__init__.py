"""Effects and probabilities of causation by name (Pearl, *Causality*, 2009, chapters 4 and 9)."""
