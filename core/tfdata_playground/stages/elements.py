"""Changing and dropping elements with an expression."""

from typing import ClassVar

from tfdata_playground import words
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import Part
from tfdata_playground.codegen.literals import call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import MapStage, Stage, as_lambda, param

EXPRESSION_HELP = "x is the element. A tuple's parts also go by name, such as image and label."


class Map(MapStage):
    """Replace each element with the value of an expression."""

    kind = "map"
    family = "transform"
    example = "x * x turns 1 2 3 into 1 4 9"

    expression: str = param(
        "x",
        EXPRESSION_HELP,
        presets={
            "square": "x * x",
            "add one": "x + 1",
            "to float": "float(x) / 10",
            "with a label": "(x, x // 4)",
            "to a dict": '{"value": x, "even": x % 2 == 0}',
            "uneven lengths": "range(x)",
            "upper case": "upper(x)",
            "invert image": "(255 - image, label)",
        },
    )

    def caption(self) -> str:
        return words.shorten(self.expression, 40)

    def write(self, function: Function) -> None:
        function.name = "transform"
        function.facts["image_size"] = None  # an expression may cut the image
        value = translate(self.expression, function.flow.layout)
        if value.floats is not None:
            function.facts["float_pixels"] = value.floats
        function.returns(value.source, value.layout)

    def one_line(self, out: StageWriter, body: str) -> str:
        function = as_lambda(out, translate(self.expression, out.flow.layout).source)
        return "" if self.cost_ms else call(f"{out.ds}.map", function, **self.parallel_settings())


class Filter(Stage):
    """Keep the elements for which an expression is true."""

    kind = "filter"
    family = "transform"
    example = "x % 2 == 0 turns 0 1 2 3 into 0 2"
    function_name: ClassVar[str] = "keep"

    expression: str = param(
        "True",
        EXPRESSION_HELP,
        presets={
            "even": "x % 2 == 0",
            "above 3": "x > 3",
            "two classes": "label < 2",
            "bright images": "mean(float(image)) > 100",
        },
    )

    def caption(self) -> str:
        return words.shorten(self.expression, 40)

    def emit(self, out: StageWriter) -> None:
        value = translate(self.expression, out.flow.layout)
        if not isinstance(value.layout, Part):
            raise PlaygroundError("the expression must give one True or False, not a tuple or a dict.")
        function = out.function(self.function_name)
        function.returns(value.source, value.layout)
        out.call(self.kind, out.define(function))

    def one_line(self, out: StageWriter, body: str) -> str:
        return call(
            f"{out.ds}.{self.kind}", as_lambda(out, translate(self.expression, out.flow.layout).source)
        )
