"""Spreads the batches of a long run over workers: threads, processes, or a Dask cluster.

A batch is a call of a module's function on picklable arguments, so any executor can run it.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import uuid4

from ed25519m4.errors import Error

_Result = TypeVar("_Result")
_worker = threading.local()


class InThisThread(Executor):
    """Runs each batch as it is submitted, for work that holds a device and must see Ctrl-C."""

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def check_jobs(jobs: int) -> None:
    if jobs < 1:
        raise Error(f"a campaign takes 1 job or more, not {jobs}")


@contextmanager
def results(
    executor: Executor,
    jobs: int,
    function: Callable[..., _Result],
    batches: Iterable[tuple[Any, ...]],
) -> Iterator[Iterator[_Result]]:
    """Gives `function(*batch)` for each batch, in order, so that a seed has one result.

    A batch is taken only when the `jobs` workers are about to need it. So `batches` may be endless,
    and may end a campaign by looking at the clock, or at what has been found. Leaving the block
    early, as on Ctrl-C, cancels the batches that have not started.
    """
    check_jobs(jobs)
    pending: deque[Future[_Result]] = deque()

    def in_order() -> Iterator[_Result]:
        for batch in batches:
            pending.append(executor.submit(function, *batch))
            # Spare batches keep the other workers busy while the oldest one is awaited.
            if len(pending) >= 2 * jobs - 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    try:
        yield in_order()
    finally:
        for future in pending:
            future.cancel()


def new_run() -> object:
    """A key for `kept` that no other run has: a cluster outlives a run, and sources get edited."""
    return uuid4()


def kept(key: object, make: Callable[[], _Result]) -> _Result:
    """What this worker made for its last batch, if that had the same key; or else `make()`.

    It is for backends, which take longer to open than a batch takes to run. A worker keeps one.
    """
    if getattr(_worker, "key", None) != key:
        _worker.key = _worker.value = None  # frees the old one first
        _worker.value, _worker.key = make(), key
    value: _Result = _worker.value
    return value
