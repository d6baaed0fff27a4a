"""Joins a Dask cluster, or starts one here."""

import contextlib
import logging
import re
from contextlib import AsyncExitStack
from typing import Any

from nofluke.core.errors import RunStopped, SuiteError, describe
from nofluke.core.extras import require_extra

PATIENCE = 10.0  # seconds for the scheduler to answer

_MOST_LOCAL_WORKERS = 256
_FORMS = "--cluster takes a scheduler's address, like tcp://HOST:8786, or local:N for 1 to 256 processes"


async def connect(address: str, cleanup: AsyncExitStack) -> Any:
    size = re.fullmatch(r"local:(\d{1,3})", address)
    is_address = re.fullmatch(r"(\w+://)?(?!local:)[^\s/]+:\d{1,5}", address)
    if not (0 < int(size[1]) <= _MOST_LOCAL_WORKERS if size else is_address):
        raise SuiteError(_FORMS)
    require_extra("dask", "distributed", "--cluster")
    import distributed

    dask: Any = distributed
    logger = logging.getLogger("distributed")
    cleanup.callback(logger.setLevel, logger.level)
    logger.setLevel(logging.CRITICAL + 1)  # what matters is reported as a retry, or stops the run
    try:
        cluster = await cleanup.enter_async_context(_local(dask, int(size[1]))) if size else address
        client = dask.Client(cluster, asynchronous=True, set_as_default=False, timeout=PATIENCE)
        cleanup.push_async_callback(_close, client)
        return await client
    except Exception as error:
        raise RunStopped(
            f"The cluster {address} cannot be reached ({describe(error)}). Check its address and scheduler."
        ) from None


def _local(dask: Any, workers: int) -> Any:
    """Its workers are threads, since each has a host process anyway. So no port takes tasks."""
    return dask.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        asynchronous=True,
        memory_limit=None,
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=False,
    )


async def _close(client: Any) -> None:
    with contextlib.suppress(Exception):
        await client.close(timeout=PATIENCE)
