"""One thin module for each page. Nothing here imports TensorFlow."""
