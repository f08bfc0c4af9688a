"""Spreading work over a Dask cluster."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from refmodel.data.parts import Spread
from refmodel.errors import DataNote, InputError, note

_PATIENCE, _LONGEST_WAIT = 5, 300  # Seconds without a worker before a note, and before giving up.


@contextmanager
def cluster(workers: int | None = None, scheduler: str | None = None, memory_limit: str = "auto") -> Iterator[Spread]:
    """Work on a Dask cluster for the length of a `with` block. It needs the `dask` extra.

    Parameters
    ----------
    workers : Start so many local processes, which listen on this machine alone.
    scheduler : The address of a running cluster to use instead.
    memory_limit : Per local worker, such as "2GB".

    Yields
    ------
    A function like `map`, to give to `Parts.from_folder`.

    Examples
    --------
    >>> from refmodel import cluster
    >>> with cluster(workers=1) as spread:
    ...     list(spread(abs, [-1, -2]))
    [1, 2]
    """
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise InputError("a cluster needs Dask: install refmodel with its [dask] extra.") from None
    with ExitStack() as stack:
        try:
            address = scheduler or stack.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    memory_limit=memory_limit,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                    silence_logs=logging.CRITICAL,
                )
            )
            client = stack.enter_context(Client(address, timeout=10))
        except (OSError, ValueError, RuntimeError) as error:
            guard = 'Check the memory limit. A script must start them under `if __name__ == "__main__":`.'
            cause, remedy = (f"reach {scheduler}", "Check its address.") if scheduler else ("start the workers", guard)
            raise InputError(
                f"cannot {cause}: {str(error).strip().partition(chr(10))[0].rstrip('.')}. {remedy}"
            ) from None
        yield spread_over(client)


def spread_over(client: Any) -> Spread:
    def spread(work: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        with _watching(client):
            # A task rather than scattered data, so that the scheduler can make it again if a worker is lost.
            with warnings.catch_warnings(action="ignore"):
                shared = client.submit(partial(_same, work), pure=False)
            futures = [client.submit(partial(_noted, job), shared, pure=False) for job in jobs][::-1]
            while futures:
                result, notes = _awaited(client, futures.pop())
                for message in notes:
                    note(message)
                yield result

    return spread


@contextmanager
def _watching(client: Any) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise InputError("workers keep dying on one part. Give them more memory, or use smaller files.") from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise InputError("the Dask scheduler was lost. Start it again, and repeat the command.") from None


def _awaited(client: Any, future: Any) -> Any:
    idle = 0
    while idle < _LONGEST_WAIT:
        with suppress(TimeoutError):
            return future.result(_PATIENCE)
        if future.done():  # The timeout may have been the job's own.
            return future.result()
        idle = 0 if client.nthreads() else idle + _PATIENCE
        if idle == _PATIENCE:
            note(f"The cluster has no workers. Waiting up to {_LONGEST_WAIT} seconds for one.")
    raise InputError("the cluster has no workers. Start some with `dask worker ADDRESS`, or give --workers.")


def _same(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return work


def _noted(job: Any, work: Callable[[Any], Any]) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        return work(job), [str(warning.message) for warning in caught if issubclass(warning.category, DataNote)]
