"""What every stage definition is made of. Its form, help, validation and code all come from the class."""

import inspect
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tfdata_playground import words
from tfdata_playground.codegen.function import Function, Slot
from tfdata_playground.codegen.layout import Flow, Role, argument_names
from tfdata_playground.codegen.literals import Raw
from tfdata_playground.codegen.module import AUTOTUNE
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXPRESSION_LENGTH

Family = Literal[
    "source",
    "transform",
    "order",
    "structure",
    "branch",
    "parse",
    "numbers",
    "text",
    "image",
    "sound",
    "augment",
    "speed",
]
DType = Literal["uint8", "int32", "int64", "float16", "float32", "float64"]
Card = tuple[str, dict[str, Any]]
"""A stage's kind and its parameters."""
Steps = list[Card]
Signature = tuple[tuple[str, ...], dict[str, Any]]
"""A method's required arguments, and the others with TensorFlow's defaults."""
STAGES: dict[str, type["Stage"]] = {}

INT64_MAX = 2**63 - 1
Count = Annotated[int, Field(ge=1, le=INT64_MAX)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Parallelism = Annotated[int, Field(ge=1, le=256)] | Literal["AUTOTUNE"] | None


def param(
    default: object,
    help: str,
    *,
    rare: bool = False,
    presets: Mapping[str, object] | None = None,
    wide: bool = False,
    hidden: bool = False,
    **bounds: Any,
) -> Any:
    """A parameter. `rare` folds it away in the form; `presets` are values to pick by name."""
    extra: dict[str, Any] = {
        "rare": rare,
        "presets": [list(item) for item in (presets or {}).items()],
        "wide": wide,
        "hidden": hidden,
    }
    return Field(default, description=help, json_schema_extra=extra, **bounds)


def cost_param(each: str) -> Any:
    help = f"Simulated work for each {each}, in milliseconds. Only timed runs wait for it."
    return param(0, help, rare=True, ge=0, le=10_000)


def parallel_param() -> Any:
    presets = {"one at a time": None, "4": 4, "AUTOTUNE": "AUTOTUNE"}
    return param(None, "How many elements to work on at once.", presets=presets)


def parallel_arguments(out: StageWriter, calls: int | str | None, deterministic: bool) -> dict[str, object]:
    return {
        "num_parallel_calls": out.module.tunable(calls),
        "deterministic": False if calls and not deterministic else None,
    }


def written_out(calls: int | str | None, deterministic: bool) -> dict[str, object]:
    """For a line that is read back, which has to keep `deterministic` even where that has no effect."""
    return {
        "num_parallel_calls": AUTOTUNE if calls == "AUTOTUNE" else calls,
        "deterministic": None if deterministic else False,
    }


def as_lambda(out: StageWriter, expression: str) -> Raw:
    return Raw(f"lambda {', '.join(argument_names(out.flow.layout))}: {expression}")


def slow_map(out: StageWriter, milliseconds: float, name: str = "open_slowly") -> None:
    """A map that only waits."""
    function = out.function(name)
    function.simulate_cost(milliseconds)
    out.map(function)


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


class Stage(BaseModel):
    """A stage's fields are its parameters, and its docstring is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: ClassVar[str]
    family: ClassVar[Family]
    example: ClassVar[str] = ""
    input_count: ClassVar[int] = 1
    nested: ClassVar[bool] = False
    inner: ClassVar[bool] = False
    """A source for nested chains only."""
    forks: ClassVar[bool] = False
    copies_chain: ClassVar[bool] = False
    """A new join's second input starts as a copy of its first, so that their types match."""
    must_be_last: ClassVar[bool] = False
    longest_text: ClassVar[int] = MAX_EXPRESSION_LENGTH
    signature: ClassVar[Signature | None] = None
    """If it is the Dataset's method of its name, and its settings are that method's arguments, a call is read as it."""
    is_one_call: ClassVar[bool] = False
    """Whether it needs no helper, and its call is read back as this stage. A `signature` says so too."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "kind" in cls.__dict__:
            STAGES[cls.kind] = cls

    @classmethod
    def help(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: field.default for name, field in cls.model_fields.items()}

    @classmethod
    def parse(cls, params: Mapping[str, object]) -> Self:
        for name, value in params.items():
            if isinstance(value, str) and len(value) > cls.longest_text:
                raise PlaygroundError(
                    f"{name} has {len(value):,} characters; the limit is {cls.longest_text:,}."
                )
        try:
            return cls.model_validate(params)
        except ValidationError as error:
            problems = error.errors()
        if not problems[0]["loc"]:
            raise PlaygroundError(problems[0]["msg"].removeprefix("Value error, "))
        name = str(problems[0]["loc"][0])
        wanted = [
            p["msg"].split(" should ")[-1].split(", unable")[0] for p in problems if p["loc"][:1] == (name,)
        ]
        got = "empty" if params[name] in (None, "") else words.shorten(repr(params[name]), 40)
        raise PlaygroundError(f"{name} should {' or '.join(wanted)}, but it is {got}.")

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        """For the menu's order: True if it is made for these elements, False if it cannot take them."""
        return None

    @classmethod
    def starting_body(cls, flow: Flow) -> Steps:
        """The nested chain that a new stage begins with."""
        return []

    @classmethod
    def starting_params(cls, flow: Flow) -> dict[str, Any]:
        """What a new card has in place of the defaults, to suit these elements."""
        return {}

    def caption(self) -> str:
        """The settings that matter, in a few words for the card."""
        return ""

    def emit(self, out: StageWriter) -> None:
        raise NotImplementedError

    def one_line(self, out: StageWriter, body: str) -> str:
        """As one call of tf.data that needs no helper, if there is one. `body` is its nested chain in that form."""
        if not (self.signature or self.is_one_call):
            return ""
        self.emit(out)
        return out.sole_call


class Source(Stage):
    family = "source"
    input_count = 0

    cost_ms: float = cost_param("element read")

    def emit(self, out: StageWriter) -> None:
        self.read(out)
        if self.cost_ms:
            slow_map(out, self.cost_ms, "read_slowly")

    def read(self, out: StageWriter) -> None:
        raise NotImplementedError

    def known_count(self) -> int | None:
        """Of its elements, where its settings alone say."""
        return None


class MapStage(Stage):
    """A stage that is one `map` over a function that it writes."""

    num_parallel_calls: Parallelism = parallel_param()
    deterministic: bool = param(True, "Keep the order when calls run in parallel.", rare=True)
    cost_ms: float = cost_param("call")

    def emit(self, out: StageWriter) -> None:
        function = out.function(self.kind)
        self.write(function)
        self.apply(out, function)

    def apply(self, out: StageWriter, function: Function) -> None:
        calls = self.num_parallel_calls
        if self.cost_ms:
            function.simulate_cost(self.cost_ms, calls if isinstance(calls, int) else 1)
        out.map(function, **parallel_arguments(out, calls, self.deterministic))

    def write(self, function: Function) -> None:
        raise NotImplementedError

    def parallel_settings(self) -> dict[str, object]:
        return written_out(self.num_parallel_calls, self.deterministic)


class PartStage(MapStage):
    """A map over one part of the element."""

    roles: ClassVar[tuple[Role, ...]]

    part: str = param("", "The part to work on: a key, a name or a position. Empty: the first that fits.")

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        made_for = cls.roles[0] in ("text", "record") and flow.has(cls.roles[0])
        return made_for or (None if flow.has(*cls.roles) else False)

    def slot(self, function: Function, prefer: str = "") -> Slot:
        slot = function.pick(self.part.strip(), *self.roles, prefer=prefer)
        if (
            not self.part.strip()
            and isinstance(function.flow.layout, dict)
            and function.choices(*self.roles) > 1
        ):
            function.module.note(function.node, f"It changes only {slot.path[-1]}. Set part for another.")
        return slot
