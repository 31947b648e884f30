import io
import zipfile

import pytest
from playwright.sync_api import expect

from browser.driver import card, go
from browser.test_own_data import upload
from tfdata_playground.access import SAMPLES
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow


def test_an_upload_is_repaired_opened_as_a_chain_and_written_to_shards(app, page):
    headline = page.locator("p.headline").first
    page.goto(app.link(straight("range"), "tfrecord"))
    expect(page.locator(".shot .box")).to_have_text(["flower"])
    upload(page, SAMPLES / "damaged.tfrecord")
    expect(headline).to_contain_text("342 intact Examples")

    page.get_by_role("tab", name="Damage").click()
    expect(page.locator("table.facts td").nth(2)).to_have_text("20,356")
    page.get_by_role("button", name="Copy the intact records").click()
    page.get_by_role("button", name="Look inside it").click()
    expect(headline).to_contain_text("Every checksum is right")
    page.get_by_role("button", name="Open as a chain in Build").click()
    expect(card(page, "parse_example")).to_contain_text("8 features")
    expect(page.locator("table.rows").last).to_contain_text("Adelie")

    go(page, "TFRecord")
    page.get_by_role("tab", name="Write").click()
    expect(headline).to_contain_text("342 examples take")
    page.get_by_role("button", name="Write the shards").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    names = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()
    assert names == [f"shards/train-0000{number}-of-00004" for number in range(4)]

    page.get_by_role("tab", name="Build an Example").click()
    page.get_by_label("Values").first.fill("<b>Baddi")
    page.keyboard.press("Enter")
    expect(headline).to_have_text("The Example is 86 bytes, and 102 as a record in a file.")
    page.locator(".part[data-role=value] i[tabindex]").nth(1).focus()
    expect(page.locator(".part .meaning:visible")).to_contain_text("'<b>Baddi'")
