"""What a worker does for Orders."""
