"""From a slider's release to the painted pictures: `python -m benchmarks.images`."""

import statistics
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.edits import PICTURE
from tests.browser.driver import chromium, serving
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.presets import LANDING

MOVES = 9
PHOTOS, PHOTO_SIZE = 60, (4000, 3000)
SAMPLES = Path(__file__).resolve().parents[1] / "core/tfdata_playground/samples/photos"
# By the page's clock, to the frame after the one in which the new pictures were decoded.
ARM = """source => {
    const read = eval(source), before = read();
    window.measured = new Promise(resolve => document.addEventListener('pointerup', event => {
        const look = () => read() && read() !== before
            ? requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - event.timeStamp)))
            : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


def large_photos(folder: Path) -> Pipeline:
    """The sample photos at 12 megapixels, with grain, so that their files are as large as a phone's."""
    originals = sorted(SAMPLES.glob("*/*.jpg"))
    grain = Image.effect_noise(PHOTO_SIZE, 40).convert("RGB")
    for number in range(PHOTOS):
        path = folder / f"class {number % 3}" / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        with Image.open(originals[number % len(originals)]) as photo:
            Image.blend(photo.convert("RGB").resize(PHOTO_SIZE), grain, 0.1).save(path, quality=90)
    return straight(
        ("folder", {"path": str(folder)}),
        "decode",
        ("resize", {"height": 256, "width": 256}),
        "cache",
        ("shuffle", {"buffer_size": PHOTOS}),
        ("random_crop", {"height": 224, "width": 224}),
        "normalize",
        ("batch", {"batch_size": 16}),
        "prefetch",
    )


def time_moves(page: Page, offset: int) -> str:
    """Each move ends at a new value, so no result comes from a cache."""
    slider = page.get_by_role("slider").first
    times = []
    for move in range(MOVES):
        page.wait_for_timeout(700)
        track = slider.bounding_box()
        assert track is not None
        level = track["y"] + track["height"] / 2
        page.mouse.move(track["x"] + track["width"] / 2, level)
        page.mouse.down()
        page.mouse.move(track["x"] + track["width"] - 12 - offset - 9 * move, level)
        page.evaluate(ARM, f"({PICTURE})")
        page.mouse.up()
        times.append(page.evaluate("window.measured"))
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        chains = {"landing photos": LANDING, "12-megapixel photos": large_photos(Path(folder))}
        with serving("tfdata_playground", "serve", "--data", folder) as app:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(120_000)
            page.goto(f"{app.url}/?token={app.token}")
            page.wait_for_function(PICTURE)
            for name, chain in chains.items():
                for offset, tab in enumerate(("By stage", "Batch", "Variations")):
                    started = time.monotonic()
                    page.goto(app.link(chain, "images", tab=tab) + f"&token={app.token}")
                    page.wait_for_function(PICTURE)
                    first = time.monotonic() - started
                    print(
                        f"{name}, {tab}: first view {first:.1f} s; slider {time_moves(page, 2 * offset)}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
