"""Watching elements pass between stages, to show them or to explain a failure."""
