"""The search for bounds on a query that has no formula."""
