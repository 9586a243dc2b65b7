"""Exact inference where the noise is Bernoulli or Categorical."""
