"""Shorthand for tests."""

import contextlib
import importlib.util
import subprocess
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from tfdata_playground.access import ANYWHERE, Access
from tfdata_playground.doctor.findings import FULL_PASS
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.targets import Generated, Script
from tfdata_playground.lessons import judging, rehearsal
from tfdata_playground.lessons.measures import Conditions
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages.sound import SoundAugment
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.build.request import PreviewStages, TakeElements
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.images.request import WatchPictures
from tfdata_playground.views.shuffle.request import ReadOrder
from tfdata_playground.views.timeline.request import TimeRun

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def needs_shared(test):
    absent = pytest.mark.skipif(
        not SHARED.is_dir(), reason="the public test files are not beside the checkout"
    )
    return pytest.mark.slow(absent(test))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def dying(supervisor):
    """Its workers stop, and their connections stay open until the block ends, as when memory is slow to free."""
    assert "tfdata_playground.views.worker" in supervisor.cmdline()  # an orphan's parent is another program
    processes = supervisor.children()
    try:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def stage(kind, **params):
    return kind, params


def target(chain, output=None):
    if not isinstance(chain, Pipeline):
        return chain
    program = generate(chain)
    assert not program.problems
    return Generated.of(chain, program, output)


class Engine:
    def __init__(self, scheduler):
        self.scheduler = scheduler

    @staticmethod
    def script(folder, body, name="ds"):
        path = folder / f"script_{len(list(folder.iterdir()))}.py"
        path.write_text("import numpy as np\nimport tensorflow as tf\n" + textwrap.dedent(body).lstrip("\n"))
        return Script(path, name)

    def job(self, kind, chain, output=None, **options):
        request = kind(target(chain, output), **options)
        self.scheduler.forget(request)
        return self.scheduler.run(request)

    def _result(self, kind, chain, **options):
        job = self.job(kind, chain, **options)
        assert job.failure is None, job.failure
        return job.result

    def elements(self, chain, count=1000, **options):
        return self._result(TakeElements, chain, count=count, **options)

    def preview(self, chain, **options):
        return self._result(PreviewStages, chain, time_budget=30, **options)

    def order(self, chain, **options):
        return self._result(ReadOrder, chain, **options)

    def pictures(self, chain, **options):
        return self._result(WatchPictures, chain, time_budget=30, **options)

    def timeline(self, chain, **options):
        return self._result(TimeRun, chain, **{"seconds": 5, **options})

    def diagnose(self, subject, *names, notes=True, **options):
        """`subject` is a document, a script, or a script's path followed by its Datasets' names."""
        if isinstance(subject, Pipeline):
            targets = [target(subject, name) for name in subject.outputs]
            options["document"] = (subject.to_json(), ANYWHERE)
        else:
            targets = [Script(subject, name) for name in names] or [subject]
        if not notes:
            options["ignore"] = frozenset(rule.id for rule in RULES.values() if rule.severity == "note")
        return self._result(Diagnose, targets[0], others=tuple(targets[1:]), **options)

    def failing(self, chain):
        job = self.job(PreviewStages, chain)
        assert job.failure is not None
        return job


def only(rule):
    """What to ignore, to run one rule."""
    return frozenset([*RULES, FULL_PASS]) - {rule}


def loud(diagnosis):
    return {finding.rule for finding in diagnosis.findings if finding.severity != "note"}


def first_values(sample):
    """The first tensor of each example in a stage's sample, as plain values."""
    values = [example.values[0] for element in sample.elements for example in element.examples]
    return [value.data.tolist() if value.shape else value.data.tolist()[0] for value in values]


def photo_folder(root, classes=("ant", "bee"), each=4, size=(40, 30), suffix=".png"):
    rng = np.random.default_rng(0)
    for name in classes:
        (root / name).mkdir(parents=True)
        for number in range(each):
            pixels = rng.integers(0, 256, (size[1] + number, size[0], 3), dtype=np.uint8)
            Image.fromarray(pixels).save(root / name / f"{number}{suffix}")
    return root


def exported(pipeline):
    """What the downloaded code's `build()` returns, run in this process with none of the app."""
    namespace = {"__name__": "exported"}
    exec(generate(pipeline).source, namespace)
    return namespace["build"]()


def appended(pipeline, *stages):
    """`pipeline` with more stages at the end of its first output."""
    for item in stages:
        kind, params = (item, {}) if isinstance(item, str) else item
        end = pipeline.chain()[-1].id
        pipeline = edits.add(pipeline, kind, end, params, generate(pipeline).flows.get(end))
    return pipeline


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def applies(diff, folder):
    """Whether git takes the diff there. If so, the files are changed."""
    return subprocess.run(["git", "apply", "-"], input=diff.encode(), cwd=folder).returncode == 0


def needing(*packages):
    """Marks for a test that needs more than requirements.txt. `.ci/run` runs it in an environment of its own."""
    missing = [name for name in packages if not importlib.util.find_spec(name)]
    return (
        [pytest.mark.other_packages, pytest.mark.skipif(bool(missing), reason=f"it needs {missing}")]
        if packages
        else []
    )


def judged(scheduler, scene, pipeline):
    """A scene's checks, one by one, with this chain in place of its own."""
    access = Access(roots=())
    edited = DocumentSubject.of(pipeline, scene.workspace.view.output, access)
    *pinned, own = rehearsal.subjects(scene, access)
    subjects = [(subject, None) for subject in (*pinned, own if scene.script else edited)]
    given = Conditions(scene.workspace.view, access, scheduler.limits, "CPU:0")

    def run(request):
        scheduler.keep(request)  # lessons share scenes
        return scheduler.run(request)

    return judging.checks(scene, subjects, given, run)


def is_for_images(definition):
    return definition.family in ("image", "augment") and not issubclass(definition, SoundAugment)
