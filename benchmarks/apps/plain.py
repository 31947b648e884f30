"""The baseline: a plain Streamlit script that runs the same chains in its own process."""

from typing import Any

import streamlit as st
import tensorflow as tf

from tfdata_playground.access import SAMPLES
from tfdata_playground.files.image_lists import find_pictures, label_files


def square(x: Any) -> Any:
    return x * x


def is_even(x: Any) -> Any:
    return x % 2 == 0


def decode(path: Any, label: Any) -> Any:
    return tf.io.decode_image(tf.io.read_file(path), 3, expand_animations=False), label


def resize(image: Any, label: Any) -> Any:
    return tf.image.resize(image, [192, 192]), label


def crop(element: Any, seed: Any) -> Any:
    return tf.image.stateless_random_crop(element[0], [160, 160, 3], seed), element[1]


def normalize(image: Any, label: Any) -> Any:
    return image / 255, label


seed = int(st.text_input("seed", "0"))
if st.query_params.get("chain") == "numbers":
    stages = [ds := tf.data.Dataset.range(20), ds := ds.map(square), ds := ds.filter(is_even)]
    stages += [ds := ds.shuffle(10, seed=seed), ds := ds.batch(4), ds := ds.prefetch(2)]
    for stage in stages:
        st.text(f"{stage.element_spec} {[x.tolist() for x in stage.take(20).as_numpy_iterator()]}")
else:
    paths, labels, _ = label_files(find_pictures(str(SAMPLES / "crops")))
    seeds = tf.data.Dataset.random(1, rerandomize_each_iteration=True).batch(2)
    ds = tf.data.Dataset.from_tensor_slices((paths, labels))
    st.text(f"{ds.element_spec} {list(ds.take(10).as_numpy_iterator())}")
    stages = [ds := ds.map(decode, 4), ds := ds.map(resize, 4), ds := ds.cache(), ds := ds.shuffle(150, seed)]
    stages += [ds := tf.data.Dataset.zip(ds, seeds).map(crop), ds := ds.map(normalize)]
    stages += [(ds := ds.batch(16)).unbatch(), ds.prefetch(2).unbatch()]
    for stage in stages:
        images = [image / max(1, image.max()) for image, _ in stage.take(10).as_numpy_iterator()]
        st.image(images, width=44, clamp=True)
st.text(f"done with seed {seed}")
