"""The TFRecord page's tabs."""
