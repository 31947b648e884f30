"""The `tfdata-playground` command."""

import io
import sys

import typer

from tfdata_playground.cli import pipelines, records, serve, timing
from tfdata_playground.errors import PlaygroundError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    serve.serve,
    pipelines.run,
    pipelines.check,
    pipelines.orders,
    timing.profile,
    timing.tune,
    records.records,
    pipelines.export,
    timing.devices,
):
    app.command()(command)
app.command("import")(pipelines.import_code)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """See what a tf.data pipeline really does. With no command, open the app."""
    if context.invoked_subcommand is None:
        serve.serve()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have every character
    arguments = sys.argv[1:]
    own = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        app(arguments[:own], obj=tuple(arguments[own + 1 :]))  # what follows -- is the script's
    except PlaygroundError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
