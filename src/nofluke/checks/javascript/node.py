"""Long-lived Node processes, which answer one request at a time.

One process serves a whole run while scripts are quick. Another is started only when a request has waited
for a while, so a script that hangs holds up no other, and ending its process loses no other's answer.
"""

import contextlib
import json
import queue
import secrets
import shutil
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nofluke.core.check_errors import CannotCheck
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LARGEST_REPLY, MEGABYTE, megabytes, within_depth
from nofluke.core.processes import end_process_tree, own_process_group
from nofluke.core.units import seconds
from nofluke.core.values import shorten

_HOST = Path(__file__).with_name("host.cjs")
_LARGEST_HEAP = 1024 * MEGABYTE
_WAIT_FOR_A_PROCESS = 0.5  # seconds
_LONGEST_ERROR = 500


class Node:
    """The processes that run one folder's scripts. Any thread may `ask`, and the owner must `close`."""

    def __init__(self, folder: Path) -> None:
        """Raises SuiteError if Node is not installed. No process is started yet."""
        program = shutil.which("node")
        if program is None:
            raise SuiteError(
                "JavaScript needs Node.js, and there is no `node` on the PATH. Install Node.js 20 or later"
            )
        self._program, self._folder = program, folder
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        self._running: set[_Process] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def ask(self, request: Mapping[str, Any], timeout: float) -> Any:
        """The value that `host.cjs` gives for a request, with None for undefined. Raises CannotCheck."""
        try:
            line = json.dumps(request, allow_nan=False, default=str)
        except ValueError:
            raise CannotCheck(
                "JSON has no NaN or infinity to give the script", code="script_failed"
            ) from None
        process = self._free_process()
        try:
            answer = process.answer_to(line, timeout)
        except BaseException:
            self._discard(process)
            raise
        self._idle.put(process)
        if "error" in answer:
            raise CannotCheck(shorten(answer["error"], _LONGEST_ERROR), code="script_failed")
        return answer.get("value")

    def close(self) -> None:
        """Ends every process. A request that is under way raises CannotCheck."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.kill()
        while not self._idle.empty():
            self._discard(self._idle.get())

    def _free_process(self) -> "_Process":
        with contextlib.suppress(queue.Empty):
            while self._running:
                process = self._idle.get(timeout=_WAIT_FOR_A_PROCESS)
                if process.is_alive():
                    return process
                self._discard(process)  # something that an earlier script left running has ended it
        with self._lock:
            if self._is_closed:
                raise CannotCheck("the run has ended", code="script_failed")
            process = _Process(self._program, self._folder)
            self._running.add(process)
        return process

    def _discard(self, process: "_Process") -> None:
        with self._lock:
            self._running.discard(process)
        process.close()


class _Process:
    """One Node process that runs `host.cjs`."""

    def __init__(self, program: str, folder: Path) -> None:
        self._mark = secrets.token_hex(16).encode()
        self._has_timed_out = False
        heap_limit = f"--max-old-space-size={_LARGEST_HEAP // MEGABYTE}"
        try:
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                [program, heap_limit, str(_HOST), self._mark.decode()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                **own_process_group(),  # so that its children can be ended as a group
            )
        except OSError as error:
            raise CannotCheck(f"Node.js cannot be started: {error.strerror}", code="script_failed") from None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def answer_to(self, request: str, timeout: float) -> dict[str, Any]:
        """The host's answer. Raises CannotCheck, after which this process must not be used again."""
        timer = threading.Timer(timeout, self._time_out)
        timer.daemon = True
        timer.start()
        try:
            line = self._exchange(request)
        finally:
            timer.cancel()
        if self._has_timed_out:
            raise CannotCheck(f"the script timed out after {seconds(timeout)}", code="check_timed_out")
        if len(line) > LARGEST_REPLY:
            raise CannotCheck(f"the script returned over {megabytes(LARGEST_REPLY)}", code="script_failed")
        if not line.endswith(b"\n"):
            raise CannotCheck("Node.js ended before the script had answered", code="script_failed")
        text = line.removeprefix(self._mark).decode()
        try:
            answer: dict[str, Any] = within_depth(json.loads(text), text)
        except (ValueError, RecursionError):
            raise CannotCheck("what the script returned is nested too deeply", code="script_failed") from None
        return answer

    def _exchange(self, request: str) -> bytes:
        """Sends a request, and gives the line that answers it. That is empty if the process has ended."""
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        with contextlib.suppress(OSError):
            stdin.write(f"{request}\n".encode())
            stdin.flush()
            while line := stdout.readline(LARGEST_REPLY + 1):
                if line.startswith(self._mark):  # any other line is something that a script printed
                    return line
        return b""

    def _time_out(self) -> None:
        self._has_timed_out = True
        self.kill()

    def kill(self) -> None:
        end_process_tree(self._process.pid)

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._process:  # leaving closes the pipes
            self._process.wait()
