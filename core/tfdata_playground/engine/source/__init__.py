"""A user's Python as text, stack frames and objects. It needs no TensorFlow."""
