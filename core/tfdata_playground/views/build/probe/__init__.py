"""What a worker does for Build."""
