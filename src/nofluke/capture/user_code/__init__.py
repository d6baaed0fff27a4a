"""Runs users' own Python as it would run in their program, without letting it take over the process.

That code may block for ever, call `sys.exit`, set signal handlers, or insist on the thread that imported
it. None of this may stop a run's timeouts or choose its exit code. Nothing here knows about suites or
trials. Read `calls.py` first.
"""
