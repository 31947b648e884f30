"""See what a tf.data pipeline really does. Importing this package does not import TensorFlow."""

from tfdata_playground.api import check, show, timeline
from tfdata_playground.doctor.findings import Diagnosis, Finding
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline

__all__ = ["Diagnosis", "Finding", "Pipeline", "PlaygroundError", "check", "show", "timeline"]
