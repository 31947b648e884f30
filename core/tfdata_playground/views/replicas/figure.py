"""Replicas' blocks: each GPU's batches, and what comes after a restart."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.engine.plain.dealing import Policy
from tfdata_playground.engine.plain.values import Value, likely_range
from tfdata_playground.views.blocks import Block, Figures, Note, Picture, Table
from tfdata_playground.views.blocks.markup import NO_HTML, fill, join
from tfdata_playground.views.blocks.palette import (
    MAX_CLASSES,
    class_name,
    ink_on,
    label_colours,
)
from tfdata_playground.views.blocks.tables import legend_html
from tfdata_playground.views.blocks.thumbnails import thumbnail
from tfdata_playground.views.claims import headline
from tfdata_playground.views.replicas.data import deal_data
from tfdata_playground.views.replicas.request import Cells, Dealt, Followed, Restart, Resumed
from tfdata_playground.views.replicas.verdict import deal_verdict, resume_verdict

WAYS: dict[Policy, str] = {
    "file": "each worker reads its own files, and splits its batches",
    "data": "each worker reads everything, and keeps its part of each batch",
    "off": "each worker reads and keeps everything",
    "function": "each worker builds its own Dataset, with its own number in shard, and each GPU takes a whole batch",
}
RESTARTS: dict[Restart, str] = {
    "plain": "Start again",
    "skip": "Start again, with skip({})",
    "checkpoint": "Restore the iterator",
}
ENDLESS = "The chain is endless, so an epoch is the whole steps that one pass over its data fills."
PLAIN = "#c4c4c4"


class _Painter:
    def __init__(self, epoch: Followed, classes: Sequence[str], pictures: Mapping[int, Value] = {}) -> None:
        labels = [] if epoch.classes is None or len(epoch.classes) > MAX_CLASSES else epoch.classes.tolist()
        self._colours = dict(zip(labels, label_colours(labels, len(classes)), strict=False))
        self._names = {label: class_name(classes, epoch.class_names.get(label, label)) for label in labels}
        self._pictures, self._range = pictures, likely_range(list(pictures.values()))

    def legend(self) -> Markup:
        classes = legend_html((self._names[label], colour) for label, colour in self._colours.items())
        return Markup('<div class="key">{}<span><i class="cell twice">7</i>comes twice</span></div>').format(
            classes
        )

    def cells(self, cells: Cells) -> Markup:
        labels = [None] * len(cells.positions) if cells.labels is None else cells.labels.tolist()
        drawn = list(map(self._cell, cells.positions.tolist(), labels, cells.twice))
        more = cells.count - len(drawn)
        return join([*drawn, fill(Markup("<small>+{:,}</small>"), more) if more else NO_HTML])

    def _cell(self, position: int, label: int | None, twice: bool) -> Markup:
        colour, content = self._colours.get(label, PLAIN), str(position)
        if picture := self._pictures.get(position):
            source = thumbnail(picture, None, 48, likely=self._range)
            content = fill(Markup('<img src="{}" alt="{}">'), source, position)
        title = ", ".join(
            filter(None, [f"Example {position}", self._names.get(label), "comes twice" if twice else ""])
        )
        template = Markup('<i class="cell {}" style="background: {}; color: {}" title="{}">{}</i>')
        return fill(template, "twice" if twice else "", colour, ink_on(colour), title, content)


def deal_blocks(dealt: Dealt, classes: Sequence[str], height: int) -> list[Block]:
    verdict, data = headline(deal_verdict(dealt)), deal_data(dealt)
    if not dealt.sizes.size:
        return [verdict]
    rows = [
        (
            str(each["worker"]),
            str(number % dealt.cluster.replicas),
            f"{each['examples']:,}",
            f"{each['steps']:,}",
        )
        for number, each in enumerate(data["replicas"])
    ]
    counts = {name.replace("_", " "): data[name] for name in ("seen_twice", "never_seen", "empty_batches")}
    policy = str(dealt.cluster.policy).upper()
    chosen = (
        "From a function"
        if dealt.used == "function"
        else f"AUTO chose {dealt.used.upper()}"
        if policy == "AUTO"
        else f"With the policy {policy}"
    )
    method = Note(
        f"{chosen}: {WAYS[dealt.used]}.",
        _cause(dealt),
        "Measured on the CPU, with TensorFlow's own splitting and sharding. No GPU or cluster is used.",
        ENDLESS if dealt.epoch.endless else "",
        "" if dealt.epoch.complete else f"A sample: the first {words.count(dealt.sizes.shape[1], 'step')}.",
    )
    return [
        verdict,
        Picture(
            "deal",
            _deal_html(dealt, _Painter(dealt.epoch, classes, dealt.pictures), height),
            [Table(("Worker", "GPU", "Examples", "Steps"), rows)],
        ),
        Figures({name: f"{count:,}" for name, count in counts.items() if count is not None}),
        method,
    ]


def _cause(dealt: Dealt) -> str:
    if not dealt.seen_twice or dealt.used == "off":
        return ""
    if dealt.used == "file":
        return (
            "A worker with less in its files starts again before the others have ended."
            if dealt.epoch.endless
            else ""
        )
    return "A shuffle has no seed, so each worker has drawn its own order." if dealt.unseeded else ""


def _deal_html(dealt: Dealt, painter: _Painter, height: int) -> Markup:
    steps, each = list(dealt.shown), dealt.cluster.replicas
    gaps = ["after-gap" if step and step - 1 not in dealt.shown else "" for step in steps]
    head = join(
        fill(Markup('<th class="{}">step {:,}</th>'), gap, step + 1)
        for gap, step in zip(gaps, steps, strict=True)
    )
    rows = []
    for replica in range(len(dealt.sizes)):
        worker, own = divmod(replica, each)
        batches = []
        for gap, step in zip(gaps, steps, strict=True):
            cells = dealt.shown[step][replica]
            nothing = "ended" if step >= dealt.worker_steps[worker] else "empty"
            content = (
                painter.cells(cells) if cells.count else fill(Markup('<b class="nothing">{}</b>'), nothing)
            )
            batches.append(fill(Markup('<td class="{}"><div>{}</div></td>'), gap, content))
        label = "" if own or dealt.cluster.workers == 1 else f"worker {worker}"
        template = Markup('<tr class="{}"><th>{}</th><th>GPU {}</th>{}</tr>')
        rows.append(fill(template, "" if own else "worker", label, own, join(batches)))
    never = _line("never seen", painter.cells(dealt.never_seen)) if dealt.never_seen.count else NO_HTML
    return Markup(
        '<div class="replicas"><div class="scroll" style="max-height: {}px" tabindex="0">'
        "<table><tr><th></th><th></th>{}</tr>{}</table></div>{}{}</div>"
    ).format(height, head, join(rows), never, painter.legend())


def _line(label: str, cells: Markup) -> Markup:
    return fill(Markup('<div class="line"><span>{}</span><div>{}</div></div>'), label, cells)


def resume_blocks(resumed: Resumed, classes: Sequence[str]) -> list[Block]:
    painter, rows = _Painter(resumed.epoch, classes), []
    sections = [
        fill(
            Markup("<section><h3>Before the stop</h3>{}</section>"),
            _line("trained on", painter.cells(resumed.before)),
        )
    ]
    for way, restart in resumed.restarts.items():
        name, never = RESTARTS[way].format(resumed.stopped_after), restart.never_seen
        outcome = f"{restart.seen_twice:,} twice, {never.count:,} never" if resumed.epoch.complete else ""
        lines = [_line("then", painter.cells(restart.after))]
        if never.count and resumed.epoch.complete:
            lines.append(_line("never seen", painter.cells(never)))
        tone = "wrong" if restart.seen_twice or never.count else "whole"
        template = Markup('<section><h3>{} <b class="{}">{}</b> <small>{}</small></h3>{}</section>')
        sections.append(fill(template, name, tone, outcome, _cost(resumed, way), join(lines)))
        rows.append((name, outcome, _cost(resumed, way)))
    html = Markup('<div class="replicas">{}{}</div>').format(join(sections), painter.legend())
    method = Note(
        "Measured on the CPU, for one worker in epoch 1. A new process draws anew where there is no seed, and trains "
        "for the steps that were left.",
        ENDLESS if resumed.epoch.endless else "",
    )
    table = Table(("After the stop", "Examples", "Cost"), rows)
    return [headline(resume_verdict(resumed)), Picture("resume", html, [table]), method]


def _cost(resumed: Resumed, way: Restart) -> str:
    if way == "skip":
        return "What is skipped is still read."
    if way == "plain" or resumed.checkpoint is None:
        return ""
    size, step = resumed.checkpoint
    when = "" if step == resumed.stopped_after else f", measured after step {step:,}"
    return f"Its checkpoint takes {words.size(size)}{when}. It holds every buffer and cache."
