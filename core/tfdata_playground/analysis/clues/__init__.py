"""What the Doctor can tell from plain values: steps, names, bytes, windows and a marker."""
