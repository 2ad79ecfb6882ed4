"""The `facepad` command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

import facepad
from facepad.cli.console import prepare_terminal, say
from facepad.cli.stopping import signals_as_exits
from facepad.errors import FacepadError
from facepad.scratch import own_scratch

# Command -> module and function, in the order of the help page.
COMMANDS = {
    "check": "check.check",
    "explain": "explain.explain",
    "record": "record.record",
    "adapt": "adapt.adapt",
    "train": "train.train",
    "calibrate": "calibrate.calibrate",
    "evaluate": "evaluate.evaluate",
    "metrics": "metrics.metrics",
    "experiment": "experiment.experiment",
    "serve": "serve.serve",
    "export": "export.export",
    "recipes": "train.recipes",
    "info": "info.info",
    "cache": "cache.cache",
    "demo": "demo.demo",
}
DATA_COMMANDS = {
    "import": "data.import_dataset",
    "inspect": "data.inspect",
    "merge": "data.merge",
    "simulate": "simulate.simulate",
}


def build_app(command: str | None = None) -> typer.Typer:
    """The application. Given a command's name, it has that one alone, which spares the start-up of the others."""
    app = _group({command: COMMANDS[command]} if command in COMMANDS else {} if command == "data" else COMMANDS)
    app.callback()(_facepad)
    if command not in COMMANDS:
        app.add_typer(_group(DATA_COMMANDS), name="data", help="Write, check, merge or generate a manifest.")
    return app


def _quick_check_app() -> typer.Typer:
    """Scripts run `check` once for each picture, so its start counts. This changes the whole process."""
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # What imports make lasts as long as the process, so the collector need not search it, now or later.
    gc.disable()
    try:
        return build_app("check")
    finally:
        gc.freeze()
        gc.enable()


def _group(commands: dict[str, str]) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name, place in commands.items():
        module, function = place.split(".")
        group.command(name)(getattr(import_module(f"{__name__}.{module}"), function))
    return group


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"facepad {facepad.__version__}")
        raise typer.Exit


def _facepad(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Is this a live person, or a print, a screen or a mask?"""


def main(arguments: list[str] | None = None) -> None:
    command = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    prepare_terminal()
    # Collecting the libraries' objects on the way out took a fifth of the time of checking one picture.
    # Triton, which training loads, would list its uncollected objects as leaks.
    atexit.register(lambda: None if "triton" in sys.modules else gc.freeze())
    try:
        with signals_as_exits(), own_scratch():
            # A caller that gives its own arguments has a process of its own to look after.
            app = _quick_check_app() if command == "check" and arguments is None else build_app(command)
            # Typer expands wildcards on Windows, but only when it reads the command line itself.
            app(arguments, prog_name="facepad")
    except KeyboardInterrupt:
        sys.exit(130)
    except FacepadError as error:
        # Without the name of the Python argument, which the command line does not have.
        say(f"Error: {Exception.__str__(error)}", "red")
        sys.exit(2)
    except OSError as error:
        say(f"Error: {os.fsdecode(error.filename)}: {error.strerror}" if error.filename else f"Error: {error}", "red")
        sys.exit(2)
