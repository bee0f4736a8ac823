"""Where a campaign runs: in processes that end with the command, or on a Dask cluster."""

import argparse
import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread, Timer

from ..errors import Error
from ..prerequisites import require_extra

_MOST_JOBS = 256
_GRACE_SECONDS = 2.0
_CONNECT_SECONDS = 10
_DIED = "a worker died: it crashed or was killed"


def add_worker_arguments(parser: argparse.ArgumentParser, default: str = "one a core") -> None:
    group = parser.add_argument_group("workers")
    group.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help=f"how many work at once; by default {default}, or all the threads of a cluster",
    )
    group.add_argument(
        "--cluster",
        metavar="ADDRESS",
        help="run on the Dask cluster whose scheduler is there, such as tcp://127.0.0.1:8786",
    )


def _start_worker() -> None:
    # Ctrl-C is left to the command, which reports what has been found.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _kill_workers() -> None:
    for worker in multiprocessing.active_children():
        worker.kill()


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    """Work that is still running after the block gets a moment to end, because it may hang."""
    executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield executor
    except BrokenExecutor:
        raise Error(_DIED) from None
    finally:
        deadline = Timer(_GRACE_SECONDS, _kill_workers)
        deadline.start()
        executor.shutdown(cancel_futures=True)
        deadline.cancel()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Yields an executor, and how many threads the cluster has."""
    if not address:
        raise Error("--cluster needs the address of a scheduler")
    require_extra("cluster")
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        try:
            # A cluster that was started a moment ago has none yet.
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except distributed.TimeoutError:
            raise Error(f"the cluster at {address} has no workers") from None
        threads = sum(client.nthreads().values())
        try:
            # Dask would otherwise take a repeated batch's result from its store.
            yield client.get_executor(pure=False), threads
        except distributed.KilledWorker:
            raise Error(_DIED) from None


@contextmanager
def workers(args: argparse.Namespace, default: int | None = None) -> Iterator[tuple[Executor, int]]:
    """Yields the executor that the options name, and how many jobs to keep on it."""
    if args.jobs is not None and not 1 <= args.jobs <= _MOST_JOBS:
        raise Error(f"--jobs must be from 1 to {_MOST_JOBS}")
    # `kill` then counts as Ctrl-C, so that the command reports and the workers are cleared away.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if args.cluster is not None:
            with _cluster(args.cluster) as (executor, threads):
                yield executor, args.jobs or threads
        else:
            jobs = args.jobs or default or min(os.cpu_count() or 1, _MOST_JOBS)
            with _processes(jobs) as executor:
                yield executor, jobs
    finally:
        signal.signal(signal.SIGTERM, on_termination)
