"""TFRecord files and the Examples in them, read without TensorFlow, which stops at the first damage."""
