"""Jobs on Dask distributed, with one rate for each host across all workers."""

from __future__ import annotations

import logging
import queue
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

from segmenter.batch.jobs import Job
from segmenter.batch.work import Product, failure, perform
from segmenter.errors import MissingExtraError, SegmenterError, UsageError
from segmenter.web.http.pacing import RATE, HostRate

PATIENCE = 60.0  # seconds with no worker, after which the batch gives up; a lost worker restarts well within it
_LOOPBACK = "127.0.0.1"
_POLL = 1.0
_CONNECT_SECONDS = 10
_IN_FLIGHT = 5_000  # jobs handed to the scheduler at once; the rest cost it no memory
# LocalCluster forgets a worker that takes 15 s to restart, which a loaded machine needs.
_CONFIG = {"distributed.deploy.lost-worker-timeout": "10 minutes", "distributed.worker.profile.enabled": False}


class ClusterError(SegmenterError):
    """Mend the cluster and run the batch again: it resumes."""


@contextmanager
def connected(scheduler: str | None, workers: int, threads: int) -> Iterator[Any]:
    """A client of the scheduler at this address, or else of a new cluster on loopback."""
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise MissingExtraError.of("segmenter batch", "cluster") from error
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_CONFIG))
        # Dask logs a traceback for each event that it recovers from. What it cannot recover from reaches the summary.
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        address = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=workers,
                threads_per_worker=threads,
                host=_LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},  # its HTTP port opens with no dashboard too
                memory_limit=0,  # Dask would pause a worker near its share, for ever if one job needs that much
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except ValueError as error:
            raise UsageError(f"{scheduler!r} is not a scheduler's address: write it as tcp://HOST:PORT") from error
        except OSError as error:
            raise ClusterError(f"no Dask scheduler answers at {address}: start it, or leave out --scheduler") from error
        try:
            client.run_on_scheduler(_serve_rate)
        except Exception as error:  # Dask passes on whatever went wrong in the other process
            raise ClusterError(f"the scheduler cannot keep the rate ({error}): install list-segmenter there") from error
        yield client


def run_jobs(client: Any, jobs: Sequence[Job]) -> Iterator[Product]:
    """Each job's product, once, as they end."""
    waiting = iter(jobs)
    running: dict[Any, Job] = {}
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    while True:
        for job in islice(waiting, _IN_FLIGHT - len(running)):
            future = client.submit(_perform_at_shared_rate, job, pure=False)
            running[future] = job
            future.add_done_callback(ended.put)
        if not running:
            return
        future = _next_ended(client, ended)
        yield _product(client, future, running.pop(future))
        future.release()


def _next_ended(client: Any, ended: queue.SimpleQueue[Any]) -> Any:
    """Dask itself would wait for ever for a worker to come."""
    had_worker_at = time.monotonic()
    while True:
        with suppress(queue.Empty):
            return ended.get(timeout=_POLL)
        if _workers(client):
            had_worker_at = time.monotonic()
        elif time.monotonic() - had_worker_at > PATIENCE:
            raise ClusterError(f"the cluster has had no worker for {PATIENCE:.0f} s: start one, and rerun")


def _workers(client: Any) -> int:
    with suppress(OSError):
        if client.status == "running":
            return len(client.nthreads())
    raise ClusterError("the scheduler is gone: start it, and rerun")


def _product(client: Any, future: Any, job: Job) -> Product:
    from distributed import KilledWorker

    try:
        # If the worker that holds the product dies just now, Dask runs the job again.
        product: Product = future.result(timeout=PATIENCE)
    except KilledWorker:
        return failure(job, "every worker that ran it died: it may need more memory than they have")
    except Exception as error:  # `perform` lets none through, so the fault is the cluster's
        _workers(client)
        return failure(job, f"the cluster could not run it ({type(error).__name__}: {error})")
    return product


def _serve_rate(dask_scheduler: Any) -> None:
    """The scheduler keeps the turns: it is the one process that outlives every worker, and has one clock."""
    rate = HostRate()
    dask_scheduler.handlers.setdefault("segmenter_reserve", rate.reserve)
    dask_scheduler.handlers.setdefault("segmenter_hold", rate.hold)


class _SchedulerRate(HostRate):
    """The scheduler's turns, for the threads of a worker."""

    def __init__(self, worker: Any) -> None:
        self._worker = worker

    def reserve(self, host: str, interval: float) -> float:
        return float(self._call("segmenter_reserve", host=host, interval=interval))

    def hold(self, host: str, seconds: float) -> None:
        self._call("segmenter_hold", host=host, seconds=seconds)

    def _call(self, handler: str, **arguments: Any) -> Any:
        from distributed.utils import sync

        return sync(self._worker.loop, getattr(self._worker.scheduler, handler), **arguments)


def _perform_at_shared_rate(job: Job) -> Product:
    from distributed import get_worker

    RATE.set(_SchedulerRate(get_worker()))
    return perform(job)
