"""Quotients of polynomials: in lowest terms, and as a person would write them."""
