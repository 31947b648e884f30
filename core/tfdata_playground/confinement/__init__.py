"""Keeping a script from changing the machine: its files, its ports and its processes. It imports no TensorFlow."""
