"""The experiments that the Doctor's rules are built on. Each starts from a fresh replay."""
