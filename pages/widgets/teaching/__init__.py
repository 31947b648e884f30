"""Lessons and demos as they are shown and made."""
