"""The first half of a page: asking for runs, and the answers that come back. Nothing here draws."""
