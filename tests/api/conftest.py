import subprocess
import sys

import pytest

from tests.support import REPOSITORY


@pytest.fixture
def mypy_strict():
    """Asserts that the Python files in a folder pass mypy, with the project's own strict settings."""
    pytest.importorskip("mypy", reason="mypy comes with the dev extra")

    def check(folder):
        command = [sys.executable, "-m", "mypy", folder]
        done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr

    return check
