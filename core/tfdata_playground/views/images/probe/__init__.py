"""What a worker does for Images."""
