"""Joins a Dask cluster, or starts one on this machine."""

import contextlib
import logging
import re
from contextlib import AsyncExitStack
from typing import Any

from nofluke.core.errors import RunStopped, SuiteError, describe
from nofluke.core.extras import require_extra

SCHEDULER_TIMEOUT = 10.0  # seconds for the scheduler to answer

_MOST_LOCAL_WORKERS = 256
_LOCAL_CLUSTER = re.compile(r"local:(\d{1,3})")
_SCHEDULER_ADDRESS = re.compile(r"(\w+://)?(?!local:)[^\s/]+:\d{1,5}")
_USAGE = "--cluster takes a scheduler's address, like tcp://HOST:8786, or local:N for 1 to 256 processes"


async def connect(address: str, cleanup: AsyncExitStack) -> Any:
    """An asynchronous Dask client for the value of `--cluster`. `cleanup` closes it, and a local cluster."""
    local_workers = _local_worker_count(address)
    require_extra("dask", "distributed", "--cluster")
    import distributed

    dask: Any = distributed  # its functions lack types
    _silence_dask(cleanup)
    try:
        cluster = address
        if local_workers is not None:
            cluster = await cleanup.enter_async_context(_local_cluster(dask, local_workers))
        # The user's own Dask code must not pick this client up as its default.
        client = dask.Client(cluster, asynchronous=True, set_as_default=False, timeout=SCHEDULER_TIMEOUT)
        cleanup.push_async_callback(_close, client)
        return await client
    except Exception as error:
        raise RunStopped(
            f"The cluster {address} cannot be reached ({describe(error)}). Check its address and scheduler."
        ) from None


def _silence_dask(cleanup: AsyncExitStack) -> None:
    """Turns off Dask's logs until `cleanup`. What matters in them is reported as a retry, or stops the run.

    Dask gives some of its loggers a level of their own, so silencing their parent is not enough. One is the
    client's, which logs a traceback if it is closed while it tries to reach a lost scheduler.
    """
    names = [name for name in list(logging.root.manager.loggerDict) if name.split(".")[0] == "distributed"]
    for logger in map(logging.getLogger, names):
        cleanup.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)


def _local_worker_count(address: str) -> int | None:
    """The N of `local:N`, or None for a scheduler's address. Raises SuiteError for anything else."""
    if _SCHEDULER_ADDRESS.fullmatch(address):
        return None
    local = _LOCAL_CLUSTER.fullmatch(address)
    if local is None or not 0 < int(local[1]) <= _MOST_LOCAL_WORKERS:
        raise SuiteError(_USAGE)
    return int(local[1])


def _local_cluster(dask: Any, workers: int) -> Any:
    return dask.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        # Each worker starts a host process anyway, so the workers can be threads. They then need no port,
        # on which anyone on this machine could submit a task.
        processes=False,
        asynchronous=True,
        memory_limit=None,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=False,
    )


async def _close(client: Any) -> None:
    with contextlib.suppress(Exception):  # the scheduler may be gone, and the run's results are safe
        await client.close(timeout=SCHEDULER_TIMEOUT)
