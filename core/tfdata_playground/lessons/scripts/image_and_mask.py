import keras
import tensorflow as tf

flip_image = keras.layers.RandomFlip("horizontal", seed=7)
flip_mask = keras.layers.RandomFlip("horizontal", seed=7)


def augment(image: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return flip_image(image), flip_mask(mask)


images = tf.random.stateless_uniform([512, 32, 32, 3], seed=[0, 0])
masks = tf.cast(images[..., :1] > 0.5, tf.float32)
ds = tf.data.Dataset.from_tensor_slices((images, masks))
ds = ds.map(augment, num_parallel_calls=4)
ds = ds.batch(8)
