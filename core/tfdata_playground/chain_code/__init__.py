"""A chain as a few lines of tf.data, and the way back from anyone's code to a chain. No code is ever run here."""
