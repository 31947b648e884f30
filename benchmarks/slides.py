"""From a key press to a slide that was computed ahead: `python -m benchmarks.slides`."""

import statistics

from tests.browser.driver import chromium, serving
from tfdata_playground.lessons.course import TOUR, course

# From the key press, by the page's clock, to the frame after the one in which the step is whole.
ARM = """([count, claims, asking]) => {
    const within = (part, selector) => [...document.querySelectorAll(`${part} [data-testid^=stBidiComponent]`)]
        .flatMap(host => [host, ...host.children])
        .flatMap(host => [...host.shadowRoot?.querySelectorAll(selector) ?? []]);
    const figures = () => document.querySelectorAll('.st-key-page .js-plotly-plot').length
        + within('.st-key-page', '.view:not(.stale)').length;
    const whole = () => within('.st-key-panel', 'h2 small')[0]?.textContent === count
        && within('.st-key-panel', '.holds').length === claims
        && (asking || figures() > 0);
    window.measured = new Promise(resolve => window.addEventListener('keydown', event => {
        const look = () => whole()
            ? requestAnimationFrame(() => resolve(performance.now() - event.timeStamp))
            : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


def main() -> None:
    steps = course().lessons[TOUR].steps
    with serving("tfdata_playground", "serve") as app, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{app.url}/lessons?token={app.token}")
        page.get_by_role("button", name="Compute it ahead").click()
        page.get_by_text("Every step is ready.").wait_for(timeout=600_000)
        page.get_by_role("button", name="Start the 30-minute tour").click()
        page.locator(".flow").wait_for()
        times = {}
        for number, step in enumerate(steps[1:], 2):
            page.wait_for_timeout(2500)
            claims = 0 if step.asking else len(step.scene.claims)
            page.evaluate(ARM, [f"{number} of {len(steps)}", claims, step.asking])
            page.keyboard.press("PageDown")
            times[number] = page.evaluate("window.measured")
        print(" ".join(f"{number}: {milliseconds:.0f}" for number, milliseconds in times.items()))
        print(f"median {statistics.median(times.values()):.0f} ms, slowest {max(times.values()):.0f} ms")


if __name__ == "__main__":
    main()
