"""Decoding Example, SequenceExample and TensorProto, with protobuf's own parser."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

ValueType = Literal["string", "float32", "int64"]
LISTS: dict[str, ValueType] = {"bytes_list": "string", "float_list": "float32", "int64_list": "int64"}
# Each field's number, name and type; * repeats it. An Example is a SequenceExample without its second field.
MESSAGES = {
    "Example": {1: ("features", "Features"), 2: ("feature_lists", "FeatureLists")},
    "Features": {1: ("feature", "*FeatureEntry")},
    "FeatureEntry": {1: ("key", "bytes"), 2: ("value", "Feature")},
    "Feature": {
        1: ("bytes_list", "BytesList"),
        2: ("float_list", "FloatList"),
        3: ("int64_list", "Int64List"),
    },
    "BytesList": {1: ("value", "*bytes")},
    "FloatList": {1: ("value", "*float")},
    "Int64List": {1: ("value", "*int64")},
    "FeatureLists": {1: ("feature_list", "*ListEntry")},
    "ListEntry": {1: ("key", "bytes"), 2: ("value", "FeatureList")},
    "FeatureList": {1: ("feature", "*Feature")},
    "Tensor": {
        1: ("dtype", "int64"),
        2: ("shape", "Shape"),
        4: ("content", "bytes"),
        8: ("strings", "*bytes"),
    },
    "Shape": {2: ("dim", "*Dim")},
    "Dim": {1: ("size", "int64")},
}
DTYPES = {
    1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8", 7: "string", 8: "complex64",
    9: "int64", 10: "bool", 17: "uint16", 18: "complex128", 19: "float16", 22: "uint32", 23: "uint64",
}  # fmt: skip
Values = tuple[ValueType | None, Any]
"""A feature's type, `None` if it is unset, and its sequence of values."""


@dataclass(frozen=True)
class Decoded:
    features: dict[str, Values]
    lists: dict[str, list[Values]] | None
    """A SequenceExample's feature lists."""

    @property
    def kind(self) -> str:
        return "Example" if self.lists is None else "SequenceExample"


def decode_example(data: bytes) -> Decoded | None:
    """`None` for any other bytes."""
    if (message := _parsed("Example", data)) is None:
        return None
    # A message that holds Examples, as a ranking list does, reads as entries whose keys are whole features.
    if any(not entry.HasField("value") and not _is_name(entry.key) for entry in message.features.feature):
        return None
    features = {_key(entry.key): _values(entry.value) for entry in message.features.feature}
    lists = {
        _key(entry.key): list(map(_values, entry.value.feature))
        for entry in message.feature_lists.feature_list
    }
    return Decoded(features, lists if message.HasField("feature_lists") else None)


def decode_tensor(data: bytes) -> np.ndarray | None:
    """What `tf.io.serialize_tensor` wrote, or `None`."""
    tensor = _parsed("Tensor", data)
    if tensor is None or tensor.dtype not in DTYPES or not tensor.HasField("shape"):
        return None
    shape, dtype = [dim.size for dim in tensor.shape.dim[:33]], DTYPES[tensor.dtype]
    try:
        flat = np.array(tensor.strings, object) if dtype == "string" else np.frombuffer(tensor.content, dtype)
        return flat.reshape(shape) if len(shape) <= 32 and math.prod(shape) == flat.size else None
    except ValueError:
        return None


def _is_name(key: bytes) -> bool:
    return key.decode(errors="replace").isprintable()


def _key(key: bytes) -> str:
    return key.decode(errors="backslashreplace")


def _values(feature: Any) -> Values:
    kind = feature.WhichOneof("kind")
    return (LISTS[kind], getattr(feature, kind).value) if kind else (None, ())


def _parsed(name: str, data: bytes) -> Any:
    """Protobuf keeps fields that it does not know, which here mean another kind of message."""
    try:
        message = _classes()[name].FromString(data)
    except DecodeError:
        return None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return message if message.ByteSize() == size else None


@cache
def _classes() -> dict[str, Any]:
    field_type: Any = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="records.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (label, kind) in fields.items():
            field = message.field.add(name=label, number=number)
            field.label = field_type.LABEL_REPEATED if kind[0] == "*" else field_type.LABEL_OPTIONAL
            if (kind := kind.lstrip("*")) in MESSAGES:
                field.type, field.type_name = field_type.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field_type, f"TYPE_{kind.upper()}")
            if name == "Feature":
                field.oneof_index = 0
        if name == "Feature":
            message.oneof_decl.add(name="kind")
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
