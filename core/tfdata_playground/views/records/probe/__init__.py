"""What a worker does for TFRecord."""
