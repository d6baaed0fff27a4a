"""Has nofluke's own code take its branches for Windows. The standard library still acts as it does here."""

import shutil
import sys

_real_which = shutil.which


class _SysOfWindows:
    platform = "win32"

    def __getattr__(self, name):
        return getattr(sys, name)


def _which_of_python_3_11(name):
    assert isinstance(name, str), "on Windows, Python 3.11's shutil.which takes no Path"
    return _real_which(name)


def on_windows(monkeypatch):
    """It reaches the modules that are imported already."""
    for name, module in list(sys.modules.items()):
        if name.startswith("nofluke.") and vars(module).get("sys") is sys:
            monkeypatch.setattr(module, "sys", _SysOfWindows())
    monkeypatch.setattr(shutil, "which", _which_of_python_3_11)


def executable(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
