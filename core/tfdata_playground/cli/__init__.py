"""The `tfdata-playground` command."""

import errno
import io
import os
import signal
import sys
import threading

import typer

from tfdata_playground.cli import common, devices, exporting, pipelines, records, serve, timing
from tfdata_playground.cli.flags import with_flags
from tfdata_playground.errors import PlaygroundError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    serve.serve,
    pipelines.run,
    pipelines.check,
    pipelines.orders,
    pipelines.replicas,
    timing.profile,
    timing.tune,
    records.records,
    exporting.export,
    exporting.site,
    devices.devices,
):
    app.command()(with_flags(command))
app.command("import")(pipelines.import_code)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """See what a tf.data pipeline really does. With no command, open the app."""
    if context.invoked_subcommand is None:
        serve.serve(common.Device(), common.Caps())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have every character
    arguments = sys.argv[1:]
    own = arguments.index("--") if "--" in arguments else len(arguments)
    if threading.current_thread() is threading.main_thread():
        for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(ending) is not signal.SIG_IGN:  # as under nohup
                signal.signal(ending, lambda number, _: sys.exit(128 + number))  # so that it tidies up
    try:
        try:
            app(arguments[:own], obj=tuple(arguments[own + 1 :]))  # what follows -- is the script's
        finally:
            sys.stdout.flush()
    except PlaygroundError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(f"The result could not be written: {error.strerror}.", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        sys.exit(2)
