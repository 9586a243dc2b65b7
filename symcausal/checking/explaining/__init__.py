"""Words for a verdict: the rules behind a proof; the reason and repairs for a refutation."""
