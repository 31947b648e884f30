"""What a worker does for the Timeline."""
