"""Playable pages, with the network off."""

import base64
import gzip
import json
import random
import re

import pytest
from playwright.sync_api import expect

from browser.driver import card, downloaded
from browser.playable import firefox
from support import photo_folder
from tfdata_playground.access import ANYWHERE
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.lesson_file import lesson_from
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.playable import site
from tfdata_playground.playable.chains import chain_page
from tfdata_playground.playable.lessons import lesson_page
from tfdata_playground.playable.runs import Runs
from tfdata_playground.subject import DocumentSubject

pytestmark = pytest.mark.slow

NUMBERS = parse("range(stop=12); cache; shuffle(buffer_size=12); batch(batch_size=4)")
PHOTOS = parse(
    "sample(name='crops'); decode; resize(height=32, width=32); cache; shuffle(buffer_size=20);"
    "random_crop(height=24, width=24); batch(batch_size=4)"
)
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def numbers(scheduler, tmp_path_factory):
    path = tmp_path_factory.mktemp("playable") / "numbers.html"
    path.write_text(chain_page(DocumentSubject.of(NUMBERS), Runs(scheduler, ANYWHERE)))
    return path


@pytest.fixture
def offline(browser):
    with browser.new_context(offline=True, viewport={"width": 1366, "height": 768}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        yield page
        assert problems == []


def drag(page, kind, onto):
    start, end = (card(page, each).locator(".handle").bounding_box() for each in (kind, onto))
    page.mouse.move(start["x"] + 5, start["y"] + 5)
    page.mouse.down()
    page.mouse.move(end["x"] + 5, end["y"] + 5, steps=3)
    page.mouse.up()


def expect_order(page, kinds):
    expect(page.locator("li.card .title b")).to_have_text(kinds.split())


def test_a_chain_is_played(offline, numbers):
    page = offline
    page.goto(numbers.as_uri())
    expect(page.locator("#verdict b")).to_have_text("right")
    expect(page.locator("footer")).to_contain_text(re.compile(r"real TensorFlow 2\.\d+.*CPU"))
    drag(page, "cache", "shuffle")
    expect_order(page, "range shuffle cache batch")
    expect(page.locator("#verdict b")).to_have_text("wrong")
    expect(page.locator("details.code")).to_contain_text(re.compile(r"shuffle\(12.*cache\(", re.S))
    page.get_by_role("button", name="Epoch 2").click()
    page.reload()
    expect(page.locator(".stamp").first).to_have_text("same order")
    card(page, "cache").locator(".name").press("Alt+ArrowDown")
    expect_order(page, "range shuffle batch cache")
    page.get_by_role("button", name="Undo").click()
    expect_order(page, "range shuffle cache batch")
    page.get_by_role("tab", name="Shuffle").click()
    page.get_by_role("slider").press("Home")
    expect(page.locator("p.headline")).to_contain_text("in the order in which they are stored")
    page.get_by_role("tab", name="Overlap").click()
    expect(page.locator("#unused")).to_contain_text("without your change to the order and buffer_size")
    page.get_by_role("switch", name="prefetch").click()
    expect(card(page, "prefetch")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".caption")).not_to_be_empty()


@pytest.mark.skipif(not firefox.PATH, reason="needs Firefox")
def test_a_card_is_dragged_in_firefox(numbers, tmp_path):
    with firefox.tab(tmp_path) as send:

        def value(expression):
            """Once it is truthy."""
            waiting = f"while (!({expression})) await new Promise((go) => setTimeout(go, 20))"
            waiting = f"(async () => {{ {waiting}; return JSON.stringify({expression}); }})()"
            return json.loads(
                send("script.evaluate", expression=waiting, awaitPromise=True)["result"]["value"]
            )

        def pointing_at(kind):
            box = value(
                f"window.player?.chain.root.querySelector('[data-kind={kind}]').getBoundingClientRect()"
            )
            return {"type": "pointerMove", "x": int(box["x"]) + 15, "y": int(box["y"]) + 15}

        send("browsingContext.navigate", url=f"{numbers.as_uri()}#epoch=2", wait="complete")
        down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
        steps = [pointing_at("cache"), down, pointing_at("shuffle"), up]
        send("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])
        assert value("document.querySelector('.stamp')?.textContent") == "same order"
        assert value("document.querySelector('#verdict b').textContent") == "wrong"
        assert "order=" in value("location.hash")


def test_it_works_on_a_phone_in_a_frame_without_storage_or_address(offline, numbers):
    offline.set_viewport_size({"width": 390, "height": 800})
    offline.set_content('<iframe sandbox="allow-scripts" style="width: 370px; height: 780px"></iframe>')
    offline.locator("iframe").evaluate("(frame, html) => (frame.srcdoc = html)", numbers.read_text())
    frame = offline.frame_locator("iframe")
    card(frame, "cache").locator(".name").press("Alt+ArrowDown")
    expect(frame.locator("#verdict b")).to_have_text("wrong")
    assert frame.locator("html").evaluate("(root) => root.scrollWidth <= root.clientWidth")


def test_random_states_are_as_in_the_app(app, page, offline, scheduler, tmp_path):
    """The file's own link opens each state, so that is tested too."""
    html = chain_page(
        DocumentSubject.of(PHOTOS), Runs(scheduler, ANYWHERE), ("cache", "shuffle", "random_crop", "batch")
    )
    (tmp_path / "photos.html").write_text(html)
    offline.goto((tmp_path / "photos.html").as_uri())
    expect(card(offline, "cache")).to_be_visible()
    rng = random.Random(0)
    parts = """(view) => [view.textContent.replace(". Click one to follow it.", ""),
        [...view.querySelectorAll("img, path")].map((each) => each.getAttribute("src") ?? each.getAttribute("d"))]"""
    for name, selector in 3 * [("Build", ".flow"), ("Images", ".view:has(img)"), ("Shuffle", ".order")]:
        states = offline.evaluate(
            "(name) => player.stand.panes.find((p) => p.name === name).states.map((s) => s.at)", name
        )
        offline.evaluate("(at) => player.go(at, {})", {"view": name, **rng.choice(states)})
        page.goto(offline.locator("footer a").get_attribute("href").replace("http://localhost:8501", app.url))
        said = offline.locator("p.headline").inner_text().removesuffix(".")
        expect(page.locator("p.headline").first).to_contain_text(
            said
        )  # the app goes on with the Doctor's findings
        expect(page.locator(".st-key-progress")).to_have_count(0)
        assert page.locator(selector).first.evaluate(parts) == offline.locator(
            f"#figure {selector}"
        ).evaluate(parts)


def test_a_lesson_of_the_site_is_predicted_repaired_and_ticked(offline, scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "LANDING", NUMBERS)
    monkeypatch.setattr(site, "_pitfalls", lambda: {"Break the shuffle": {"view": "Shuffle", "buffer": 1}})
    lessons = {name: course().lessons[name] for name in ("map-and-filter", "batch")}
    site.write_site(tmp_path / "a b", lessons, Runs(scheduler, ANYWHERE))
    offline.goto((tmp_path / "a b" / "index.html").as_uri())
    offline.get_by_role("button", name="Break the shuffle").click()
    expect(offline.locator("p.headline")).to_contain_text("in the order in which they are stored")
    offline.get_by_role("button", name="Start the course").click()
    offline.get_by_role("button", name="Map and filter").click()
    expect(offline.locator("#figure")).to_be_empty()
    scene = lessons["map-and-filter"].scenes[0]
    offline.keyboard.press(scene.keys[scene.answer - 1])
    expect(offline.locator(".lesson")).to_contain_text("Right: ")
    expect(offline.locator(".checks .holds")).to_have_count(len(scene.claims))
    expect(offline.get_by_role("button", name="Undo my edits")).to_have_count(0)
    offline.keyboard.press("ArrowRight")
    drag(offline, "filter", "map")
    expect(offline.locator(".lesson.solved")).to_contain_text("Repaired.")
    offline.get_by_role("button", name="Finish").click()
    offline.get_by_role("button", name="Batch and remainder").click()
    expect(offline.locator(".options")).to_be_visible()
    for _ in range(2):
        offline.keyboard.press("PageDown")
    offline.get_by_role("button", name="Set batch_size of batch").click()
    expect(offline.locator(".checks .fails").first).to_be_visible()
    offline.get_by_role("button", name="Show a solution").click()
    expect(offline.locator(".lesson.solved")).to_contain_text("This is a solution.")
    offline.goto((tmp_path / "a b" / "index.html").as_uri() + "#view=Lessons")
    expect(offline.locator(".course b", has_text="✓")).to_have_text(["Map and filter ✓"])


def test_captions_names_and_cells_stay_text(offline, scheduler, tmp_path):
    (tmp_path / "cells.csv").write_text(f"<b>name,size\n{HOSTILE},1\nplain,2\n")
    scene = {"chain": f"table(path={str(tmp_path / 'cells.csv')!r}, header='yes')", "say": HOSTILE}
    lesson = lesson_from("mine", {"version": 1, "title": HOSTILE, "scene": [scene]}, {})
    (tmp_path / "demo.html").write_text(lesson_page(HOSTILE, lesson, Runs(scheduler, ANYWHERE)))
    offline.goto((tmp_path / "demo.html").as_uri())
    for place in (".lesson h2", ".lesson p", ".rows"):
        expect(offline.locator(place).first).to_contain_text(HOSTILE[:20])
    expect(offline.locator("img")).to_have_count(0)


@pytest.mark.parametrize("target", ["chain.json", "train.py:ds"])
def test_own_data_and_scripts_are_exported_without_their_paths(command, offline, tmp_path, target):
    folder = tmp_path / "private place"
    photos = photo_folder(folder / "photos")
    chain = parse(f"folder(path={str(photos)!r}); decode; resize; cache; batch(batch_size=2)")
    (folder / "chain.json").write_text(chain.to_json())
    (folder / "train.py").write_text(
        f"import tensorflow as tf\nPASSWORD = 'private'\nds = tf.data.Dataset.list_files({f'{folder}/photos/*/*'!r})\n"
        "ds = ds.cache()\nds = ds.batch(2)\n"
    )
    code, html, said = command(
        "export",
        f"{folder}/{target}",
        "--playable",
        "--stages",
        "batch,cache",
    )
    assert (code, "will hold pictures and values" in said) == (0, True), said
    table = gzip.decompress(base64.b64decode(re.search(r'id="table">([^<]*)', html)[1])).decode()
    assert "private" not in table
    assert tmp_path.name not in table
    (tmp_path / "own.html").write_text(html)
    offline.goto((tmp_path / "own.html").as_uri())
    before = offline.locator("details.code").inner_text()
    card(offline, "batch").locator(".name").press("Alt+ArrowUp")
    expect(offline.locator("details.code")).not_to_have_text(before)


def test_share_makes_the_file_and_can_be_cancelled(app, page, offline, tmp_path):
    page.goto(app.link(parse("range(stop=6); shuffle(buffer_size=6); batch(batch_size=2)")))
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Make a playable page").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Make a playable page").click()
    expect(page.get_by_role("button", name="Download playable.html")).to_be_visible(timeout=180_000)
    offline.goto(downloaded(page, "Download playable.html", tmp_path).as_uri())
    drag(offline, "batch", "shuffle")
    expect_order(offline, "range batch shuffle")
