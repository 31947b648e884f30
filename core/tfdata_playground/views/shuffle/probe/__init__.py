"""What a worker does for Shuffle."""
