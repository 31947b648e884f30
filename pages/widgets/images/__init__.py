"""The parts of the Images page."""
