"""What the engine takes and gives, and sums over that. Nothing here needs TensorFlow."""
