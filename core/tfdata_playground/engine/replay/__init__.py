"""Building a pipeline again: with ids beside its elements, or with changes."""
