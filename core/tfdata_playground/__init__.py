"""See what a tf.data pipeline really does. Importing this package does not import TensorFlow."""

from tfdata_playground.api import check, show, timeline
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.results.findings import Diagnosis, Finding

__all__ = ["Diagnosis", "Finding", "Pipeline", "PlaygroundError", "check", "show", "timeline"]
