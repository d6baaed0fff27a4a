import os
import subprocess
import sys


def test_the_shell_completes_commands(project):
    variables = {
        **os.environ,
        "_NOFLUKE_COMPLETE": "complete_bash",
        "COMP_WORDS": "nofluke rec",
        "COMP_CWORD": "1",
    }
    found = subprocess.run(
        [sys.executable, "-m", "nofluke"], env=variables, capture_output=True, text=True, check=True
    )
    assert found.stdout.split() == ["recheck", "recordings"]
