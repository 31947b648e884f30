"""How timed results were made, and what follows from them, in sentences."""

from tfdata_playground import words
from tfdata_playground.engine.plain.devices import Devices, label
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.views.timeline.prediction import cores_to_feed
from tfdata_playground.views.timeline.request import Timeline, Tuning
from tfdata_playground.views.timeline.totals import three_timings, tracing_slowdown


def device_label(timeline: Timeline, devices: Devices) -> str:
    """That on which the step really ran: a script or a backend may have chosen it."""
    if timeline.device.startswith("GPU"):
        return f"GPU {timeline.device.partition(':')[2]}, {timeline.device_name}"
    return label(devices, timeline.device)


def method(timeline: Timeline, devices: Devices, simulated_input: bool) -> str:
    """How a timing was made, and what may have disturbed it."""
    device = device_label(timeline, devices)
    if timeline.step_simulated:
        notes = [f"The real pipeline on {device}, feeding a {timeline.step} that only sleeps."]
    else:
        notes = [f"Measured on {device}: {timeline.step}."]
    if timeline.timed.waits_inferred:
        notes.append(
            "The step reads its batches inside a graph, so a wait is its time beyond the step alone."
        )
    if simulated_input:
        notes.append("Stages with a simulated cost sleep for it.")
    if timeline.timed.truncated:
        notes.append("The run is a sample: it was stopped before its epochs ended.")
    if timeline.untraced is None:
        return " ".join(notes)
    alone = ", ".join(
        f"{name} {words.duration(each)}" for name, each in list(three_timings(timeline).items())[:-1]
    )
    notes += filter(None, [f"In short runs of their own: {alone}.", gpus_fed(timeline)])
    slower = f"{slowdown:.0%} slower" if (slowdown := tracing_slowdown(timeline)) > 0.005 else "no slower"
    notes.append(
        f"The stages' times are from a traced run, which was {slower} than one without the profiler."
    )
    if len(timeline.traced.steps) < len(timeline.timed.steps):
        notes.append(f"It covers the first {words.count(len(timeline.traced.steps), 'step')}.")
    if timeline.device.startswith("GPU"):
        notes.append(device_use(timeline))
    if timeline.rewrites:
        notes.append(f"TensorFlow {words.listing(timeline.rewrites)}.")
    if timeline.lanes_end is not None:
        notes.append(f"The stages' lanes cover only the first {words.duration(timeline.lanes_end)}.")
    if timeline.other_jobs:
        notes.append(f"{words.count(timeline.other_jobs, 'preview')} ran at the same time.")
    if timeline.other_cores >= 0.25 and not timeline.is_busy:
        notes.append(f"Other programs kept {timeline.other_cores:.1f} cores busy meanwhile.")
    return " ".join(notes)


def cores_needed(timeline: Timeline) -> str:
    cores, serial = cores_to_feed(timeline)
    step = words.duration(timeline.alone.step_seconds)
    if serial:
        held = "is held to one thread, or to Python's interpreter"
        return f"Predicted: more cores would not keep a step of {step} fed, because {serial.name} {held}."
    return f"Predicted: to keep a step of {step} fed, the input needs {words.count(cores, 'core')} to itself."


def gpus_fed(timeline: Timeline) -> str:
    """Empty until the input and the step have each been timed alone."""
    batch, step = timeline.alone.input_seconds, timeline.alone.step_seconds
    if not (batch and step):
        return ""
    fed = step / batch
    amount = words.count(int(fed), "GPU") if fed >= 1 else f"only {fed:.0%} of one GPU"
    return f"Predicted: on this machine the input could feed {amount}, each taking a batch in {words.duration(step)}."


def device_use(timeline: Timeline) -> str:
    """For a run on a GPU."""
    kernels = next((lane for lane in timeline.device_lanes if "kernels" in lane.name), None)
    memory = timeline.memory.get("GPU")
    peak = f" Its memory peaked at {words.size(memory[:, 1].max())}." if memory is not None else ""
    if kernels is None and timeline.device_name == "MPS":
        return f"PyTorch's profiler does not see MPS, so the step is timed from the host.{peak}"
    if kernels is None:
        return (
            f"The profiler saw no GPU kernels, which needs CUPTI, so the step is timed from the host.{peak}"
        )
    return f"Kernels kept the GPU busy {kernels.busy / timeline.traced.seconds:.0%} of the time.{peak}"


def tuning_verdict(tuning: Tuning) -> str:
    if not tuning.changes:
        return (
            f"No gain: nothing that was tried beats {words.number(tuning.original)} batches a second "
            "and keeps the data."
        )
    tuned = words.number(tuning.original * tuning.speedup)
    return (
        f"{tuning.speedup:.2f} times as fast: from {words.number(tuning.original)} to {tuned} batches a second. In "
        f"{len(tuning.pairs)} alternating pairs of runs, "
        f"the gain was {min(tuning.gains):.2f} to {max(tuning.gains):.2f}."
    )


def comparison_method(step: str, whole_epochs: bool, epochs: int) -> str:
    runs = (
        f"{words.count(epochs, 'epoch')} from empty caches"
        if whole_epochs
        else "a part of an epoch, after its first batch"
    )
    return f"Measured against the {step}. Each run is {runs}."


def recording_source(recording: Recording) -> str:
    others = f" It is the newest of {recording.other_files + 1} there." if recording.other_files else ""
    return f"Recorded elsewhere, in {recording.file}.{others}"
