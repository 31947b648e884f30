"""A simulation of macOS and Windows: no fork or namespaces, no private memory, a coarse clock, a code page."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from browser import test_walk
from browser.driver import ROOT, enter, serving
from tfdata_playground import cli
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow
ELSEWHERE = {
    "PYTHONPATH": os.pathsep.join(map(str, [Path(__file__).with_name("elsewhere"), ROOT / "core"])),
    "PYTHONIOENCODING": "cp1252",
}
SCRIPT = """
import tensorflow as tf
print("✓")
ds = tf.data.Dataset.range(40).shuffle(40, seed=1).batch(4).prefetch(1)
"""
COMMANDS = {
    "run": ("train.py:ds", "10 batches"),
    "check": ("train.py:ds", "Nothing"),
    "orders": ("train.py:ds", "6 orders"),
    "replicas": ("train.py:ds", "GPU"),
    "profile": ("train.py:ds --step-ms 5", "step"),
    "tune": ("chain.json --step-ms 5", "step"),
    "records": (str(ROOT / "core/tfdata_playground/samples/examples.tfrecord"), "1,000 Examples"),
    "export": ("chain.json", "def build"),
    "import": ("train.py", '"shuffle"'),
    "site": ("--help", "static pages"),
    "devices": ("", "CPU"),
}


@pytest.fixture(scope="module")
def elsewhere(data_root):
    with serving("tfdata_playground", "serve", "--data", str(data_root), **ELSEWHERE) as running:
        yield running


def test_the_walk(elsewhere, page, data_root, engine, tmp_path):
    (own := data_root / "elsewhere").mkdir()
    test_walk.test_the_walk(elsewhere, page, own, engine, tmp_path)


def test_edits_are_answered_by_workers_that_are_there_already(elsewhere, page):
    def edit(stop):
        enter(page, "range", "stop", stop)
        expect(test_walk.headline(page)).to_contain_text(f"{stop} elements")
        return {child.pid for child in psutil.Process(elsewhere.process.pid).children()}

    page.goto(elsewhere.link(straight("range")))
    started = set().union(*map(edit, range(31, 37)))
    assert len(started) <= 4  # the preview's, its spare, the device's and the Doctor's


def test_no_command_is_left_out():
    names = {each.name or each.callback.__name__ for each in cli.app.registered_commands}
    assert names == {"serve", *COMMANDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command(name, tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT, "utf-8")
    (tmp_path / "chain.json").write_text(straight("range", "shuffle", "batch", "prefetch").to_json())
    arguments, expected = COMMANDS[name]
    done = subprocess.run(
        [sys.executable, "-m", "tfdata_playground", name, *arguments.split()],
        cwd=tmp_path,
        env=os.environ | ELSEWHERE,
        capture_output=True,
        encoding="cp1252",
    )
    assert (done.returncode, expected in done.stdout) == (0, True), done.stdout + done.stderr
