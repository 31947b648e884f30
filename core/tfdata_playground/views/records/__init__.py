"""TFRecord: reading, checking and writing record files."""
