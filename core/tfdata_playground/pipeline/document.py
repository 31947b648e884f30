"""The pipeline document: a graph of stages with stable ids and named outputs."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from tfdata_playground import words
from tfdata_playground.access import not_samples
from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_DOCUMENT_BYTES, MAX_OUTPUTS, MAX_STAGES, MAX_STAND_IN_LENGTH
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import Stage

VERSION = 1
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,31}$")]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Node(Strict):
    """One stage. Parameter values are judged when code is written, so a typing mistake loses nothing."""

    id: Name
    kind: str
    params: dict[str, Scalar] = Field(default_factory=dict)
    inputs: tuple[Name, ...] = ()
    enabled: bool = True
    body: tuple["Node", ...] = ()
    """The straight chain that a stage such as `flat_map` runs for each element."""
    stand_in: str = Field("", max_length=MAX_STAND_IN_LENGTH)
    """If it takes the place of something in pasted code: what that is. An edit of the stage clears it."""

    @model_validator(mode="before")
    @classmethod
    def _spell_out_defaults(cls, data: Any) -> Any:
        """A saved file keeps its meaning even if a later release changes a default."""
        kind = data.get("kind") if isinstance(data, dict) else None
        if isinstance(kind, str) and kind in STAGES and isinstance(params := data.get("params", {}), dict):
            return {**data, "params": {**STAGES[kind].defaults(), **params}}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind not in STAGES:
            raise ValueError(f"there is no stage called {words.shorten(self.kind, 40)!r}")
        if unknown := sorted(self.params.keys() - self.definition.model_fields.keys()):
            raise ValueError(f"{self.kind} has no parameter {words.shorten(unknown[0], 40)!r}")
        if not self.enabled and self.definition.input_count == 0:
            raise ValueError("a source cannot be switched off")
        if bool(self.body) != self.definition.nested:
            raise ValueError(
                f"{self.kind} {'needs a' if self.definition.nested else 'takes no'} nested chain"
            )
        for position, node in enumerate(self.body):
            stage = node.definition
            if (
                node.inputs
                or stage.forks
                or (stage.input_count, stage.inner) != (min(position, 1), position == 0)
            ):
                raise ValueError(
                    "a nested chain is an each_ source and then plain stages, with no inputs named"
                )
        return self

    @property
    def definition(self) -> type[Stage]:
        return STAGES[self.kind]

    def walk(self) -> Iterator["Node"]:
        yield self
        for node in self.body:
            yield from node.walk()


class Pipeline(Strict):
    """Nodes, each after its inputs, and the outputs by name. A node used twice is built once."""

    version: Literal[1] = 1
    nodes: tuple[Node, ...]
    outputs: dict[Name, Name] = Field(min_length=1, max_length=MAX_OUTPUTS)
    optimize: bool = False
    """Let TensorFlow rewrite the chain. Otherwise it runs exactly as written."""
    alone: tuple[Name, ...] = ()
    """The outputs that are examples of their own. Any other after the first is taken for held-out data."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [node.id for node in self.walk()]
        if len(ids) > MAX_STAGES:
            raise ValueError(f"it has {len(ids):,} stages; the limit is {MAX_STAGES}")
        if len(set(ids)) < len(ids):
            raise ValueError(f"two stages have the id {max(ids, key=ids.count)!r}")
        earlier: set[str] = set()
        for node in self.nodes:
            if len(node.inputs) != node.definition.input_count:
                wanted = words.count(node.definition.input_count, "input")
                raise ValueError(f"{node.id!r} ({node.kind}) takes {wanted}, not {len(node.inputs)}")
            if node.definition.inner:
                raise ValueError(f"{node.kind} can only start a nested chain")
            if missing := set(node.inputs) - earlier:
                raise ValueError(f"{node.id!r} reads {min(missing)!r}, which is not listed before it")
            earlier.add(node.id)
        if missing := set(self.outputs.values()) - earlier:
            raise ValueError(f"the output {min(missing)!r} is not a stage")
        return self

    def walk(self) -> Iterator[Node]:
        """Every node, nested ones too."""
        for node in self.nodes:
            yield from node.walk()

    def node(self, node_id: str) -> Node:
        for node in self.walk():
            if node.id == node_id:
                return node
        raise PlaygroundError(f"The chain has no stage {node_id!r}.")

    def active(self, node_id: str) -> str:
        """The node or, if it is switched off, the one whose elements it hands on."""
        node = self.node(node_id)
        while not node.enabled and node.inputs:
            node = self.node(node.inputs[0])
        return node.id

    def ancestors(self, *node_ids: str) -> set[str]:
        """These nodes, and every node that leads to one of them."""
        found = set(node_ids)
        for node in reversed(self.nodes):
            if node.id in found:
                found.update(node.inputs)
        return found

    def output(self, name: str | None = None) -> str:
        """`name` if it is an output, or else the first output's name."""
        return name if name is not None and name in self.outputs else next(iter(self.outputs))

    def together(self, output: str | None = None) -> list[str]:
        """The outputs that are checked with this one, as training data and what is held out from it."""
        output = self.output(output)
        return [output] if output in self.alone else [name for name in self.outputs if name not in self.alone]

    def chain(self, output: str | None = None) -> list[Node]:
        """The nodes from a source to an output, along first inputs."""
        return self.chain_to(self.outputs[self.output(output)])

    def chain_to(self, node_id: str) -> list[Node]:
        by_id = {node.id: node for node in self.nodes}
        chain = [by_id[node_id]]
        while chain[-1].inputs:
            chain.append(by_id[chain[-1].inputs[0]])
        return chain[::-1]

    def own_files(self) -> list[str]:
        """The paths and uploads that it names."""
        return not_samples(node.params.get(key) for node in self.walk() for key in ("path", "folder"))

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"

    @classmethod
    def from_json(cls, content: str | bytes) -> "Pipeline":
        """Read a pipeline file, in UTF-8 with or without a BOM, UTF-16 or UTF-32."""
        return cls.from_data(read_json(content, "pipeline file"))

    @classmethod
    def from_data(cls, data: object) -> "Pipeline":
        if not isinstance(data, dict) or "nodes" not in data:
            raise PlaygroundError('This is JSON, but not a pipeline: it has no "nodes".')
        if isinstance(version := data.get("version"), int) and version > VERSION:
            raise PlaygroundError(
                f"This pipeline has format version {version}, and this release reads up to {VERSION}. "
                "Upgrade tfdata-playground."
            )
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise PlaygroundError(f"The pipeline cannot be used: {first_problem(error)}.") from None


def read_json(content: str | bytes, what: str) -> object:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise PlaygroundError(f"The {what} is larger than the limit of {words.size(MAX_DOCUMENT_BYTES)}.")
    if not content.strip():
        raise PlaygroundError(f"The {what} is empty.")
    try:
        return json.loads(
            content.removeprefix("\ufeff") if isinstance(content, str) else content, parse_constant=str
        )
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 or UTF-16 text"
    except (RecursionError, ValueError):
        cause = "it is nested too deeply or holds a huge number"
    raise PlaygroundError(f"The {what} is not valid JSON ({cause}).")


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = words.shorten(".".join(map(str, problem["loc"])), 80)
    message = problem["msg"].removeprefix("Value error, ")
    return f"at {place}, {message[0].lower()}{message[1:]}" if place else message


def straight(*stages: tuple[str, dict[str, Scalar]] | str, optimize: bool = False) -> Pipeline:
    """A straight chain: `straight(("range", {"stop": 8}), "cache")`."""
    nodes: list[Node] = []
    for number, stage in enumerate(stages, 1):
        kind, params = (stage, {}) if isinstance(stage, str) else stage
        nodes.append(Node(id=f"s{number}", kind=kind, params=params, inputs=(nodes[-1].id,) if nodes else ()))
    return Pipeline(nodes=tuple(nodes), outputs={"ds": nodes[-1].id}, optimize=optimize)
