"""The public functions: each reads its arguments and hands them to an engine."""
