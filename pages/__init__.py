"""One thin module for each page, whose `ask` returns its drawing. Nothing here imports TensorFlow."""
