"""An LRU cache of immutable fits, bounded in bytes."""

import sys
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import xxhash
from cachetools import LRUCache

MAX_BYTES = 256 * 2**20
"""Room for thousands of typical nodes, and little beside the frames of a notebook."""

_ATOMS = frozenset({str, int, float, bool, type(None)})

Value = TypeVar("Value")


def size_in_bytes(value: Any) -> int:
    """Arrays that several entries share count for each, so the bound errs on the safe side."""
    if type(value) in _ATOMS:  # most are, and the tests below are slow
        return sys.getsizeof(value)
    if hasattr(value, "nbytes") and not isinstance(value, type):
        return int(value.nbytes) + 128
    if hasattr(value, "__dataclass_fields__"):
        return size_of_fields(value)
    if isinstance(value, dict):
        return sys.getsizeof(value) + sum(map(size_in_bytes, [*value, *value.values()]))
    if isinstance(value, tuple | list):
        return sys.getsizeof(value) + sum(map(size_in_bytes, value))
    return sys.getsizeof(value)


def size_of_fields(value: Any) -> int:
    return 256 + sum(map(size_in_bytes, vars(value).values()))


_entries: LRUCache[Hashable, Any] = LRUCache(MAX_BYTES, getsizeof=size_in_bytes)
_lock = threading.Lock()


def cached(key: Hashable, compute: Callable[[], Value]) -> Value:
    """The stored value, or the computed one. Nothing is stored unless ``compute`` returns."""
    with _lock:
        value: Value | None = _entries.get(key)
    if value is None:
        value = compute()
        with _lock, suppress(ValueError):  # larger than the whole cache
            _entries[key] = value
    return value


def clear_cache() -> None:
    """Forget every stored fit. Results never depend on this; it only frees memory."""
    with _lock:
        _entries.clear()


def combine(keys: Iterable[bytes]) -> bytes:
    """One key that stands for these, in their order."""
    return xxhash.xxh3_128_digest(b"|".join(keys))
