"""Finding, reading and saving people's files, without TensorFlow."""
