"""Python runs this at start-up in a `command` target with a world, which puts its folder on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys


def _pin() -> None:
    if seed := os.environ.get("NOFLUKE_SEED"):
        import random

        random.seed(int(seed))
    if clock := os.environ.get("NOFLUKE_CLOCK"):
        from datetime import datetime

        sys.path.append(os.environ["NOFLUKE_LIBRARIES"])
        try:
            import time_machine
        except ImportError:
            print("nofluke cannot pin the clock: install time-machine for this Python", file=sys.stderr)
            os._exit(1)
        finally:
            sys.path.pop()
        time_machine.travel(datetime.fromisoformat(clock).timestamp(), tick=True).start()


def _run_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if not __file__.startswith(folder or ".")]
    if (spec := importlib.machinery.PathFinder.find_spec("sitecustomize", others)) and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _pin()
    _run_the_one_that_this_hides()
