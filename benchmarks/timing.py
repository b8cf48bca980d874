"""Timing and tables, shared by the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of ``repeats`` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(elapsed: float) -> str:
    return f"{elapsed:.2f} s" if elapsed >= 1 else f"{elapsed * 1000:.3g} ms"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
