"""The `reasoner` command. Modules here import the numeric libraries only when a command runs."""

import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from refmodel.cli.output import say
from refmodel.errors import DataNote, InputError

_COMMANDS = "analyze apply diagnose evaluate export fetch graph learn plan reference report review rul simulate trend"


class _Reasoner(click.Group):
    def invoke(self, context: click.Context) -> Any:
        from rich.console import Console

        from refmodel.progress import shown_on

        said: set[str] = set()

        def show(message: object, category: type[Warning], *_: object, **__: object) -> None:
            if str(message) not in said:
                said.add(str(message))
                say(f"{'Note' if issubclass(category, DataNote) else category.__name__}: {message}")

        try:
            with warnings.catch_warnings(), shown_on(Console(stderr=True)):
                warnings.simplefilter("always", DataNote)
                warnings.showwarning = show
                return super().invoke(context)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            say(*f"Error: {error}".split("\n"))
        except MemoryError:
            say("Error: out of memory. Save the table as a folder of Parquet files, which is read part by part.")
        except KeyboardInterrupt:
            say("Interrupted. Earlier output is untouched.")
            context.exit(130)
        context.exit(2)


@click.group(cls=_Reasoner, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="refmodel")
def main() -> None:
    """Which fault an engine has, why, and how long it will last.

    Without DATA, a command uses a built-in simulated fleet. Try: reasoner diagnose --fault all
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


for _name in _COMMANDS.split():
    main.add_command(import_module(f"{__name__}.{_name}").command)
