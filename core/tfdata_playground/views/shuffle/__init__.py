"""Shuffle: the order of the examples, and how well it mixes."""
