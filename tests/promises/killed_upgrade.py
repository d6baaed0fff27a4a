"""Runs `nofluke migrate`, and kills its own process at a chosen point: python killed_upgrade.py POINT

The points are numbered from 1, in the order in which they are reached: in the middle of SQLite's backup,
after each statement that writes, and just before the commit. Each one that is reached is printed.
"""

import functools
import itertools
import os
import signal
import sqlite3
import sys

from sqlalchemy import Engine, event

from nofluke.cli.process import invoke

WRITING = ("ALTER", "CREATE", "DROP", "INSERT", "UPDATE", "DELETE")


def kill_at(fatal_point):
    points = itertools.count(1)
    written = []

    def reach(name):
        print(name, file=sys.stderr, flush=True)
        if next(points) == fatal_point:
            os.kill(os.getpid(), signal.SIGKILL)

    class BackingUpInTwoSteps(sqlite3.Connection):
        def backup(self, target):
            (pages,) = self.execute("PRAGMA page_count").fetchone()
            target.execute("PRAGMA cache_size=1")  # so that the first half reaches the file
            super().backup(target, pages=pages // 2 + 1, progress=after_step)

    def after_step(_status, remaining_pages, _all_pages):
        if remaining_pages:
            reach("backup")

    sqlite3.connect = functools.partial(sqlite3.connect, factory=BackingUpInTwoSteps)

    @event.listens_for(Engine, "after_cursor_execute")
    def after_statement(_connection, _cursor, statement, *_):
        if statement.lstrip().startswith(WRITING):
            written.append(statement)
            reach(" ".join(statement.split()))

    @event.listens_for(Engine, "commit")
    def before_commit(_connection):
        if written:
            written.clear()
            reach("commit")


if __name__ == "__main__":
    kill_at(int(sys.argv[1]))
    sys.exit(invoke(["migrate"]))
