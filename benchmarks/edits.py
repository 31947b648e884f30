"""First paint, the time from an edit to the updated page, and memory: `python -m benchmarks.edits`."""

import contextlib
import re
import statistics
import tempfile
import time
from collections.abc import Iterable

import psutil
from playwright.sync_api import Locator, Page

from tests.browser.driver import App, card, chromium, field, serving
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING

EDITS, ROUNDS = 15, 7
NUMBERS = straight(
    ("range", {"stop": 20}),
    ("map", {"expression": "x * x"}),
    ("filter", {"expression": "x % 2 == 0"}),
    ("shuffle", {"buffer_size": 10}),
    "batch",
    ("prefetch", {"buffer_size": 2}),
)
SOUNDS = "sound_folder; decode_wav; pad_or_trim; spectrogram; mel; cache; shuffle; random_mask; batch"
SERIES = "table(path='sample:co2.csv'); features(columns='co2'); filter(expression='x == x'); windows; shuffle; batch"
PICTURE = """() => {
    const hosts = [...document.querySelectorAll('[data-testid=stMain] [data-testid^=stBidiComponent]')];
    const roots = hosts.flatMap(host => [host, ...host.children]).map(host => host.shadowRoot);
    const view = roots.map(root => root?.querySelector('.view:not(.stale)')?.shown).find(Boolean);
    return view;
}"""
LAST_TEXT = "() => [...document.querySelectorAll('[data-testid=stText]')].at(-1).textContent"
# From the key press, by the page's clock, to the frame after the one in which the picture changed.
ARM = """(input, source) => {
    const read = eval(source), before = read();
    window.measured = new Promise(resolve => input.addEventListener('keydown', event => {
        const look = () => read() && read() !== before
            ? requestAnimationFrame(() => resolve(performance.now() - event.timeStamp))
            : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


def edit_times(page: Page, control: Locator, read: str, values: Iterable[int]) -> list[float]:
    """Each value is new, so no result comes from a cache."""
    times = []
    for value in values:
        control.fill(str(value))
        control.evaluate(ARM, f"({read})")
        control.press("Enter")
        times.append(page.evaluate("window.measured"))
        page.wait_for_timeout(500)
    return times


def time_edits(page: Page, control: Locator, read: str, first: int) -> str:
    """The first two warm up."""
    return summary(edit_times(page, control, read, range(first, first + EDITS + 2)))


def time_code_edits(page: Page) -> str:
    editor, times = page.get_by_label("The chain as code"), []
    for seed in range(900, 900 + EDITS + 2):
        editor.fill(re.sub(r"seed=\d+", f"seed={seed}", editor.input_value()))
        editor.evaluate(ARM, f"({PICTURE})")
        editor.press("Control+Enter")
        times.append(page.evaluate("window.measured"))
        page.wait_for_timeout(500)
    return summary(times)


def summary(times: list[float]) -> str:
    return f"median {statistics.median(times[2:]):.0f} ms, slowest {max(times[2:]):.0f} ms"


def total_pss(app: App) -> int:
    server = psutil.Process(app.process.pid)
    total = 0
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total


def first_paint(page: Page, url: str, selector: str) -> float:
    started = time.perf_counter()
    page.goto(url)
    page.locator(selector).first.wait_for()
    return time.perf_counter() - started


def time_start(page: Page, app: App) -> str:
    painted = first_paint(page, app.url, "li.card")
    started = time.perf_counter()
    page.locator(".flow img").first.wait_for()
    return f"first paint {painted:.1f} s, first result {time.perf_counter() - started:.1f} s later"


def time_swaps(page: Page) -> str:
    """Each moves a stage one place down, after 5 idle seconds. The chain then goes back to what it was."""
    times = []
    for kind in ("resize", "cache", "shuffle", "random_crop", "normalize"):
        page.wait_for_timeout(5_000)
        head = card(page, kind).locator(".name").first
        head.evaluate(ARM, f"({PICTURE})")
        head.press("Alt+ArrowDown")
        times.append(page.evaluate("window.measured"))
        head.press("Alt+ArrowUp")
    return ", ".join(f"{each:.0f}" for each in times) + " ms"


def measure_app(page: Page) -> None:
    cache = tempfile.TemporaryDirectory()
    with serving("tfdata_playground", "serve", XDG_CACHE_HOME=cache.name) as app:
        print(f"app, first start: {time_start(page, app)}")
        page.wait_for_timeout(2_000)
    with cache, serving("tfdata_playground", "serve", XDG_CACHE_HOME=cache.name) as app:
        print(f"app, second start: {time_start(page, app)}")
        page.get_by_text("Device: looking").wait_for(state="detached")
        print(f"app, a swap of neighbours: {time_swaps(page)}")
        page.wait_for_timeout(5_000)
        print(f"app, memory after those swaps: {total_pss(app) / 1e9:.2f} GB PSS")
        runs = [("numbers", NUMBERS, ""), ("numbers", NUMBERS, "shuffle")]
        runs += [("photos", LANDING, name) for name in ("", "shuffle", "images")]
        runs += [("sounds", parse(SOUNDS), ""), ("series", parse(SERIES), "")]
        for number, (label, pipeline, name) in enumerate(runs):
            page.goto(app.link(pipeline, name))
            page.wait_for_function(PICTURE)
            result = time_edits(page, field(page, "shuffle", "seed"), PICTURE, 100 * number + 1)
            print(f"app, {label}, {name or 'build'}: {result}; {total_pss(app) / 1e9:.2f} GB PSS")
        page.goto(app.link(NUMBERS, code=True))
        page.wait_for_function(PICTURE)
        print(f"app, numbers, build, as code: {time_code_edits(page)}")
        page.goto(app.link(LANDING, "timeline"))
        page.locator(".overlap").wait_for()
        page.wait_for_timeout(5_000)
        print(f"app, memory after all four pages: {total_pss(app) / 1e9:.2f} GB PSS")
        page.wait_for_timeout(80_000)
        print(f"app, memory after 80 s of rest: {total_pss(app) / 1e9:.2f} GB PSS")


def plain_script() -> contextlib.AbstractContextManager[App]:
    return serving("streamlit", "run", "benchmarks/apps/plain.py", port_flag="--server.port", banner=False)


def compare_photos(page: Page) -> None:
    """Five edits of each kind take turns, because a machine's speed drifts."""
    with serving("tfdata_playground", "serve") as app, plain_script() as plain:
        rounds = []
        for number in range(ROUNDS + 1):
            values = range(200 + 5 * number, 205 + 5 * number)
            page.goto(app.link(LANDING))
            page.wait_for_function(PICTURE)
            page.wait_for_timeout(5_000)
            below = edit_times(page, field(page, "shuffle", "seed"), PICTURE, values)
            above = edit_times(page, field(page, "resize", "height"), PICTURE, values)
            page.goto(f"{plain.url}/?chain=photos")
            page.get_by_text("done with seed").wait_for()
            page.wait_for_timeout(3_000)
            script = edit_times(page, page.get_by_label("seed"), LAST_TEXT, values)
            rounds.append([statistics.median(times) for times in (below, above, script)])
    for place, where in enumerate(("below", "above")):
        own = statistics.median(each[place] for each in rounds[1:])
        ratios = sorted(each[2] / each[place] for each in rounds[1:])
        spread = f"{statistics.median(ratios):.1f} times as fast ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        print(f"photos, an edit {where} the cache: {own:.0f} ms, {spread}")


def measure_plain(page: Page) -> None:
    with plain_script() as app:
        print(f"plain, cold: first paint {first_paint(page, f'{app.url}/?chain=numbers', 'input'):.1f} s")
        for label in ("numbers", "photos"):
            page.goto(f"{app.url}/?chain={label}")
            page.get_by_text("done with seed").wait_for()
            print(f"plain, {label}: {time_edits(page, page.get_by_label('seed'), LAST_TEXT, 1)}")
        print(f"plain, memory: {total_pss(app) / 1e9:.2f} GB PSS")


if __name__ == "__main__":
    with chromium() as browser:
        for measure in (compare_photos, measure_app, measure_plain):
            with browser.new_page(viewport={"width": 1366, "height": 768}) as tab:
                tab.set_default_timeout(90_000)
                measure(tab)
