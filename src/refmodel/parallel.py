"""Spreading array work over the cores. numpy lets go of the interpreter lock, so threads do."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_WORTHWHILE = 8_000_000  # Bytes of work below which threads cost more than they save.


def each(work: Callable[[T], R], items: Iterable[T], size: int = _WORTHWHILE) -> list[R]:
    """`work` on every item, in order."""
    return list(lazily(work, items) if size >= _WORTHWHILE else map(work, items))


def lazily(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Results as they become ready. A caller that is itself a side thread already shares the cores."""
    items = list(items)
    if len(items) < 2 or threading.current_thread() is not threading.main_thread():
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(min(CORES, 8))
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def blocks(length: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
