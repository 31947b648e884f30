"""One record for each tf.data op: what it is called, its arguments, how ids pass and how it is rebuilt."""
