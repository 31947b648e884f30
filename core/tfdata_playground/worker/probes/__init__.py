"""Experiments on a Dataset. None of them knows whether it came from a document or a script."""
