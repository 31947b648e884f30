"""Orders: every order of a few stages, judged."""
