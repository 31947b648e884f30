"""The claims about why a step waits, and what would help."""

from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.views.claims import Claim, Concern, CouldNotTell, Pending
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import Remedy, Timeline
from tfdata_playground.views.timeline.totals import op_shares
from tfdata_playground.views.timeline.verdict import unit


@dataclass(frozen=True)
class Recompiling(Concern):
    compiled: int
    steps: int
    seconds: float

    def sentence(self) -> str:
        return (
            f"The model was compiled again in {self.compiled:,} of {words.count(self.steps, 'step')}, once for each "
            f"new shape of a batch. That took {words.duration(self.seconds)}, which fixed lengths would spare."
        )


@dataclass(frozen=True)
class NoOverlap(Concern):
    in_part: bool

    def sentence(self) -> str:
        idle = "the batch is not finished" if self.in_part else "nothing is prepared"
        return f"The step waits because {idle} during the step before."


@dataclass(frozen=True)
class FirstEpoch(Claim):
    stage: str
    seconds: float
    """All of epoch 1's waits. It is 0 if no later epoch was timed."""

    def sentence(self) -> str:
        if not self.seconds:
            later = "The cache below should spare that work in later epochs, which a longer run would show."
            return f"Epoch 1 waits for {self.stage}. {later}"
        waited = words.duration(self.seconds)
        return f"Only epoch 1 is slow: it waits {waited} in all, for {self.stage}. The cache then spares that work."


@dataclass(frozen=True)
class Stall(Concern):
    stage: str
    seconds: float
    buffer: str

    def sentence(self) -> str:
        filling = f" to fill the buffer of {self.buffer}" if self.buffer else ""
        return f"Every epoch starts with a stall of {words.duration(self.seconds)}: it waits for {self.stage}{filling}."


@dataclass(frozen=True)
class SlowStage(Concern):
    stage: str
    costliest: tuple[str, float] | None
    """An op that takes half of its time or more, and its share."""

    def sentence(self) -> str:
        within = (
            f", which spends {self.costliest[1]:.0%} of its time in {self.costliest[0]}"
            if self.costliest
            else ""
        )
        return f"The step waits for {self.stage}{within}."


@dataclass(frozen=True)
class KeepsUp(Claim):
    wait_share: float
    startup_share: float
    shares_cores: bool

    def sentence(self) -> str:
        if self.wait_share >= causes.FINE and self.shares_cores:
            return "The input keeps up. It waits only for the cores that it shares with the step."
        if self.wait_share >= causes.FINE:
            return "The input keeps up, apart from waits that are too short to trace to a stage."
        if self.startup_share >= causes.FINE:
            return "Once an epoch is under way, the input keeps up."
        return "The input keeps up, so only a quicker step would speed up training."


@dataclass(frozen=True)
class InputPace(Claim):
    """It holds whichever device runs the step."""

    seconds: float
    unit: str
    stage: str

    def sentence(self) -> str:
        each = f"{'an' if self.unit == 'element' else 'a'} {self.unit} every {words.duration(self.seconds)}"
        return (
            f"The input gives {each}, so any quicker step waits{f', for {self.stage}' if self.stage else ''}."
        )


@dataclass(frozen=True)
class Advice(Claim):
    remedies: tuple[Remedy, ...]

    def sentence(self) -> str:
        return f"You could {words.listing([each.label for each in self.remedies], 'or')}."


@dataclass(frozen=True)
class BusyMachine(Claim):
    other_cores: float
    cores: int

    def sentence(self) -> str:
        taken = f"{min(self.other_cores, self.cores):.1f} of {words.count(self.cores, 'core')}"
        return f"The machine was busy: other programs took {taken}, so these times may be too long."


def reasons(timeline: Timeline) -> list[Claim]:
    """The cause first."""
    busy = [BusyMachine(timeline.other_cores, timeline.cores)] if timeline.is_busy else []
    if timeline.pending:
        return [Pending("Timing the step" if timeline.stepless else "Finding the cause"), *busy]
    claims = [_cause(timeline)]
    if timeline.remedies:
        claims.append(Advice(timeline.remedies))
    on_the_cpu = timeline.device.startswith("CPU") and not timeline.step_simulated
    if on_the_cpu and timeline.alone.input_seconds and not timeline.stepless:
        claims.append(input_pace(timeline))
    return [*claims, *busy]


def input_pace(timeline: Timeline) -> InputPace:
    lane = causes.limiting(timeline)
    return InputPace(timeline.alone.input_seconds, unit(timeline), named(timeline, lane) if lane else "")


def _cause(timeline: Timeline) -> Claim:
    found, run, now = causes.verdict(timeline), timeline.timed, pace(timeline.timed)
    stage = named(timeline, found.lane)
    if timeline.stepless:
        took = timeline.alone.step_seconds
        each = f", at {words.duration(took)} for one. --seconds raises the limit" if took else ""
        return CouldNotTell("whether the step waits", found.doubt + each)
    if found.doubt:
        return CouldNotTell("why the step waits", found.doubt)
    match found.cause:
        case "recompiling":
            return Recompiling(len(run.compiled), len(run.steps), found.seconds)
        case "no-overlap":
            return NoOverlap(in_part=bool(causes.ahead(timeline)))
        case "first-epoch":
            return FirstEpoch(_filling(timeline) or stage, found.seconds)
        case "epoch-start":
            return Stall(stage, found.seconds, named(timeline, found.buffer) if found.buffer else "")
        case "slow-stage":
            shares = op_shares(found.lane, 1) if found.lane else []
            return SlowStage(stage, next((each for each in shares if each[1] >= 0.5), None))
    epoch_seconds = now.startup + now.seconds * (causes.epoch_length(timeline, now) or now.count)
    return KeepsUp(now.wait_share, now.startup / epoch_seconds, causes.shares_cores(timeline))


def _filling(timeline: Timeline) -> str:
    """The stages that do the work which the cache keeps."""
    cached = [lane for lane in timeline.lanes if causes.is_cached(timeline, lane)]
    least = causes.SEVERE / 2 * sum(lane.work for lane in cached)
    return words.listing([named(timeline, lane) for lane in cached if lane.work >= least])


def named(timeline: Timeline, lane: Lane | None) -> str:
    stage = timeline.stage_of(lane)
    if lane is None or stage is None:
        return "the input"
    if stage.spot is None:
        return lane.name
    function = f"({stage.function})" if stage.function not in ("", "lambda") else ""
    return f"{stage.name}{function}{lane.name.removeprefix(stage.name)} at {stage.spot}"
