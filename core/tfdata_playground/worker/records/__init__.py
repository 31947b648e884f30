"""A worker's answers about TFRecord files."""
