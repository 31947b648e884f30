from playwright.sync_api import expect

from browser.driver import enter, go
from tfdata_playground.pipeline.notation import parse


def test_a_seed_mends_what_a_second_worker_breaks(app, page):
    chain = parse("range(stop=200); shuffle(buffer_size=200, seed=None); batch(batch_size=20)")
    page.goto(app.link(chain, "replicas"))
    headline = page.locator("p.headline[role]")
    expect(headline).to_contain_text("5 for each of 4 GPUs. No example")
    page.get_by_role("slider", name="Workers").press("ArrowRight")
    expect(headline).to_contain_text("come twice")
    expect(page.locator(".replicas tr.worker")).to_have_count(2)
    enter(page, "shuffle", "seed", 1)
    expect(headline).to_contain_text("No example of the 200")
    page.get_by_role("tab", name="Stop and resume").click()
    expect(headline).to_contain_text("80 examples come twice and 80 never")
    go(page, "Doctor")
    expect(page.get_by_role("button", name="On 2 workers")).to_be_visible()
