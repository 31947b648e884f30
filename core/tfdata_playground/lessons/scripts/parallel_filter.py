import tensorflow as tf


def is_even(x: tf.Tensor) -> tf.Tensor:
    return x % 2 == 0


ds = tf.data.Dataset.range(10).filter(is_even, num_parallel_calls=4)
