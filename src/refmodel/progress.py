"""Progress bars for long work. They show only inside `shown_on`, which the command line enters."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console

T = TypeVar("T")
_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def shown_on(console: Console | None) -> Iterator[None]:
    token = _console.set(console)
    try:
        yield
    finally:
        _console.reset(token)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the steps. Only the outermost loop draws a bar."""
    console = _console.get()
    if console is None or not console.is_terminal:
        yield from steps
        return
    from rich import progress

    _console.set(None)
    try:
        yield from progress.track(steps, description, total=total, console=console, transient=True)
    finally:
        _console.set(console)


class DownloadBar:
    """A bar with the methods that pooch calls."""

    total = 0

    def __init__(self) -> None:
        from rich.progress import Progress

        console = _console.get()
        self._progress = Progress(console=console, transient=True, disable=not (console and console.is_terminal))
        self._task = self._progress.add_task("Downloading")

    def update(self, size: int) -> None:
        self._progress.start()
        self._progress.update(self._task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop()
