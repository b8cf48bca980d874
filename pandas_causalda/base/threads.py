"""Limits BLAS threads, which slow small matrices down and make rounding depend on their number."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_limited = ContextVar("limited", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """A context in which linear algebra runs on one thread. Inside another, it costs nothing."""
    if _limited.get():
        yield
        return
    token = _limited.set(True)
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limited.reset(token)


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which is found only once loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
