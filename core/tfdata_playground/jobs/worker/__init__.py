"""A worker's life."""
