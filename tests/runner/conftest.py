import asyncio

import pytest

from nofluke.runner import pacer


@pytest.fixture
def clock(monkeypatch):
    """Time that moves only when every task sleeps."""

    class Loop(asyncio.SelectorEventLoop):
        now = 0.0

        def time(self):
            return self.now

    loop = Loop()
    select = loop._selector.select

    def skip_ahead(timeout):
        loop.now += timeout or 0
        return select(0)

    monkeypatch.setattr(loop._selector, "select", skip_ahead)
    monkeypatch.setattr(pacer, "time", type("Time", (), {"monotonic": loop.time}))
    yield loop
    loop.close()
