"""See what a tf.data pipeline really does. Importing this package does not import TensorFlow."""

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline

__all__ = ["Pipeline", "PlaygroundError"]
