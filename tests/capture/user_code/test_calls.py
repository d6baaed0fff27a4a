import asyncio
import threading

import pytest

from nofluke.capture.user_code.calls import user_calls_of
from nofluke.core.workspace import Workspace


def test_a_tear_down_from_before_the_first_call_still_gets_the_same_thread(tmp_path):
    threads = []

    async def main():
        workspace = Workspace(tmp_path, share_loop=False)

        async def note_thread():
            threads.append(await user_calls_of(workspace).call(threading.current_thread))

        async with workspace.cleanup:
            workspace.cleanup.push_async_callback(note_thread)
            await note_thread()

    asyncio.run(main())
    first, last = threads
    assert first is last
    first.join(10)
    assert not first.is_alive()


@pytest.mark.parametrize("share_loop", [True, False])
def test_an_async_function_runs_on_the_callers_loop_only_if_it_is_shared(tmp_path, share_loop):
    async def own_loop():
        return asyncio.get_running_loop()

    async def main():
        workspace = Workspace(tmp_path, share_loop=share_loop)
        async with workspace.cleanup:
            return await user_calls_of(workspace).call(own_loop) is asyncio.get_running_loop()

    assert asyncio.run(main()) is share_loop
