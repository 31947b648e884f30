"""The probes behind the Images page."""
