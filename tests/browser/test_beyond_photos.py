import pytest
from playwright.sync_api import expect

from browser.driver import linked
from tfdata_playground.pipeline.presets import PRESETS


@pytest.mark.slow
def test_a_sound_can_be_played_and_drawn_in_another_form(app, page):
    page.goto(app.link(PRESETS["Sounds: spectrograms, masked"]))
    row = page.locator('.flow .row[data-stage="s3"]')
    seconds = row.locator("audio").evaluate(
        """audio => new Promise((done) => {
            audio.onloadedmetadata = () => done(audio.duration);
            audio.preload = "auto";
            audio.load();
        })"""
    )
    assert seconds == 6000 / 8000
    expect(row.get_by_role("button", name="Play it, at 8,000 Hz")).to_be_visible()
    row.get_by_role("button", name="sound", exact=True).click()
    expect(row).to_contain_text("6,000 in all")


@pytest.mark.slow
def test_the_best_boundaries_and_a_data_sets_size(app, page):
    page.goto(app.link(PRESETS["Text: sentences, train and val"], tab="Whole epoch"))
    page.get_by_role("button", name="Best boundaries").click()
    expect(page.get_by_role("slider", name="Boundary 3")).to_be_visible()
    assert linked(page).pipeline.chain()[-1].kind == "bucket_by_sequence_length"
    page.get_by_label("Examples in your data set").first.fill("1000000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Predicted: with 1,000,000 examples")).to_be_visible()
