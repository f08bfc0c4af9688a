"""The `reasoner` command. Modules here import the numeric libraries only when a command runs."""

import io
import os
import sys
import traceback
import warnings
from importlib import import_module
from typing import Any

import click

from refmodel.cli.output import say
from refmodel.errors import DataNote, InputError

_COMMANDS = "analyze apply diagnose evaluate export fetch graph learn plan reference report review rul simulate trend"

# Status 1 means an alert, so nothing else may end with it, as Python and click otherwise would.
_BAD_INPUT, _OWN_FAULT, _INTERRUPTED, _CLOSED_PIPE = 2, 3, 130, 141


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
        except BrokenPipeError:  # As in `| head`. Python would complain again when it closes the stream.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            context.exit(_CLOSED_PIPE)
        except (click.UsageError, click.exceptions.Exit):
            raise
        except (InputError, OSError) as error:
            say(*f"Error: {error}".split("\n"))
        except MemoryError:
            say("Error: out of memory. Save the table as a folder of Parquet files, which is read part by part.")
        except KeyboardInterrupt:
            say("Interrupted. Earlier output is untouched.")
            context.exit(_INTERRUPTED)
        except Exception:
            say(*traceback.format_exc().splitlines(), "This is a fault in refmodel, and not in your input.")
            context.exit(_OWN_FAULT)
        context.exit(_BAD_INPUT)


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
