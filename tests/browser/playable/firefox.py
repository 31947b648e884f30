"""The Firefox on the PATH, through WebDriver BiDi. Playwright needs a build of its own."""

import contextlib
import itertools
import json
import shutil
import subprocess

from websockets.sync.client import connect

PATH = shutil.which("firefox") or shutil.which("firefox-esr")
OFFLINE = 'user_pref("network.dns.disabled", true);'


@contextlib.contextmanager
def tab(profile):
    """A function that sends a command about the open tab, and gives its result."""
    (profile / "user.js").write_text(OFFLINE)
    command = [PATH, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "BiDi listening" in line).split()[-1]
            with connect(f"{address}/session", proxy=None) as socket:
                numbers = itertools.count()

                def send(method, **params):
                    socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                    reply = json.loads(socket.recv(120))
                    assert reply["type"] == "success", reply
                    return reply["result"]

                send("session.new", capabilities={})
                context = send("browsingContext.create", type="tab")["context"]
                yield lambda method, **params: send(
                    method, context=context, target={"context": context}, **params
                )
        finally:
            process.terminate()
