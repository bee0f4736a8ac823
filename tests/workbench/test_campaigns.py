"""The machinery that fuzz, prove, leakage and glitch share, and all four on a real Dask cluster."""

import itertools
import json
import socket
import sys
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import psutil
import pytest
from distributed import Client, LocalCluster
from support import in_long_run

from ed25519m4.campaigns import kept, new_run, results
from ed25519m4.cli import main, workers

COMMANDS = {
    "fuzz": "fuzz --backend unicorn --operation x25519 --rounds 3 --seed 1",
    "prove": "prove --routines em4_fe_add em4_fe_sub",
    "leakage": "leakage --tvla keygen --profile cacheless --traces 8 --json",
    "glitch": "glitch --calls x25519 --scenarios honest-peer --faults skip --visits 2 --json",
}


def late(number):
    time.sleep(0.02 * (number % 3 == 0))
    return number


def test_results_come_in_order_and_an_endless_campaign_takes_only_what_it_needs():
    numbers = itertools.count()
    batches = ((number,) for number in numbers)
    with ThreadPoolExecutor(3) as executor, results(executor, 3, late, batches) as finished:
        assert list(itertools.islice(finished, 10)) == list(range(10))
    assert next(numbers) <= 10 + 2 * 3


def test_a_worker_keeps_its_backend_for_one_run():
    first, second = new_run(), new_run()
    backend = kept(first, object)
    assert kept(first, object) is backend
    with ThreadPoolExecutor(1) as other_worker:
        assert other_worker.submit(kept, first, object).result() is not backend
    assert kept(second, object) is not backend


def local_cluster(count, **options):
    local = {"host": "127.0.0.1", "dashboard_address": None, **options}
    # Even with no dashboard, the scheduler serves its health over HTTP: on a free port, here.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=count, threads_per_worker=1, scheduler_kwargs=scheduler, **local)


@pytest.fixture(scope="module")
def cluster():
    """A scheduler, and two workers in processes of their own."""
    with local_cluster(2) as x, Client(x, set_as_default=False) as client:
        yield client


def test_the_cluster_listens_on_this_machine_alone(cluster):
    processes = psutil.Process(), *psutil.Process().children(recursive=True)
    sockets = [x for process in processes for x in process.net_connections()]
    assert {x.laddr.ip for x in sockets if x.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def batches_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def outcome(capsys, words):
    """The exit status and the results, without the time that they took."""
    status, printed = main(words), capsys.readouterr().out
    if "--json" in words:
        return status, json.loads(printed) | {"seconds": None}
    return status, [line.partition(" in ")[0] for line in printed.splitlines()]


@pytest.mark.parametrize("command", in_long_run(*COMMANDS) or ["fuzz", "prove"])
def test_a_cluster_gives_the_same_results_as_this_machine(capsys, cluster, command):
    words, before = COMMANDS[command].split(), batches_run(cluster)
    clustered = outcome(capsys, [*words, "--cluster", cluster.scheduler.address])
    assert batches_run(cluster) > before
    assert clustered[0] in (0, 1) and clustered == outcome(capsys, [*words, "--jobs", "1"])


def refusal(capsys, address):
    assert main(["glitch", "--cluster", address]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_a_worker_that_is_still_starting_is_waited_for(capsys, monkeypatch):
    with local_cluster(0) as empty:
        address = empty.scheduler_address
        with monkeypatch.context() as impatient:
            impatient.setattr(workers, "_CONNECT_SECONDS", 1)
            assert "has no workers" in refusal(capsys, address)
        Timer(0.5, empty.scale, [1]).start()
        with workers.workers(Namespace(cluster=address, jobs=None)) as (executor, jobs):
            assert (executor.submit(abs, -7).result(), jobs) == (7, 1)


def test_a_cluster_that_cannot_be_used_is_one_line(capsys, monkeypatch):
    assert "needs the address" in refusal(capsys, "")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and never listens
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"cannot reach a Dask scheduler at '{address}'" in refusal(capsys, address)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "pip install 'ed25519m4[cluster]'" in refusal(capsys, address)
