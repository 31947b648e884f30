"""A transformation whose result is never used."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Keep
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids
from tfdata_playground.engine.graph.ops import main_path, upstream
from tfdata_playground.engine.source.discarding import discarded_at
from tfdata_playground.errors import Unsettled


class DiscardedResult(Rule):
    """A Dataset's methods return a new Dataset and leave the old one as it was. A call whose result is not
    kept, or is overwritten on the next line, does nothing. Finding it needs the script, so `check(ds)`
    cannot.
    """

    id = "discarded-result"
    severity = "error"
    symptom = "poor"
    summary = "a stage's result is thrown away"
    by_ids = True
    consequence = "The stage never runs, although the code reads as if it did."
    advice = "Assign the result, and go on from it."
    faulty = """
        data.shuffle(120)
        ds = data.batch(10)
    """
    corrected = """
        data = data.shuffle(120)
        ds = data.batch(10)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        if not any(op.origin for op in lab.chain.ops if not op.inside):
            raise Unsettled("the code that built the Dataset was not watched as it ran")
        used = set(lab.chain.ops)
        for _, op in lab.each(Ids.RECORDS):
            if op.traced.drops_dataset and not op.inside:
                lab.doubt(f"the function of {op.name} makes a Dataset that it does not use")
        for last in lab.chain.unread:
            path = main_path(last)
            lost = [op for op in path if op not in used]
            if not lost or len(lost) == len(path):
                continue
            fork = path[-len(lost) - 1]
            name = next(name for name, end in lab.outputs.items() if fork in upstream(end))
            names = list({op.key: op.name for op in lost}.values())
            running = {op.key: op.name for op in main_path(lab.outputs[name])}
            written = [Cell(stage) for stage in running.values()]
            at = list(running).index(fork.key) + 1 if fork.key in running else 0
            yield Found(
                name,
                last,
                f"The result of {words.listing(names)} is thrown away: 0 of {name}'s elements pass through it.",
                exhibits.strips(
                    "The stages",
                    ("as written", [*written[:at], *(Cell(stage, True) for stage in names), *written[at:]]),
                    ("as it runs", written),
                ),
                [fix("Keep the result.", Keep(last.key))],
                site=discarded_at(last.origin) if last.origin else None,
            )
