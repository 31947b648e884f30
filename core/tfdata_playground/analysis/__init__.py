"""Pure functions over plain results."""
