"""A demo that is made in the app, the tours, and what the browser remembers."""

import contextlib
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from browser.driver import card, downloaded, enter, field, go, settle
from tfdata_playground.lessons.course import SHORT_TOUR, TOUR, course
from tfdata_playground.pipeline.notation import parse

pytestmark = pytest.mark.slow

SMALL = parse("range(stop=12); shuffle(buffer_size=3); batch(batch_size=4)")
HOSTILE = "<img src=x onerror=alert(1)> **bold** $x$ </script>"
MAIN_FIGURE = {
    "Build": ".flow",
    "Orders": ".orders",
    "Shuffle": ".film, .order",
    "Images": ".grid, .batches",
    "Timeline": ".overlap",
    "Doctor": ".finding, .js-plotly-plot",
    "Lessons": ".guide ol",
}


def add_slide(page, caption, number, question=""):
    page.get_by_role("button", name="Share").click()
    page.get_by_label("Caption").fill(caption)
    if question:
        page.get_by_text("With a question first").click()
        page.get_by_label("Question").fill(question)
        page.get_by_label("Answers, one on each line").fill("Yes\nNo")
    page.get_by_role("button", name="Add as slide").click()
    expect(page.locator(".st-key-notice")).to_contain_text(f"slide {number} of your demo")
    stored(page, "demo", caption)
    page.keyboard.press("Escape")


def stored(page, name, text):
    page.wait_for_function(
        "([name, text]) => localStorage[`tfdata-playground ${name}`]?.includes(text)", arg=[name, text]
    )


def test_a_demo_of_five_slides_is_made_reloaded_exported_and_played_offline(app, page, browser, tmp_path):
    page.goto(app.link(SMALL))
    add_slide(page, HOSTILE, 1)
    go(page, "Shuffle")
    add_slide(page, "The order", 2, question="Is it mixed?")
    page.get_by_role("tab", name="Watch").click()
    add_slide(page, "The film", 3)
    go(page, "Doctor")
    add_slide(page, "The findings", 4)
    page.goto(app.link(parse("range(stop=3)"), "lessons", tab="My demo"))
    page.get_by_role("button", name="Add from a lesson").click()
    page.get_by_role("button", name="Add to my demo").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Move slide 4 earlier").click()
    said = [HOSTILE, "Is it mixed?", "The findings", "The film", "range extracts"]
    expect(page.locator(".deck .said")).to_contain_text(said)
    page.wait_for_function("/The findings.*The film/s.test(localStorage['tfdata-playground demo'])")

    page.reload()
    expect(page.locator(".deck .said")).to_contain_text(said)
    expect(page.locator("p.headline")).to_have_text("5 slides, about 7 minutes.")
    with browser.new_context() as context:
        (other := context.new_page()).goto(page.url)
        expect(other.locator("p.headline")).to_contain_text("no slides yet")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("button", name="Download demo.html")).to_be_visible(timeout=180_000)
    exported = downloaded(page, "Download demo.html", tmp_path)
    expect(page.locator("li.card")).to_have_count(1)

    with browser.new_context(offline=True) as context:
        (offline := context.new_page()).goto(exported.as_uri())
        panel = offline.locator(".lesson:visible")
        expect(panel).to_contain_text(HOSTILE)
        expect(offline.locator(".flow:visible .row:not(.head)")).to_have_count(3)
        for text, figure in [
            ("Is it mixed?", ".options"),
            ("The order", ".order"),
            ("The findings", ".headline"),
            ("The film", ".piece"),
            ("How much of its time", ".options"),
            ("200 examples a second", ".overlap"),
        ]:
            offline.keyboard.press("ArrowRight")
            expect(panel).to_contain_text(text)
            expect(offline.locator(f"{figure}:visible").first).to_be_visible()
        offline.keyboard.press("ArrowLeft")
        expect(panel).to_contain_text("6 of 7")


def test_a_demo_file_opens_and_a_damaged_one_leaves_the_demo_as_it_was(app, page, tmp_path):
    good = b'version = 1\ntitle = "Mine"\n[[scene]]\nchain = "range(stop=3)"\nsay = "Three"\n'
    page.goto(app.link(SMALL, "lessons", tab="My demo"))
    page.get_by_role("button", name="Save or open").click()
    for content, where, text in [
        (good, ".deck", "Three"),
        (good + b'[[scene]]\nchain = "rnage"', ".st-key-notice", "mine.toml, scene 2: "),
        (good + b"#" * 1_500_000, ".st-key-notice", "larger than the limit"),
    ]:
        file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": content}
        page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)
        expect(page.locator(where)).to_contain_text(text)
        expect(page.locator(".deck .said")).to_have_text(["Three"])
    assert 'say = "Three"' in downloaded(page, "Download as a lesson file", tmp_path).read_text()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit slide 1").click()
    page.get_by_role("textbox", name="Caption").fill("Drei")
    page.get_by_role("button", name="Save slide 1").click()
    expect(page.locator(".deck .said")).to_have_text(["Drei"])
    page.get_by_role("button", name="Delete slide 1").click()
    expect(page.locator("p.headline")).to_contain_text("no slides yet")
    page.get_by_role("button", name="Undo the last change").click()
    page.get_by_role("button", name="Present", exact=True).click()
    expect(page.locator(".lesson")).to_contain_text("Drei")


def test_progress_and_the_own_chain_survive_a_reload_and_a_shown_solution_earns_no_tick(app, page):
    panel = page.locator(".lesson")
    page.goto(app.link(SMALL, "lessons"))
    page.get_by_role("button", name="Map and filter").click()
    panel.get_by_role("button", name="1 3 5").click()
    stored(page, "progress", "map-and-filter:1")
    page.reload()
    expect(panel).to_contain_text("You chose “1 3 5”.")
    page.keyboard.press("PageDown")
    page.get_by_role("button", name="Show a solution").click()
    expect(panel).to_contain_text("This is a solution.")
    page.get_by_role("button", name="Leave the lesson").click()
    expect(card(page, "shuffle")).to_contain_text("buffer 3")

    go(page, "Lessons")
    page.get_by_role("button", name="Batch and remainder").click()
    for step in (1, 2):
        expect(panel).to_contain_text(f"{step} of 3")
        page.keyboard.press("PageDown")
    expect(panel).to_contain_text("Repair it.")
    card(page, "batch").locator(".name").click()
    card(page, "batch").get_by_label("drop_remainder").check()
    stored(page, "progress", '"repaired":["batch"]')
    page.goto(f"{app.url}/lessons")
    expect(page.locator(".course b", has_text="✓")).to_have_text(["Batch and remainder ✓"])
    page.get_by_role("button", name="Continue").click()
    expect(panel).to_contain_text("3 of 3")


def test_every_scene_of_the_tours_fits_a_projector(app, page):
    tour = course().lessons[TOUR]
    assert all(scene in tour.scenes for scene in course().lessons[SHORT_TOUR].scenes)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(app.link(SMALL, "lessons", presenter=True))
    page.get_by_role("button", name="Start the 30-minute tour").click()
    panel = page.locator(".lesson")
    for number, step in enumerate(tour.steps, 1):
        expect(panel).to_contain_text(f"{number} of {len(tour.steps)}")
        if not step.asking:
            expect(panel.locator(".holds")).to_have_count(len(step.scene.claims), timeout=180_000)
            figures = page.locator(MAIN_FIGURE[step.scene.page])
            both = step.scene.workspace.pinned and step.scene.page != "Doctor"
            for figure in (figures.first, figures.nth(1)) if both else (figures.first,):
                expect(figure, f"step {number}").to_be_in_viewport(ratio=0.999)
        for part in (panel, page.locator("li.card").last):
            expect(part, f"step {number}").to_be_in_viewport(ratio=0.999)
        page.keyboard.press("PageDown")
    expect(page.locator(".course")).to_be_visible()


@contextlib.contextmanager
def busy_cores():
    spinning = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(psutil.cpu_count())
    ]
    try:
        yield
    finally:
        for process in spinning:
            process.kill()
            process.wait()


def test_fifty_quick_keys_on_busy_cores_all_count(app, page):
    page.goto(f"{app.url}/lessons")
    page.get_by_role("button", name="Start the 30-minute tour").click()
    expect(page.locator(".lesson")).to_contain_text("1 of 30")
    keys = ["ArrowRight"] * 24 + ["ArrowLeft"] * 19 + ["PageDown"] * 5 + ["PageUp", "PageDown"]
    with busy_cores():
        for number, key in enumerate(keys):
            page.keyboard.press(key)
            page.wait_for_timeout(number % 4 * 40)
        settle(page)
    expect(page.locator(".lesson h2 small")).to_have_text("11 of 30")
    expect(page.locator(".lesson")).to_contain_text("The buffer slides")


def test_the_browsers_back_button_goes_through_edits_and_pages(app, page):
    def holds(size):
        expect(page.locator("p.headline")).to_contain_text(f"batches of {size}")

    page.goto(app.link(SMALL))
    holds(4)
    enter(page, "batch", "batch_size", 3)
    holds(3)
    go(page, "Shuffle")
    expect(page.locator("p.headline")).to_contain_text("stored order")
    page.go_back()
    holds(3)
    page.go_back()
    holds(4)
    page.go_forward()
    holds(3)


def test_no_message_refers_to_one_that_the_browser_may_have_dropped(app, page):
    kinds = set()

    def note(frame):
        kinds.add(ForwardMsg.FromString(frame).WhichOneof("type"))

    page.on("websocket", lambda socket: socket.on("framereceived", note))
    page.goto(app.link(SMALL))
    for size in (3, 4, 3):
        enter(page, "batch", "batch_size", size)
        expect(page.locator("p.headline")).to_contain_text(f"batches of {size}")
    assert "delta" in kinds
    assert "ref_hash" not in kinds


def test_two_tabs_keep_each_others_ticks_and_slides(app, page):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(app.link(SMALL, "lessons"))
        expect(tab.locator(".course")).to_be_visible()
    page.get_by_role("button", name="Batch and remainder").click()
    for step in (1, 2):
        expect(page.locator(".lesson")).to_contain_text(f"{step} of 3")
        page.keyboard.press("PageDown")
    expect(page.locator(".lesson")).to_contain_text("Repair it.")
    field(page, "batch", "drop_remainder").check()
    stored(page, "progress", '"repaired":["batch"]')
    add_slide(other, "From the second", 1)
    other.get_by_role("button", name="Map and filter").click()
    other.locator(".lesson").get_by_role("button", name="1 3 5").click()
    stored(other, "progress", "map-and-filter:1")
    add_slide(page, "From the first", 2)
    other.goto(app.link(SMALL, "lessons"))
    expect(other.locator(".course b", has_text="✓")).to_have_text(["Batch and remainder ✓"])
    other.get_by_role("tab", name="My demo").click()
    expect(other.locator(".deck .said")).to_have_text(["From the second", "From the first"])


def test_a_link_from_a_slide_opens_as_that_slide_only_where_the_slide_is(app, page, browser):
    def present(tab, chain, caption):
        tab.goto(app.link(chain, "lessons", tab="My demo"))
        add_slide(tab, caption, 1)
        tab.get_by_role("button", name="Present", exact=True).click()
        expect(tab.locator(".lesson")).to_contain_text(caption)

    present(page, SMALL, "The sender's")
    page.reload()
    expect(page.locator(".lesson")).to_contain_text("The sender's")
    with browser.new_context() as context:
        present(receiver := context.new_page(), parse("range(stop=3)"), "The receiver's")
        receiver.goto(page.url)
        expect(receiver.locator("li.card")).to_have_count(3)
        receiver.wait_for_function("window.gestures.memory.asked")
        settle(receiver)
        expect(receiver.locator(".lesson")).to_have_count(0)


def test_a_title_that_is_typed_just_before_the_download_is_in_the_file(app, page, tmp_path):
    page.goto(app.link(SMALL, "lessons", tab="My demo"))
    add_slide(page, "One", 1)
    page.get_by_role("button", name="Save or open").click()
    page.get_by_label("Title").fill("Week 3")
    assert 'title = "Week 3"' in downloaded(page, "Download as a lesson file", tmp_path).read_text()


def test_each_tab_gets_its_own_chain_back_from_a_lesson_after_a_reload(app, page):
    tabs = {page: 5, page.context.new_page(): 7}
    for tab, size in tabs.items():
        tab.goto(app.link(parse(f"range; shuffle(buffer_size={size})"), "lessons"))
        tab.get_by_role("button", name="Map and filter").press("Enter")
        expect(tab.locator(".lesson")).to_be_visible()
        settle(tab)
    for tab, size in tabs.items():
        tab.reload()
        tab.get_by_role("button", name="Leave the lesson").click()
        expect(card(tab, "shuffle")).to_contain_text(f"buffer {size}")
