import subprocess
import sys

import pytest

from tests.support import REPOSITORY


@pytest.mark.slow
def test_every_simulation_of_error_rates_can_be_loaded():
    command = [sys.executable, REPOSITORY / "benchmarks/error_rates.py", "no-such-part"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.stderr.startswith("unknown part no-such-part. Choose from: coverage"), finished.stderr
