"""Images as HTML."""
