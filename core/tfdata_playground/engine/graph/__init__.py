"""A built Dataset as a graph of ops and stages, and its elements as arrays."""
