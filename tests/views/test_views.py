"""A view is a folder, its settings are declared once, and every outlet draws the same blocks."""

import html
import os
import shutil
import subprocess
import sys
from collections import defaultdict

import pytest
import typer

from support import ROOT
from tfdata_playground import cli
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import blocks
from tfdata_playground.views.blocks.file import report_html
from tfdata_playground.views.blocks.notebook import Drawing
from tfdata_playground.views.blocks.terminal import as_text
from tfdata_playground.views.build.figure import preview_blocks
from tfdata_playground.views.doctor.figure import diagnosis_blocks
from tfdata_playground.views.doctor.request import DoctorSettings
from tfdata_playground.views.links import PAGES, View
from tfdata_playground.views.records.request import Sharding
from tfdata_playground.views.shuffle.figure import order_blocks
from tfdata_playground.views.timeline.figure import run_blocks
from tfdata_playground.views.timeline.request import TimelineSettings

REQUEST = """
from dataclasses import dataclass
from typing import Annotated

from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.views.settings import Offered, Page, Settings

class CountSettings(Settings):
    most: Annotated[int, Offered("At most")] = 7

PAGE = Page("Count", 15, CountSettings)

@dataclass(frozen=True)
class Count(Probe[int]):
    most: int = 0
"""
PROBE = """
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.views.count.request import Count

@answer.register
def run(request: Count, session):
    return len(list(session.untouched(session.chain()).take(request.most)))
"""
USE = """
from pages.widgets import frame
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import links
from tfdata_playground.views.count.request import Count, CountSettings

view = links.decode(links.encode(links.Workspace(pipeline=LANDING, view=links.View(most=3)))).view
scheduler = Scheduler(Limits(preview_seconds=60), warm=False)
request = Count(DocumentSubject.of(LANDING).target, CountSettings.of(view).most)
print(*list(frame.ASKS)[:3], scheduler.run(request).result)
scheduler.close()
"""


@pytest.mark.slow
def test_a_new_view_is_one_folder_and_one_page(tmp_path):
    shutil.copytree(ROOT / "core" / "tfdata_playground", tmp_path / "tfdata_playground")
    shutil.copytree(ROOT / "pages", tmp_path / "pages")
    folder = tmp_path / "tfdata_playground" / "views" / "count"
    folder.mkdir()
    (folder / "request.py").write_text(REQUEST)
    (folder / "probe.py").write_text(PROBE)
    (tmp_path / "pages" / "count.py").write_text("def ask(asker): ...")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=environment, text=True)
    assert output == "Build Count Orders 3\n"


def test_no_two_views_declare_one_setting():
    declared = defaultdict(list)
    for kind in View.__mro__:
        for name in vars(kind).get("__annotations__", {}).keys() & View.model_fields.keys():
            declared[name].append(kind)
    assert declared.keys() == View.model_fields.keys()
    assert {name: kinds for name, kinds in declared.items() if len(kinds) > 1} == {}
    assert all(issubclass(View, page.settings) for page in PAGES.values())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("profile", TimelineSettings),
        ("tune", TimelineSettings),
        ("check", DoctorSettings),
        ("records", Sharding),
    ],
)
def test_a_command_has_the_flags_that_its_settings_declare(name, settings):
    parameters = typer.main.get_command(cli.app).commands[name].params
    defaults = {flag: each.default for each in parameters for flag in each.opts}
    declared = {
        offered.flag: settings.model_fields[field].default
        for field, offered in settings.offers()
        if offered.flag
    }
    assert declared
    assert declared.items() <= defaults.items()


def test_every_outlet_has_each_sentence(engine):
    faulty = PRESETS["Photos: augment, then cache"]
    timeline, devices = (
        engine.timeline(LANDING, step_ms=2, seconds=0.3),
        engine.scheduler.run(FindDevices()).result,
    )
    for shown in (
        preview_blocks(engine.preview(LANDING), DocumentSubject.of(LANDING)),
        order_blocks(engine.order(LANDING), (), 400),
        diagnosis_blocks(engine.diagnose(faulty, notes=False)),
        run_blocks(timeline, False, devices),
    ):
        sentences = [block.text for block in shown if isinstance(block, blocks.Headline)]
        sentences += [each for block in shown if isinstance(block, blocks.Note) for each in block.sentences]
        file = report_html("", [("", block, False) for block in shown], {})
        assert len(sentences) > 1
        for drawn in (as_text(shown), html.unescape(Drawing(shown).html), html.unescape(file)):
            assert [sentence for sentence in sentences if sentence not in drawn] == []
