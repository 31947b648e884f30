"""What workers answer with: plain data that needs no TensorFlow to read."""
