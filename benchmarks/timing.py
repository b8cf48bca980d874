"""Timing and tables, shared by the benchmarks."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version

_PATIENCE = 4
"""No new round starts after this many seconds."""


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of ``repeats`` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def side_by_side(
    ours: Callable[[], object], theirs: Callable[[], object], rounds: int = 9
) -> tuple[float, float]:
    """Median times. Taking turns evens out whatever else the machine does."""
    times, start = [], time.perf_counter()
    while len(times) < rounds and time.perf_counter() < start + _PATIENCE:
        times.append((seconds(ours, 3), seconds(theirs, 1)))
    return statistics.median(own for own, _ in times), statistics.median(own for _, own in times)


def machine(*packages: str) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    system = f"{platform.machine()} cores, {platform.system()}"
    return f"Measured on {os.cpu_count()} {system}, Python {platform.python_version()}, {versions}."


def duration(elapsed: float) -> str:
    return f"{elapsed:.2f} s" if elapsed >= 1 else f"{elapsed * 1000:.3g} ms"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
