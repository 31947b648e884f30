"""A slow line between the browser and the app, and workers that are held up."""

import contextlib
import random
import threading

import psutil

# Messages keep their order, as on a real connection. `window.line` has the least and most delay of each direction.
SLOW_LINE = """seed => {
    window.line = JSON.parse(sessionStorage.line ?? '{"up": [0, 0], "down": [0, 0]}');
    const draw = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const queue = (direction) => {
        let last = Promise.resolve();
        return (deliver) => {
            const [least, most] = window.line[direction];
            const due = performance.now() + least + (most - least) * draw() ** 4;
            const wait = () => due > performance.now() && new Promise(go => setTimeout(go, due - performance.now()));
            last = last.then(wait).then(deliver);
        };
    };
    window.WebSocket = class extends WebSocket {
        up = queue("up");
        down = queue("down");
        send(data) {
            const copy = data.slice();
            this.up(() => super.send(copy));
        }
        addEventListener(type, listener) {
            super.addEventListener(type, type === "message" ? (event) => this.down(() => listener(event)) : listener);
        }
    };
}"""


def slow_line(page, seed=1):
    """Call it before the page is loaded. `delay` then sets how slow it is."""
    page.add_init_script(f"({SLOW_LINE})({seed})")


def delay(page, up=(0, 0), down=(0, 0)):
    """In milliseconds. It outlasts a reload."""
    page.evaluate(
        "line => sessionStorage.line = JSON.stringify(window.line = line)", {"up": up, "down": down}
    )


@contextlib.contextmanager
def results_held(app):
    workers = psutil.Process(app.process.pid).children(recursive=True)
    try:
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.suspend()
        yield
    finally:
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.resume()


@contextlib.contextmanager
def results_delayed(app, seed):
    """The workers stand still now and then, for up to a second and a half."""
    draws, over = random.Random(seed), threading.Event()

    def interrupt():
        while not over.wait(draws.uniform(1, 6)):
            with results_held(app):
                over.wait(draws.uniform(0, 1.5))

    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
