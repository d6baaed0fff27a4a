"""Pins the clock and the seed inside a Python program that a `command` target starts.

It also runs in each Python process of a git baseline, which `nofluke_checkout.py` keeps from today's code.

Python imports any module called `sitecustomize` at start-up, and targets/command.py puts this folder on the
program's PYTHONPATH. So this runs in the user's interpreter, where nofluke may not be installed: it must not
import nofluke, and it learns the world from environment variables.
"""

import importlib.machinery
import importlib.util
import os
import sys


def _pin_seed(seed: str) -> None:
    import random

    random.seed(int(seed))


def _pin_clock(iso_time: str) -> None:
    from datetime import datetime

    # nofluke's own libraries are searched last, and only for this import, so they hide none of the user's.
    sys.path.append(os.environ["NOFLUKE_LIBRARIES"])
    try:
        import time_machine
    except ImportError:
        print("nofluke cannot pin the clock: install time-machine for this Python", file=sys.stderr)
        os._exit(1)  # Python would only print an exception from this module, and run with the real clock
    finally:
        sys.path.pop()
    time_machine.travel(datetime.fromisoformat(iso_time).timestamp(), tick=True).start()


def _run_hidden_sitecustomize() -> None:
    """Python imports only the first `sitecustomize` on its path, so the user's own is run from here."""
    other_folders = [folder for folder in sys.path if not __file__.startswith(folder or ".")]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", other_folders)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":  # and not when a tool imports it as a module of nofluke
    if os.environ.get("NOFLUKE_CHECKOUT"):
        checkout = importlib.import_module("nofluke_checkout")
        checkout.redirect(os.environ["NOFLUKE_WORKING_TREE"], os.environ["NOFLUKE_CHECKOUT"])
    if os.environ.get("NOFLUKE_SEED"):
        _pin_seed(os.environ["NOFLUKE_SEED"])
    if os.environ.get("NOFLUKE_CLOCK"):
        _pin_clock(os.environ["NOFLUKE_CLOCK"])
    _run_hidden_sitecustomize()
