"""Messages and progress bars, all on standard error."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_silent = ContextVar("silent", default=False)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` without control characters, so that a cell cannot send escape codes."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    if not _silent.get():
        _console.print(printable(message))


@contextmanager
def silence() -> Iterator[None]:
    """No messages and no bars inside this block."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar over `total` steps. Yields the function that advances it."""
    if _silent.get() or not (_console.is_terminal or _console.is_jupyter):
        yield lambda steps: None
        return
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console, transient=True) as bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda steps: bar.advance(task, steps)
