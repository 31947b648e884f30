"""The stages of a chain that can change places, their roles, and which of them are worth reordering."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tfdata_playground import words
from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.roles import StageRole
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, carries_data, main_path
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MOST_REORDERED
from tfdata_playground.views.orders.request import Keys, Link

if TYPE_CHECKING:
    from tfdata_playground.engine.graph.chain import BuiltStage

USUAL_COUNT = 5
USUAL_ORDER = (
    StageRole.PLAIN | StageRole.OTHER,
    StageRole.CACHE,
    StageRole.SHUFFLE,
    StageRole.REPEAT,
    StageRole.FRESH | StageRole.STATEFUL,
    StageRole.BATCH,
    StageRole.PREFETCH,
)
SINGLE_OPS = {
    Kind.CACHE: StageRole.CACHE,
    Kind.SHUFFLE: StageRole.SHUFFLE,
    Kind.REPEAT: StageRole.REPEAT,
    Kind.BATCH: StageRole.BATCH,
    Kind.PREFETCH: StageRole.PREFETCH,
}


class Lineup:
    def __init__(self, lab: Lab) -> None:
        chain = lab.chain
        keys = dict.fromkeys(op.key for op in main_path(chain.closed.end))
        self._stages = {key: chain.closed.by_key[key] for key in keys}
        self.roles = {key: _role(lab, chain.by_key[key]) for key in keys}
        self.chain = _links(list(self._stages.values()), self.roles)
        self.keys: Keys = tuple(keys)
        self.movable: Keys = tuple(link.key for link in self.chain if link.movable)

    def chosen(self, keys: Sequence[str]) -> Keys:
        """Those of `keys` that it has, or else the usual ones."""
        if len(self.movable) < 2:
            raise PlaygroundError(
                "it has fewer than two stages that can move, so it has only one order. "
                "Add some, such as shuffle and batch."
            )
        wanted = [key for key in self.movable if key in keys]
        if len(wanted) < 2:
            wanted = sorted(self.movable, key=self._interest)[:USUAL_COUNT]
        if len(wanted) > MOST_REORDERED:
            raise PlaygroundError(
                f"at most {MOST_REORDERED} stages can be reordered at once, and {len(wanted)} were given."
            )
        return tuple(key for key in self.keys if key in wanted)

    def named(self, names: Sequence[str]) -> Keys:
        """Each name is a handle, a line with several stages, or a stage's own name."""
        keys: list[str] = []
        links = [link for link in self.chain if link.movable]
        for name in names:
            found = [
                link.key for link in links if name in (link.handle, link.handle.partition(":")[0], link.name)
            ]
            if not found:
                known = ", ".join(f"{link.handle} ({link.name})" for link in links)
                raise PlaygroundError(
                    f"{words.shorten(name, 40)!r} is no stage that can move. These are: {known}."
                )
            keys += found
        if len(set(keys)) < 2:
            raise PlaygroundError("--stages needs two stages or more.")
        return tuple(keys)

    def _interest(self, key: str) -> tuple[int, int]:
        """What decides the data comes first. Of plain maps, the last above a cache, or else the first."""
        stage, role, place = self._stages[key], self.roles[key], self.keys.index(key)
        if role in StageRole.CACHE | StageRole.SHUFFLE | StageRole.REPEAT or stage.has(Ids.BATCH):
            return 0, place
        if stage.info.augments:
            return 1, place
        if stage.has(Trait.SPLITS, Kind.FILTER):
            return 2, place
        if role is StageRole.PREFETCH or not stage.has(Kind.MAP):
            return 4, place
        cached = any(self.roles[later] is StageRole.CACHE for later in self.keys[place:])
        return 3, -place if cached else place


def _role(lab: Lab, stage: "BuiltStage") -> StageRole:
    ops = [op for op in stage.ops if carries_data(op) and not op.is_a(Kind.OPTIONS)]
    if len(ops) == 1 and ops[0].kind in SINGLE_OPS:
        return SINGLE_OPS[ops[0].kind]
    if not ops:  # with_options, which holds for the whole chain wherever it stands
        return StageRole.PREFETCH
    if len(stage.info.inputs) != 1 or not all(op.is_a(Kind.MAP, Kind.ZIP) for op in ops):
        return StageRole.OTHER
    maps = [op for op in ops if op.is_a(Kind.MAP)]
    if not maps:
        return StageRole.OTHER
    if any(_has_state(lab, op) for op in maps):
        return StageRole.STATEFUL
    if any(op.is_a(Kind.RANDOM) and op.args["rerandomize_each_iteration"] for op in stage.ops):
        return StageRole.FRESH
    return StageRole.STATEFUL if any(op.traced.draws for op in maps) else StageRole.PLAIN


def _has_state(lab: Lab, op: Op) -> bool:
    """Python code is called to see. Where that cannot be done, it is taken to have some."""
    try:
        return proposals.keeps_state(lab, op) or bool(lab.take_doubts())
    except PlaygroundError:
        return True


def _links(stages: Sequence["BuiltStage"], roles: Mapping[str, StageRole]) -> tuple[Link, ...]:
    def name(stage: "BuiltStage") -> str:
        info = stage.info
        return (
            f"{info.name}({info.function})"
            if info.spot and info.function not in ("", "lambda")
            else info.name
        )

    def handle(stage: "BuiltStage") -> str:
        spot = stage.info.spot
        if spot is None:
            return stage.key
        alike = [
            other
            for other in stages
            if other.info.spot and other.info.spot.line == spot.line and _moves(other)
        ]
        if len(alike) < 2 or stage not in alike:
            return str(spot.line)
        namesakes = [other for other in alike if other.info.name == stage.info.name]
        return f"{spot.line}:{stage.info.name}{namesakes.index(stage) + 1 if len(namesakes) > 1 else ''}"

    names = Counter(map(name, stages))
    return tuple(
        Link(
            stage.key,
            stage.info.name,
            name(stage) if names[name(stage)] == 1 else f"{name(stage)} (stage {number})",
            handle(stage),
            _moves(stage),
            _usual_place(stage, roles[stage.key]),
            roles[stage.key],
        )
        for number, stage in enumerate(stages, 1)
    )


def _usual_place(stage: "BuiltStage", role: StageRole) -> int:
    role = StageRole.BATCH if stage.has(Ids.BATCH) else role
    return next(place for place, roles in enumerate(USUAL_ORDER) if role in roles)


def _moves(stage: "BuiltStage") -> bool:
    """A source, a join, a document's split and what a Keras utility has built stay in place."""
    fixed = stage.info.name == "split" or any(op.utility or op.is_a(Kind.OPAQUE) for op in stage.ops)
    return len(stage.info.inputs) == 1 and not fixed and not stage.working.is_a(Kind.OPTIONS)
