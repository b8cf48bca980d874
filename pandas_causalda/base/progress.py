"""One progress bar for work that turns out to be slow."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

DELAY_SECONDS = 2.0
_enabled = True


def set_progress(enabled: bool) -> None:
    """Turn progress bars on or off.

    Parameters
    ----------
    enabled : bool
        If True, as at first, a bar appears once a call has run for two seconds.
    """
    global _enabled
    _enabled = bool(enabled)


class _Task:
    """Counts steps, and leaves tqdm unloaded until the delay has passed."""

    def __init__(self, title: str, total: int, unit: str) -> None:
        self.options: dict[str, Any] = {"desc": title, "total": total, "unit": unit}
        self.started = time.monotonic()
        self.done = 0
        self.bar: Any = None

    def advance(self, steps: int) -> None:
        self.done += steps
        if self.bar is not None:
            self.bar.update(steps)
        elif _enabled and time.monotonic() - self.started >= DELAY_SECONDS:
            from pandas_causalda.base.bars import new_bar

            self.bar = new_bar(initial=self.done, **self.options)


_running: ContextVar[_Task | None] = ContextVar("running", default=None)


def pulse(steps: int = 0) -> None:
    """Let the running task show its bar from inside one long step."""
    if task := _running.get():
        task.advance(0)


@contextmanager
def without_bars() -> Iterator[None]:
    """For work that no cell asked for. A notebook would log its bar as a warning."""
    task = _Task("", 0, "")
    task.started = math.inf
    token = _running.set(task)
    try:
        yield
    finally:
        _running.reset(token)


@contextmanager
def progress(title: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the steps done. Only the outermost task has a bar."""
    if _running.get():
        yield pulse
        return
    task = _Task(title, total, unit)
    token = _running.set(task)
    try:
        yield task.advance
    finally:
        _running.reset(token)
        if task.bar is not None:
            task.bar.close()
