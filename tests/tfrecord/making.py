"""Files for the tests. The Examples come from TensorFlow's own classes."""

import io

import numpy as np
import tensorflow as tf
from PIL import Image

from tfdata_playground.access import ANYWHERE
from tfdata_playground.tfrecord.inspection import inspect
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.views.records.viewing import view_record


def example(**features):
    message = tf.train.Example()
    for key, values in features.items():
        values = values if isinstance(values, list) else [values]
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(message.features.feature[key], kind).value.extend(values)
    return message.SerializeToString(deterministic=True)


def write(path, records, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    return path


def read(path, compression=""):
    return list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def inspected(*paths, **options):
    return inspect(find_records(list(map(str, paths)), ANYWHERE), **options)


def viewed(path, number=0, max_pixels=10**6):
    return view_record(inspected(path).mark_before(number), number, max_pixels)


def encoded(pixels, format="PNG"):
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file := io.BytesIO(), format)
    return file.getvalue()
