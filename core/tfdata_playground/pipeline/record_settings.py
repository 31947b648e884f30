"""What the TFRecord page is set to. It is part of a link."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tfdata_playground.limits import MAX_EXAMPLE_ROWS, MAX_EXPRESSION_LENGTH, MAX_FIXED_LENGTH, MAX_SHARDS
from tfdata_playground.pipeline.document import Strict
from tfdata_playground.tfrecord.protos import ValueType
from tfdata_playground.tfrecord.streams import Compression

Text = Annotated[str, StringConstraints(max_length=MAX_EXPRESSION_LENGTH)]
ImageFormat = Literal["png", "jpeg", "raw"]
SAMPLE = "sample:flowers.tfrecord"


class Row(Strict):
    key: Text = ""
    type: ValueType = "int64"
    values: Text = ""


class Sharding(Strict):
    shards: int = Field(4, ge=1, le=MAX_SHARDS)
    compression: Compression = "none"
    images: ImageFormat = "png"
    dealt: bool = False
    """The examples go to the shards in turn. Otherwise each shard is filled before the next."""


class RecordSettings(Strict):
    path: Text = ""
    """Empty: the files that the chain reads, or else a sample."""
    record: int = Field(0, ge=0, lt=2**53)
    feature: Text = ""
    type: ValueType | None = None
    length: int | None = Field(None, ge=1, le=MAX_FIXED_LENGTH)
    """`feature` is parsed with this type and length, or with those that it has."""
    sharding: Sharding = Sharding()
    rows: tuple[Row, ...] = Field(
        (
            Row(key="city", type="string", values="Baddi"),
            Row(key="income", type="float32", values="91000.0"),
            Row(key="age", type="int64", values="47"),
            Row(key="scores", type="float32", values="0.5, 0.9, 0.2"),
        ),
        max_length=MAX_EXAMPLE_ROWS,
    )
    framing: int = Field(4, ge=1, le=4)
    """How many steps of framing the record are shown."""
