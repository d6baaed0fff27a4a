"""Recognises errors that come from the way nofluke calls a function, and not from the function.

A plain program calls its code in the main thread, and nofluke calls it in several others. Code that minds
would fail every trial for a reason that says nothing about the feature, so the run stops with advice instead.
"""

_ONE_AT_A_TIME = "set `concurrency: 1`, which imports and calls it in one thread"

_ADVICE_BY_WORDING = {
    "SQLite objects created in a thread can only be used in that same thread": (
        f"Connect with check_same_thread=False, or name the function as file.py:function and {_ONE_AT_A_TIME}"
    ),
    # From greenlet, which Playwright's sync API uses. Its first letter may be a capital or not.
    "annot switch to a different thread": (f"Start the browser inside the function, or {_ONE_AT_A_TIME}"),
    "signal only works in main thread": (
        "Calls run in threads. Use `timeout` in place of an alarm, or run it as a `command` target"
    ),
}
_SHARED_LOOP_ADVICE = f"Its calls share one event loop. Use asyncio.run in the function, or {_ONE_AT_A_TIME}"
_LOOP_FOR_EACH_THREAD_ADVICE = (
    "Its calls run in several threads, each with its own event loop, and share an async client. "
    f"Make the function async, as with `await agent.run(…)` in place of `run_sync`, or {_ONE_AT_A_TIME}"
)
_OF_ANOTHER_LOOP = ("is bound to a different event loop", "attached to a different loop")


def thread_advice(error: BaseException, *, is_async: bool) -> str | None:
    """What to change if this error would not have happened in a plain program, and otherwise None."""
    message = str(error)
    # Inside an async function, a plain program gets this one too.
    if message == "This event loop is already running" and not is_async:
        return _SHARED_LOOP_ADVICE
    if not is_async and any(wording in message for wording in _OF_ANOTHER_LOOP):
        return _LOOP_FOR_EACH_THREAD_ADVICE
    for wording, advice in _ADVICE_BY_WORDING.items():
        if wording in message:
            return advice
    return None
