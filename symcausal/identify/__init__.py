"""The search for a formula that gives a query from known distributions."""
