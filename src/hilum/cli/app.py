"""The `hilum` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from hilum import __version__
from hilum.cli import adapt, assemble, cache, compare, core, embed, explain, export, report, serve
from hilum.cli.options import Handler
from hilum.console import say
from hilum.errors import HilumError

MISTAKE = 2
ALLOCATIONS_PER_COLLECTION = 50_000

COMMANDS: list[Handler] = [
    core.demo,
    assemble.assemble,
    core.audit,
    core.train,
    core.predict,
    core.evaluate,
    explain.explain,
    compare.compare,
    report.report,
    compare.methods,
    adapt.adapt,
    embed.embed,
    cache.cache,
    serve.serve,
    export.export,
]

# A traceback's local variables would show patients' data.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in COMMANDS:
    app.command()(command)


@app.callback(invoke_without_command=True)
def _hilum(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Honest diagnosis and severity models from chest images, notes and records."""
    if version:
        typer.echo(f"hilum {__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="hilum")
    except HilumError as error:
        say(f"Error: {error}")
        sys.exit(MISTAKE)


def process() -> None:
    """`main`, in a process of its own.

    Garbage collection during imports and at exit would take a fifth of a short run.
    """
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a file or a pipe its ANSI code page, which lacks most characters.
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    main()
