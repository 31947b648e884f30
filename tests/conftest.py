import contextlib
import gc
import sys
import tempfile
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from support import Engine
from tfdata_playground import cli
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.views import folders

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path, config):
    """These read their cases from beside the checkout as they are collected."""
    has_outside_cases = collection_path.name in ("test_shared_scripts.py", "test_shared_timing.py")
    return (has_outside_cases and config.option.markexpr == "not slow") or None


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """TensorFlow's import leaves a million objects, which each full garbage collection would walk again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def scheduler():
    """One warm worker for all tests."""
    with contextlib.closing(Scheduler(Limits(preview_seconds=40, memory_bytes=3_000_000_000))) as shared:
        yield shared


@pytest.fixture(scope="session")
def engine(scheduler):
    return Engine(scheduler)


@pytest.fixture
def script(tmp_path):
    """Write a user's script, with TensorFlow and NumPy imported on its first two lines."""

    def write(body, name="ds"):
        return Engine.script(tmp_path, body, name)

    return write


@pytest.fixture
def command(scheduler, monkeypatch, capsys):
    """Run a command in this process, on the shared worker."""
    monkeypatch.setattr(cli.common, "scheduler", lambda *_, **__: contextlib.nullcontext(scheduler))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tfdata-playground", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return exit_.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def here(monkeypatch, tmp_path_factory):
    """Hundreds of scripts, each in a new worker, would take minutes longer than in this warm process."""
    from tfdata_playground.engine import internals
    from tfdata_playground.jobs.worker.main import answer_here

    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("scratch")))
    folders.load_probes()
    internals.build_datasets_directly()
    return Engine(SimpleNamespace(run=answer_here, forget=lambda _: None))


@pytest.fixture(autouse=True)
def no_global_seed():
    """One that a test has set would change the draws of the tests after it."""
    yield
    if tf := sys.modules.get("tensorflow"):
        tf.random.set_seed(None)
