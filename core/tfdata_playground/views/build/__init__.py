"""Build: what comes out of every stage."""
