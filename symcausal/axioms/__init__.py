"""Test the axioms of counterfactuals, and users' own claims."""
