"""Running pipelines. Only worker processes import the modules here that import TensorFlow."""
