"""The manual's pictures, from the running app: `python -m tests.browser.pictures`."""

import io

from PIL import Image

from tests.browser.driver import ROOT, chromium, serving
from tfdata_playground.changes import Move, Place
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.presets import LANDING

IDS = {node.kind: node.id for node in LANDING.nodes}
FROZEN = applied(LANDING, (Move(IDS["cache"], Place(IDS["random_crop"])),))
SCENES = {
    "build": (LANDING, "", {}, "The chain turns"),
    "code": (LANDING, "", {"code": True}, "The chain turns"),
    "shuffle": (LANDING, "shuffle", {}, "A batch holds"),
    "images": (LANDING, "images", {}, "Every epoch shown"),
    "orders": (LANDING, "orders", {}, "in its buffers"),
    "timeline": (LANDING, "timeline", {"step": "auto"}, "Only epoch 1 is slow"),
    "doctor": (FROZEN, "doctor", {}, "Repair the order"),
    "tfrecord": (LANDING, "tfrecord", {}, "Every checksum is right"),
}


def save(page, name):
    page.wait_for_timeout(2_000)
    Image.open(io.BytesIO(page.screenshot())).save(ROOT / f"docs/pictures/{name}.webp", quality=80)


if __name__ == "__main__":
    with chromium() as browser, serving("tfdata_playground", "serve") as app:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for name, (chain, path, view, text) in SCENES.items():
            page.goto(app.link(chain, path, **view))
            page.get_by_text(text).first.wait_for()
            save(page, name)
        page.goto(app.link(LANDING, "lessons"))
        page.get_by_text("Shuffle and batch", exact=True).click()
        save(page, "lesson")
