"""What a worker does for the Doctor."""
