from pathlib import Path

import keras
import tensorflow as tf

PHOTOS = Path(__file__).parents[2] / "samples" / "photos"
rotate = keras.layers.RandomRotation(0.1)


def load(path: tf.Tensor) -> tf.Tensor:
    image = tf.io.decode_jpeg(tf.io.read_file(path), channels=3)
    return tf.image.resize(image, [96, 96])


def augment(image: tf.Tensor) -> tf.Tensor:
    return rotate(image)


ds = tf.data.Dataset.from_tensor_slices(sorted(map(str, PHOTOS.glob("*/*.jpg"))))
ds = ds.map(load)
ds = ds.map(augment)
