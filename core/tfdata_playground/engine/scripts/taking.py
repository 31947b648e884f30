"""Running a script as far as the Datasets that were asked for, and taking them."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.changes import Change, Give, Rewrite
from tfdata_playground.engine import internals
from tfdata_playground.engine.graph.usage import Usage
from tfdata_playground.engine.ops.describing import unread
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.plain.intake import Intake, Taken
from tfdata_playground.engine.plain.targets import FIT_TRAIN, Script
from tfdata_playground.engine.scripts import evaluation, feeds, hooks, surroundings, training, untrained  # noqa: F401 (its hooks)
from tfdata_playground.engine.scripts.names import name_of
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import ScriptRun, TrainingCall, place_of
from tfdata_playground.engine.source.frames import user_sites
from tfdata_playground.engine.source.later import UNKNOWN, Later
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.source.source_text import loop_around, remember, source_of
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.script_text import read_script
from tfdata_playground.splits import is_for_evaluation, is_for_training, words_of

MOST_PASSED_OVER = 200
"""After this many steps without a Dataset, the script is in a training loop of its own, and none will come."""


class NothingToTake(PlaygroundError):
    def __init__(self, message: str, site: Site | None = None) -> None:
        super().__init__(message)
        self.site = site


@dataclass
class ScriptData:
    run: ScriptRun
    datasets: dict[str, Dataset] = field(default_factory=dict)
    intake: Intake = field(default_factory=Intake)
    model: Any = None
    """The one that was about to be trained on them."""
    later: Later | None = None


def take(script: Script, names: Sequence[str], guess: bool, scratch: str) -> ScriptData:
    """The Datasets with these names. An empty name stands for the training and the evaluation data.

    With `guess`, a script that never trains gives those of its Datasets that are named like outputs,
    or else those that nothing reads.
    """
    variables = [name for name in names if name.isidentifier()]
    with running(script, variables, len(variables) < len(names), scratch) as run:
        data = ScriptData(run)
        if len(variables) < len(names):
            if guess and not (run.step and run.step.datasets) and _datasets(run):
                return ScriptData(run, _final_datasets(run), Intake(notes=tuple(run.notes)))
            data = _trained_on(run, script)
        picked: dict[str, Dataset] = {}
        for name in names:
            found = {output: dataset for output, dataset in data.datasets.items() if name in ("", output)}
            picked |= found or {name: _pick(run, name)}
    notes = [*dict.fromkeys(data.intake.notes), *run.notes]
    if run.step:
        notes = [*notes, f"The script was held at {place_of(run.step.site)}: nothing was trained."]
    return ScriptData(run, picked, replace(data.intake, notes=tuple(notes)), data.model, data.later)


@contextlib.contextmanager
def running(script: Script, names: Sequence[str], wants_training: bool, scratch: str) -> Iterator[ScriptRun]:
    """Run it to its end, or to the first training step by which it has `names` and, if wanted, a Dataset there."""
    filename = str(script.path)
    text = read_script(script.path) if script.source is None else script.source
    text = dict(script.edits).get(filename, text)
    for file, content in (*script.edits, (filename, text)):
        remember(file, content)
    tree = _parsed(text, filename, script.changes)
    outside, anywhere = _names_bound(tree)
    awaited = anywhere.intersection(names)  # a mistyped name is not waited for

    def stops_at(run: ScriptRun, step: TrainingCall) -> bool:
        if len(run.passed_over) >= MOST_PASSED_OVER or (step.datasets and step.model is None):
            return True  # a loop of the script's own would go on to its end
        known = {name for scope in run.scopes(step) for name in scope}
        return awaited <= known and (not wants_training or bool(step.datasets) or "PyDataset" in step.problem)

    module = surroundings.module_for(script, tree, as_main=wants_training or bool(awaited - outside))
    run = ScriptRun(vars(module), stops_at)
    hooks.install()
    training.watch_reads()
    with (
        surroundings.as_in_its_own_process(run),
        surroundings.with_edited_modules(dict(script.edits)),
        internals.gpu_setup_allowed(),
        internals.caches_kept_in(scratch),
    ):
        try:
            run.call(lambda: exec(compile(tree, filename, "exec", dont_inherit=True), vars(module)))
        except SystemExit as exit_:
            if exit_.code or not (_datasets(run) or run.passed_over):
                raise
        except Exception as error:
            if run.passed_over:
                error.add_note(f"The training at {place_of(run.passed_over[0][1])} had been passed over.")
            raise
        if not tf.executing_eagerly():
            raise NothingToTake(
                "the script turns eager execution off, as for TensorFlow 1, so its Datasets cannot be read."
            )
        yield run


def _parsed(text: str, filename: str, changes: Sequence[Change]) -> ast.Module:
    """With the arguments that changes rewrite outside of any stage. Everything keeps its line and column."""
    tree = ast.parse(text, filename)
    texts = {(c.start, c.end): c.text for c in changes if isinstance(c, Rewrite) and not c.stage}
    source = source_of(filename) if texts else None

    class Rewriter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if (
                source
                and isinstance(node, ast.expr)
                and (span := (source.start(node), source.end(node))) in texts
            ):
                return ast.copy_location(ast.Constant(ast.literal_eval(texts[span])), node)
            return self.generic_visit(node)

    if texts:
        Rewriter().visit(tree)
    for change in (each for each in changes if isinstance(each, Give) and each.file == filename):
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and (call.end_lineno, call.end_col_offset) == change.end:
                others = [keyword for keyword in call.keywords if keyword.arg != change.name]
                call.keywords = [*others, ast.keyword(change.name, ast.Constant(change.value))]
    return ast.fix_missing_locations(tree)


def usage(data: ScriptData) -> Usage:
    step, later = data.run.step, data.later
    if step and later is None:  # the Datasets were asked for by name
        later = Later(step.frames, evaluation.is_harmless)
    return feeds.usage_of(data.run, later, data.datasets)


def variable(run: ScriptRun, name: str) -> Any:
    """As it is where the script stopped, or else as the lines after that would make it."""
    found = next((scope[name] for scope in run.scopes(run.step) if name in scope), UNKNOWN)
    if found is UNKNOWN and run.step:
        values = (scope.get(name) for scope in Later(run.step.frames, evaluation.is_harmless).scopes)
        return next((value for value in values if value is not UNKNOWN), UNKNOWN)
    return found


def _trained_on(run: ScriptRun, script: Script) -> ScriptData:
    step = run.step
    if step is None and not run.passed_over:
        if (found := evaluation.without_training(run)).datasets:
            return ScriptData(run, found.datasets, Intake(tuple(found.taken), tuple(found.notes)))
        raise NothingToTake(
            f"the script never calls Model.fit or makes a training step. {script.how_to_name} {_hint(run)}"
        )
    if step is None or not step.datasets:
        problem, site = (
            (step.problem, step.site) if step else (run.passed_over[0][0].problem, run.passed_over[0][1])
        )
        raise NothingToTake(
            f"{problem} {script.how_to_name} {_hint(run)}" if _datasets(run) else problem, site
        )
    datasets, taken = {}, []
    reader = "fit" if step.how == "fit" else "the training step"
    for number, dataset in enumerate(step.datasets, 1):
        output = (
            FIT_TRAIN if step.how == "fit" else "train (loop)" if number == 1 else f"train {number} (loop)"
        )
        name, reading = name_of(dataset, run.scopes(step)), f"{reader} reads at {place_of(step.site)}"
        if step.how == "fit" and any(map(loop_around, user_sites(step.frames))):
            reading += ", in the first round of a loop whose later rounds were not run"
        datasets[output] = dataset
        taken.append(Taken(output, "training", f"{name}, which {reading}" if name else f"what {reading}"))
    later = Later(step.frames, evaluation.is_harmless)
    found = evaluation.find(run, step, later)
    intake = Intake(
        (*taken, *found.taken), tuple(found.notes), tuple(found.unseen), frozenset(found.unseen_calls)
    )
    return ScriptData(run, datasets | found.datasets, intake, step.model, later)


def _names_bound(tree: ast.Module) -> tuple[set[str], set[str]]:
    """Those that the script has without its `if __name__ == "__main__"` part, and all, in functions too."""
    outside: set[str] = set()
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            outside.add(statement.name)
        elif not (isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)):
            outside |= _bound_in(statement)
    return outside, _bound_in(tree)


def _bound_in(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    return names


def _datasets(run: ScriptRun) -> dict[str, Dataset]:
    variables = [item for scope in run.scopes(run.step) for item in scope.items()]
    return {name: value for name, value in variables if isinstance(value, tf.data.Dataset)}


def _hint(run: ScriptRun) -> str:
    found = list(_datasets(run))
    return f"Its Datasets are {words.listing(found)}." if found else "It has no Dataset at its top level."


def _final_datasets(run: ScriptRun) -> dict[str, Dataset]:
    found = _datasets(run)
    named = {name: dataset for name, dataset in found.items() if _is_like_output(name)} or found
    final = {id(dataset): dataset for dataset in unread(list(named.values()))}
    ordered = sorted(named, key=lambda name: not is_for_training(name))
    return {name: final.pop(id(named[name])) for name in ordered if id(named[name]) in final}


def _is_like_output(name: str) -> bool:
    is_share = not {"worker", "workers", "shard", "shards"}.isdisjoint(words_of(name))
    return name in ("ds", "dataset") or is_share or is_for_training(name) or is_for_evaluation(name)


def _pick(run: ScriptRun, name: str) -> Dataset:
    value, verb = variable(run, name), "is"
    if value is UNKNOWN:
        when = f" by its first training step, at {place_of(run.step.site)}" if run.step else ""
        raise NothingToTake(f"the script defines no {name!r}{when}. {_hint(run)}")
    if callable(value):
        earlier, run.stops_at = (
            run.step,
            lambda _, step: bool(step.datasets) or len(run.passed_over) >= MOST_PASSED_OVER,
        )
        value, verb = run.call(value), "returned"
        if run.step and run.step is not earlier:  # the function trains
            value = next(iter(run.step.datasets), None)
    if (dataset := dataset_of(value)) is None:
        advice = " Wrap it with tf.data.Dataset.from_generator." if training.is_pydataset(value) else ""
        kind = "PyDataset" if advice else type(value).__name__
        raise NothingToTake(f"{name} {verb} a value of type {kind}, not a tf.data.Dataset.{advice}")
    return dataset
