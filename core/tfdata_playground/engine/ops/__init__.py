"""One record for each tf.data op: its classes and arguments, how ids pass, and how it is rebuilt and added."""

from tfdata_playground.engine.ops import (  # noqa: F401 (importing a file registers its records)
    batches,
    buffers,
    functions,
    fused,
    joins,
    order,
    readers,
    sources,
)
