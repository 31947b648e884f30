"""Bytes that are decoded as another type than they were written as."""

from collections.abc import Iterator

from tfdata_playground.doctor.raw_reads import misread
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Kind


class RawDtype(Rule):
    """`tobytes()` keeps no type, and NumPy's default is float64. `decode_raw` with another type gives the wrong
    number of values, or nonsense with no error. The bytes of some records are read as each type, to see which
    gives sensible numbers. If the pipeline fails because of it, the error says so.
    """

    id = "raw-dtype"
    severity = "error"
    symptom = "nan"
    summary = "bytes are decoded as the wrong type"
    concerns = (Kind.MAP,)
    consequence = "The model gets numbers that have nothing to do with the data, and often huge ones."
    advice = "Decode the bytes as the type that was written, or write them with tf.io.serialize_tensor."
    setup = """
    data = tf.data.Dataset.from_tensor_slices([np.random.rand(8).tobytes() for _ in range(60)])
    """
    faulty = "ds = data.map(lambda record: tf.io.decode_raw(record, tf.float32)).batch(10)"
    corrected = faulty.replace("float32", "float64")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in lab.each(Kind.MAP):
            yield from misread(lab, op, name)
