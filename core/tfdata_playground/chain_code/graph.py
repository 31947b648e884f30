"""The stages that reading has found so far, with what is known of their elements."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfdata_playground import words
from tfdata_playground.access import Access
from tfdata_playground.chain_code.uses import Uses
from tfdata_playground.chain_code.values import (
    Array,
    Call,
    Data,
    Guess,
    Library,
    Scalars,
    TooMuch,
    Unknown,
    Unreadable,
    called,
    require_read,
)
from tfdata_playground.changes import Scalar
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.codegen.module import Module
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_STAGES, MAX_STAND_IN_LENGTH
from tfdata_playground.stages import STAGES

MOST_DRAFTS = 4 * MAX_STAGES
"""A loop makes the same stages again, and those are dropped in the end."""
USUAL = {"batch_size": 32, "buffer_size": 1000, "height": 128, "width": 128}
"""For a setting that the code leaves to a name that it does not define."""
KEEP_COUNT = ("shuffle", "cache", "prefetch", "options", "enumerate")


@dataclass
class Draft:
    kind: str
    params: dict[str, Scalar]
    inputs: tuple[Data, ...]
    line: int
    given: Flow | None
    """What comes into it. `None` below a stage whose code cannot be written."""
    enabled: bool = True
    stand_in: str = ""
    body: tuple[Data, ...] = ()
    turn: str = ""
    """The variables of the loops that it is made in, with their values."""
    window_part: int | None = None
    """For an `each_window` that stands for one part of a tuple of windows."""
    flow: Flow | None = None
    count: int | None = None
    """Of its elements, where that is plain from the settings."""


@dataclass
class Graph:
    access: Access
    uses: Uses
    """Stand-ins are chosen by them."""
    invoke: Callable[[Any, Call], Any]
    invoke_later: Callable[[Any, Call], Any]
    """For a function that runs only when the Dataset is read."""
    folder: Path | None = None
    """Where relative paths start."""
    drafts: list[Draft] = field(default_factory=list)
    remarks: dict[tuple[int, str], None] = field(default_factory=dict)
    """By line: what was read in another way than it is written."""
    stand_ins: dict[object, Data] = field(default_factory=dict)
    """So that a name which is used twice gets one."""

    names: dict[Data, str] = field(default_factory=dict)
    """The top-level variable that last held each."""
    keyed: list[tuple[str, Data]] = field(default_factory=list)
    """Those in a top-level dict."""
    shown: list[Data] = field(default_factory=list)
    """Those that are printed, looped over or handed to other code."""
    unused: set[Data] = field(default_factory=set)
    """Those that are no output although nothing comes from them, such as one that a layer is adapted on."""
    counted: set[Data] = field(default_factory=set)
    """Each `each_repeat` that has had its `repeat`."""

    line: int = 0
    turn: str = ""
    switched_off: bool = False
    global_seed: int | None = None
    outer: Any = None
    """The element of the `flat_map` whose function is being read."""
    mapping: Data | None = None
    """The input of the `map` whose function is being read."""
    in_python: bool = False
    """Inside `py_function`."""
    slept_ms: float = 0
    """By the function that is being read."""

    def __getitem__(self, data: Data) -> Draft:
        return self.drafts[data.stage]

    def add(
        self,
        kind: str,
        settings: Mapping[str, Any],
        *inputs: Data,
        stand_in: str = "",
        body: Sequence[Data] = (),
    ) -> Data:
        """`settings` are values of the code. One that cannot be known gets a stand-in."""
        if len(self.drafts) >= MOST_DRAFTS:
            raise TooMuch(f"It makes too many stages; the limit is {MAX_STAGES}.")
        stage, notes = STAGES[kind], [stand_in]
        params = stage.defaults()
        for name, value in settings.items():
            params[name] = self._setting(name, value, params[name], inputs, notes)
        if self.global_seed is not None and "seed" in params and params.get("shuffle", True):
            notes.append("A chain has no global seed, so the draws differ from the script's.")
            params["seed"] = self.global_seed if params["seed"] is None else params["seed"]
        given = self[inputs[0]].flow if inputs else self.outer.flow if stage.inner else Flow()
        draft = Draft(kind, params, inputs, self.line, given, body=tuple(body), turn=self.turn)
        draft.enabled = not (self.switched_off and inputs and self.outer is None)
        draft.stand_in = words.shorten(" ".join(dict.fromkeys(filter(None, notes))), MAX_STAND_IN_LENGTH)
        self.drafts.append(draft)
        self.settle(draft)
        return Data(len(self.drafts) - 1)

    def settle(self, draft: Draft) -> None:
        """Work out what it gives. Call it again after a change of its settings."""
        if not draft.enabled:
            draft.flow, draft.count = draft.given, self[draft.inputs[0]].count
        elif draft.body:
            draft.flow = self[draft.body[-1]].flow
        else:
            draft.flow = self._flow(draft)
            draft.count = self._count(draft) if draft.flow else None

    def forget(self, first: int) -> None:
        """Drop the stages from this number on."""
        del self.drafts[first:]
        self.names = {data: name for data, name in self.names.items() if data.stage < first}
        self.keyed = [(key, data) for key, data in self.keyed if data.stage < first]
        self.shown = [data for data in self.shown if data.stage < first]
        self.stand_ins = {key: data for key, data in self.stand_ins.items() if data.stage < first}

    def name(self, value: Any, name: str) -> None:
        """A value has been given to a top-level variable."""
        if isinstance(value, Data):
            self.names[value] = name
        elif isinstance(value, dict):
            entries = ((str(key), item) for key, item in value.items() if isinstance(item, Data))
            self.keyed += [entry for entry in entries if entry not in self.keyed]

    def sleep_as_cost(self, draft: Draft, milliseconds: float, each: str) -> None:
        cost = draft.params["cost_ms"] = round(min(milliseconds, 10_000), 3)
        note = f"A simulated cost of {cost:g} ms for each {each} stands for the sleep. {draft.stand_in}"
        draft.stand_in = words.shorten(note.strip(), MAX_STAND_IN_LENGTH)

    def remark(self, sentence: str) -> None:
        self.remarks[self.line, sentence] = None

    def upwards(self, data: Data) -> Iterator[Data]:
        """From it to its source, along first inputs."""
        yield data
        while inputs := self[data].inputs:
            yield (data := inputs[0])

    def has_stand_in(self, data: Data) -> bool:
        """Whether its elements come from one, or from files."""
        source = self.source_of(data)
        return bool(source.stand_in) or "path" in source.params or source.kind == "sample"

    def source_of(self, data: Data) -> Draft:
        return self[list(self.upwards(data))[-1]]

    def _setting(
        self, name: str, value: Any, default: Scalar, inputs: Sequence[Data], notes: list[str]
    ) -> Scalar:
        if isinstance(value, Array) and value.values.ndim == 0:
            value = value.values.item()
        if isinstance(value, Library) and value.name.endswith(".AUTOTUNE"):
            return "AUTOTUNE"
        if isinstance(value, Guess):
            notes.append(f"{name} is {value.value:,}, worked out from the stand-in for {called(value)}.")
            return value.value
        if isinstance(value, Unknown | Library):
            require_read(value)
            whole = (
                self[inputs[0]].count if inputs and name == "buffer_size" and default != "AUTOTUNE" else None
            )
            usual: Scalar = default if default == "AUTOTUNE" else whole or USUAL.get(name) or default
            notes.append(f"{called(value)} is not known, so {name} is {usual}.")
            return usual
        if not isinstance(value, Scalars) or (isinstance(value, float) and not math.isfinite(value)):
            raise Unreadable(f"{name} should be one plain value, but it is {called(value)}.")
        return value

    def _flow(self, draft: Draft) -> Flow | None:
        flows = [self[each].flow for each in draft.inputs] or [draft.given]
        inputs = [("ds", flow) for flow in flows if flow]
        if len(inputs) < len(flows):
            return None
        out = StageWriter(Module(self.access), "stage", "ds", inputs, {})
        try:
            STAGES[draft.kind].parse(draft.params).emit(out)
        except PlaygroundError:
            return None
        return out.flow

    def _count(self, draft: Draft) -> int | None:
        stage: Any = STAGES[draft.kind].parse(draft.params)
        if not draft.inputs:
            return stage.known_count()  # type: ignore[no-any-return]
        count = self[draft.inputs[0]].count
        if count is None or draft.kind in KEEP_COUNT or hasattr(stage, "apply"):
            return count
        match draft.kind:
            case "batch" | "padded_batch" | "ragged_batch":
                return int(
                    count // stage.batch_size if stage.drop_remainder else -(-count // stage.batch_size)
                )
            case "take":
                return count if stage.count < 0 else min(count, int(stage.count))
            case "skip":
                return 0 if stage.count < 0 else max(0, count - int(stage.count))
            case "repeat" if stage.count is not None:
                return count * int(stage.count)
        return None
