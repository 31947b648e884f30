"""`tf.image` calls and Keras's preprocessing layers, as the cards that do the same."""

import re
from typing import Any

from tfdata_playground.chain_code import terms
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.values import (
    Array,
    Call,
    Library,
    Made,
    Term,
    Unknown,
    Unreadable,
    called,
)
from tfdata_playground.stages import STAGES

READ_FILE = "read_file({0})"
DECODERS = ("decode_jpeg", "decode_png", "decode_image", "decode_bmp")
COLOUR_CHANGES = {
    "random_brightness": ("max_delta",),
    "random_hue": ("max_delta",),
    "random_contrast": ("lower", "upper"),
    "random_saturation": ("lower", "upper"),
    "random_jpeg_quality": ("min_jpeg_quality", "max_jpeg_quality"),
}
FACTOR_LAYERS = {
    "RandomRotation": ("keras_rotation", ("factor",)),
    "RandomZoom": ("keras_zoom", ("height_factor", "width_factor")),
    "RandomTranslation": ("keras_translation", ("height_factor", "width_factor")),
    "RandomContrast": ("keras_contrast", ("factor",)),
}
NEAR_LAYERS = {
    "RandAugment": "keras_rand_augment",
    "RandomColorJitter": "keras_color_jitter",
    "RandomGaussianBlur": "keras_blur",
    "RandomErasing": "keras_erasing",
    "RandomBrightness": "random_brightness",
    "RandomHue": "random_hue",
    "RandomSaturation": "random_saturation",
}
"""Their cards take other settings than these layers do."""
UNCHANGING_LAYERS = ("Input", "InputLayer", "Identity")
TO_PLUS_MINUS_ONE = r"\.(mobilenet|mobilenet_v2|inception_\w+|xception|resnet_v2|nasnet)\."
"""The Keras applications whose `preprocess_input` gives -1 to 1."""
ONE_DRAW = "The card draws for each direction. RandomFlip flips both ways or not at all."
LEARNT = "It is adapted on the data above it."
UNLESS_FLOATS, SUITED = "unless_floats", "suited"
"""Among a card's settings, for what depends on its input: to leave floats alone, or to start as a new card does."""


def _card(kind: str, operand: Any, stand_in: str = "", **settings: Any) -> Term:
    return Term("", (terms.term(operand),), (kind, settings), stand_in)


def handles(name: str) -> bool:
    return name.startswith(("tf.image.", "keras.applications.")) or name.removeprefix("tf.io.") in (
        "read_file",
        *DECODERS,
    )


def function(graph: Graph, call: Call) -> Term:
    name = call.name.rpartition(".")[2]
    if name == "read_file":
        return terms.formed(READ_FILE, call.bound("filename")["filename"])
    if name in DECODERS:
        content, channels, _ = call.bound("contents", channels=3, expand_animations=False).values()
        content = terms.term(content)
        file = content.operands[0] if content.form == READ_FILE else content
        return _card("decode", file, colour="grey" if channels == 1 else "RGB", reader="tensorflow")
    if name.startswith(("random_", "stateless_random_")):
        return _random(name, call)
    match name:
        case "resize":
            given = call.bound(
                "images", "size", method="bilinear", preserve_aspect_ratio=False, antialias=False
            )
            image, size, method = given.pop("images"), _size(given.pop("size")), given.pop("method")
            if isinstance(method, Library):
                method = method.name.rpartition(".")[2].lower().removesuffix("_neighbor")
            return _card("resize", image, method=method, **size, **given)
        case "resize_with_crop_or_pad" | "resize_with_pad":
            image, height, width = call.bound("image", "target_height", "target_width").values()
            if name == "resize_with_pad":
                note = "With the pad below, it stands for resize_with_pad."
                image = _card("resize", image, note, height=height, width=width, preserve_aspect_ratio=True)
            return _card("pad", image, height=height, width=width)
        case "central_crop":
            image, share = call.bound("image", "central_fraction").values()
            return _card("central_crop", image, central_fraction=share)
        case "per_image_standardization":
            return _card("normalize", call.bound("image")["image"], to="mean 0, deviation 1")
        case "convert_image_dtype" if call.bound("image", "dtype")["dtype"] in (
            Library("tf.float32"),
            "float32",
        ):
            return _card("normalize", call.bound("image", "dtype")["image"], unless_floats=True)
        case "flip_left_right" | "flip_up_down":
            axes = "::-1, :" if name == "flip_left_right" else "::-1, :, :"
            return terms.formed(f"{{0}}[..., {axes}]", call.bound("image")["image"])
        case "preprocess_input":
            exact = re.search(TO_PLUS_MINUS_ONE, call.name)
            note = "" if exact else f"It stands for {call.name}, which scales in another way."
            return _card("normalize", call.bound("x")["x"], note, to="-1 to 1")
    raise Unreadable(f"No card can do {call.name}.")


def _random(name: str, call: Call) -> Term:
    plain = name.removeprefix("stateless_")
    if plain in ("random_flip_left_right", "random_flip_up_down"):
        given = call.bound("image", seed=None)
        kind, settings = "random_flip", {"direction": plain.removeprefix("random_flip_")}
    elif plain == "random_crop":
        given = call.bound("value", "size", seed=None)
        given["image"], size = given["value"], given["size"]
        kind, settings = plain, _size(size[-3:-1] if isinstance(size, list | tuple) else size)
    elif plain in COLOUR_CHANGES:
        given = call.bound("image", *COLOUR_CHANGES[plain], seed=None)
        amounts = [given[each] for each in COLOUR_CHANGES[plain]]
        kind, settings = (
            plain,
            dict(zip(("max_delta",) if len(amounts) == 1 else ("lower", "upper"), amounts, strict=True)),
        )
    else:
        raise Unreadable(f"No card can do {call.name}.")
    seed = given["seed"]
    if seed is None:
        return _card(kind, given["image"], seed=None, **settings)
    if plain != name and not isinstance(seed, Term | Unknown):
        raise Unreadable(f"With a fixed seed, {name} gives every image the same draw, which no card does.")
    note = "A card with a seed uses the stateless op, with new draws in each epoch. They differ from the script's."
    return _card(kind, given["image"], note, seed=seed if isinstance(seed, int) else 1, **settings)


def _size(size: Any) -> dict[str, Any]:
    if isinstance(size, Array):
        size = size.values.tolist()
    if isinstance(size, Unknown):
        size = size, size
    if not isinstance(size, list | tuple) or len(size) != 2:
        raise Unreadable(f"A size should be a height and a width, but it is {called(size)}.")
    return {"height": size[0], "width": size[1]}


def layer(graph: Graph, made: Made, call: Call) -> Any:
    """What calling a layer, or a Sequential of them, gives."""
    value, training = call.bound("inputs", training=None).values()
    name = made.name.rpartition(".")[2]
    if name == "Sequential":
        for each in made.kwargs["layers"]:
            value = graph.invoke(each, Call(called(each), [value], {"training": training}))
        return value
    if name in UNCHANGING_LAYERS:
        return value
    kwargs = {key: each for key, each in made.kwargs.items() if key != "input_shape"}
    made_with = Call(name, made.args, kwargs)
    if name.startswith("Rand"):
        return _random_layer(made_with, value, training is not False)
    match name:
        case "Lambda":
            return graph.invoke(made_with.bound("function")["function"], Call("Lambda", [value], {}))
        case "Resizing":
            height, width, method = made_with.bound("height", "width", interpolation="bilinear").values()
            return _card("resize", value, height=height, width=width, method=method)
        case "CenterCrop":
            return _card("central_crop", value, **made_with.bound("height", "width"))
        case "Rescaling":
            return _rescaled(value, *made_with.bound("scale", offset=0).values())
        case "Normalization":
            made_with.bound(axis=-1)
            return _card("standardize", value, LEARNT, missing="keep NaN")
        case "TextVectorization":
            return _vectorized(made_with, value)
        case "StringLookup":
            return _looked_up(made_with, value)
    raise Unreadable(f"No card can do the layer {name}.")


def _rescaled(value: Any, scale: Any, offset: Any) -> Term:
    floats = terms.formed("float({0})", value)
    if isinstance(scale, float) and isinstance(offset, int | float):
        if (scale, offset) == (1 / 255, 0):
            return terms.scaled(floats, "0 to 1", "/ 255")
        if (scale, offset) == (1 / 127.5, -1):
            return terms.scaled(floats, "-1 to 1", "/ 127.5 - 1")
    return terms.formed("({0} * {1} + {2})", floats, scale, offset)


def _random_layer(made: Call, value: Any, training: bool) -> Any:
    if made.name == "RandomFlip":
        given = made.bound(mode="horizontal_and_vertical", seed=None)
        note = ONE_DRAW if given["mode"] == "horizontal_and_vertical" else ""
        return _card("keras_flip", value, note, training=training, **given)
    if made.name in FACTOR_LAYERS:
        kind, names = FACTOR_LAYERS[made.name]
        filling = {"fill_mode": "reflect"} if kind != "keras_contrast" else {"value_range": None}
        given = made.bound(names[0], **dict.fromkeys(names[1:]), **filling, seed=None)
        given.pop("value_range", None)
        factor, exact = _one_factor([given.pop(name) for name in names], made.name)
        note = "" if exact else f"The card goes equally far each way, and {made.name} here does not."
        return _card(kind, value, note, factor=factor, training=training, **given)
    if not training:
        return value
    if made.name == "RandomCrop":
        note = "It stands for RandomCrop, which also scales up an image that is too small."
        return _card("random_crop", value, note, **made.bound("height", "width", seed=None))
    if made.name in NEAR_LAYERS:
        return _card(
            NEAR_LAYERS[made.name],
            value,
            f"It stands for {made.name}, with settings of its own.",
            suited=True,
        )
    raise Unreadable(f"No card can do the layer {made.name}.")


def _one_factor(factors: list[Any], layer: str) -> tuple[Any, bool]:
    """The furthest that any goes, and whether a card with that factor does just the same."""
    given = [each for each in factors if each is not None]
    ends = [end for each in given for end in (each if isinstance(each, list | tuple) else [each])]
    if not ends or not all(isinstance(end, int | float) for end in ends):
        return next(iter(ends), None), True
    reach = max(map(abs, ends))
    # For RandomContrast a pair is the fall and the rise, and one number is a rise only.
    even = [(reach, reach)] if layer == "RandomContrast" else [reach, (-reach, reach)]
    either_way = all((tuple(each) if isinstance(each, list) else each) in even for each in given)
    return reach, either_way and len(given) == (2 if layer == "RandomTranslation" else 1)


def _vectorized(made: Call, value: Any) -> Term:
    usual = STAGES["text_vectorization"].defaults()["standardize"]
    given = made.bound(
        max_tokens=None, standardize=usual, split="whitespace", output_mode="int", output_sequence_length=None
    )
    if given.pop("output_mode") != "int":
        raise Unreadable('The card for TextVectorization has only output_mode="int".')
    note = LEARNT
    if not isinstance(given["standardize"], str | None):
        note += f" Its own cleaning stands for {called(given.pop('standardize'))}."
    elif given["standardize"] is None:
        given["standardize"] = "none"
    return _card("text_vectorization", value, note, **given)


def _looked_up(made: Call, value: Any) -> Term:
    most, known, mask = made.bound(max_tokens=None, vocabulary=None, mask_token=None).values()
    if mask is not None:
        raise Unreadable("The card for StringLookup has no mask_token.")
    known = known.values.tolist() if isinstance(known, Array) else known
    if isinstance(known, list | tuple) and all(
        isinstance(w, str) and w == w.strip() != "" and "," not in w for w in known
    ):
        return _card("string_lookup", value, vocabulary=", ".join(known))
    return _card("string_lookup", value, LEARNT, max_tokens=most)
