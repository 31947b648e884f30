"""The first chain as a playable page, and the site: `python -m benchmarks.playable [SITE FOLDER]`.

A site that is given is measured as it is. Its first page then also gives the README's animation.
"""

import io
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page

from tests.browser.driver import ROOT, card, chromium
from tfdata_playground.pipeline.presets import LANDING

WINDOW = {"width": 1366, "height": 768}
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
WATCH = f"""
addEventListener("pointerup", () => {{ window.dropped = performance.now(); window.answered = {PAINTED}; }}, true);
window.painted = new Promise((done) => new MutationObserver(() => window.player && done({PAINTED}))
    .observe(document, {{ childList: true, subtree: true }}));
"""


def drag(page: Page, kind: str, onto: str, frames: list[Image.Image] | None = None) -> None:
    start, end = (card(page, each).locator(".handle").bounding_box() for each in (kind, onto))
    assert start is not None
    assert end is not None
    page.mouse.move(start["x"] + 8, start["y"] + 8)
    page.mouse.down()
    for step in range(1, 5):
        page.mouse.move(start["x"] + 8, start["y"] + 8 + (end["y"] - start["y"]) * step / 4)
        if frames is not None:
            frames.append(shot(page, 160))
    page.mouse.up()


def shot(page: Page, milliseconds: int) -> Image.Image:
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB").crop((0, 0, 1366, 640))
    image = image.resize((1024, 480), Image.Resampling.LANCZOS)
    image.info["duration"] = milliseconds
    return image


def measure(browser: Browser, path: Path) -> None:
    paints, drops = [], []
    for _ in range(5):
        with browser.new_context(viewport=WINDOW, offline=True) as context:  # type: ignore[arg-type]
            page = context.new_page()
            page.add_init_script(WATCH)
            page.goto(path.as_uri())
            paints.append(page.evaluate("painted"))
            for kind, onto in (("cache", "random_crop"), ("shuffle", "batch"), ("cache", "resize")):
                drag(page, kind, onto)
                drops.append(page.evaluate("answered.then((at) => at - dropped)"))
    print(f"First paint: median {statistics.median(paints):.0f} ms, at most {max(paints):.0f}")
    print(f"A drop: median {statistics.median(drops):.0f} ms, at most {max(drops):.0f}")


def animate(browser: Browser, path: Path) -> None:
    page = browser.new_page(viewport=WINDOW)  # type: ignore[arg-type]
    page.goto(f"{path.as_uri()}#epoch=2")
    card(page, "cache").wait_for()
    frames = [shot(page, 1800)]
    drag(page, "cache", "random_crop", frames)
    frames.append(shot(page, 3000))
    for name in ("Break the shuffle", "Starve the GPU"):
        page.get_by_role("button", name=name).click()
        frames.append(shot(page, 2500))
    durations = [frame.info["duration"] for frame in frames]
    frames[0].save(
        ROOT / "docs/pictures/playable.gif",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as temp, chromium() as browser:
        if sys.argv[1:]:
            site = Path(sys.argv[1]).resolve()
            sizes = {path.name: path.stat().st_size / 1e6 for path in site.glob("*.html")}
            lessons = [size for name, size in sizes.items() if name != "index.html"]
            print(
                f"Site: {sum(sizes.values()):.1f} MB; a lesson: "
                f"median {statistics.median(lessons):.2f}, at most {max(lessons):.2f}"
            )
            animate(browser, site / "index.html")
            return
        chain, page = Path(temp) / "first.json", Path(temp) / "first.html"
        chain.write_text(LANDING.to_json())
        started = time.perf_counter()
        command = [sys.executable, "-m", "tfdata_playground", "export", str(chain), "--playable"]
        page.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"Made in {time.perf_counter() - started:.0f} s, {page.stat().st_size / 1e6:.1f} MB")
        measure(browser, page)


if __name__ == "__main__":
    main()
