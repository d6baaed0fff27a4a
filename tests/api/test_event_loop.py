import asyncio
import contextvars
import sys

import pytest

from nofluke.api.event_loop import wait_for
from nofluke.core.errors import EXIT_STOPPED

USER = contextvars.ContextVar("user")


def test_inside_a_running_loop_a_job_gets_its_own_and_sees_the_callers_variables():
    async def job():
        return asyncio.get_running_loop(), USER.get()

    async def notebook_cell():
        USER.set("ada")
        loop, user = wait_for(job())
        return loop is asyncio.get_running_loop(), user

    assert asyncio.run(notebook_cell()) == (False, "ada")


def test_a_job_cannot_choose_the_exit_code():
    async def job():
        sys.exit(0)

    with pytest.raises(SystemExit) as raised:
        wait_for(job())
    assert raised.value.code == EXIT_STOPPED
