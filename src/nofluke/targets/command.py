"""A program, started once for each trial and never through a shell."""

import asyncio
import itertools
import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.errors import RunStopped, SuiteError, TargetFailed
from nofluke.core.limits import LARGEST_REPLY, megabytes
from nofluke.core.processes import end_process_tree
from nofluke.core.target import Context, Target
from nofluke.core.templates import has_template, names_in, render
from nofluke.core.trial import Reply
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.core.world import World
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.targets.reply_paths import Mapped

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "cmd", "powershell", "pwsh"}
_CODE = {
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".sh",
    ".ps1",
    ".php",
    ".pl",
    ".go",
    ".jar",
    ".dll",
    ".R",
}
_STDERR_KEPT = 2000


def _arguments(value: Any) -> list[str]:
    if isinstance(value, str):
        if len(words := value.split()) != 1:
            raise ValueError(f"write a list, since no shell reads it: [{', '.join(map(shlex.quote, words))}]")
        value = words
    if (
        not isinstance(value, list | tuple)
        or not value
        or any(isinstance(item, dict | list) for item in value)
    ):
        raise ValueError("write a list: the program, then its arguments")
    arguments = [os.fspath(item) if isinstance(item, Path) else as_text(item) for item in value]
    if has_template(arguments[0]):
        raise ValueError("the program cannot come from a case")
    for index, flag in enumerate(arguments[:-1]):
        in_shell = any(Path(word).stem.lower() in _SHELLS for word in arguments[:index])
        runs_text = flag.lower() in ("/c", "-command") or (flag.startswith("-") and flag.endswith("c"))
        if in_shell and runs_text and has_template(arguments[index + 1]):
            raise ValueError("a shell would run the case's text as code. Read it from standard input instead")
    return arguments


class Command(Mapped, Target, kind="command"):
    """A program that gets the input on standard input and answers on standard output."""

    arguments: Annotated[
        list[str], BeforeValidator(_arguments), WithJsonSchema({"type": ["array", "string"]})
    ] = Field(
        description="The program and its arguments, which are templates. It runs in the suite's folder."
    )

    stdin: Any = Field(
        None, description="Text or JSON in which any text is a template. By default, the input."
    )

    _program: str = PrivateAttr()
    _folder: Path = PrivateAttr()
    _scripts: set[str] = PrivateAttr()
    _code: str | None = PrivateAttr(None)

    def prepare(self, workspace: Workspace) -> None:
        self._folder = root = workspace.root
        name = self.arguments[0]
        local = os.sep in name or "/" in name
        program = shutil.which(workspace.file(name) if local else name)
        if program is None:
            fix = (
                f"Make it executable: chmod +x {name}"
                if local
                else f"For a file beside the suite, write ./{name}"
            )
            raise SuiteError(f'the program "{name}" cannot be started. {fix}')
        self._program = os.fspath(program)
        _check_interpreter(Path(program))
        # Only code counts. An argument can also name a log, which every run would change.
        names = [word for word in self.arguments[1:] if Path(word).suffix in _CODE]
        for flag, module in itertools.pairwise(self.arguments):
            stem = module.replace(".", "/")
            names += [f"{stem}.py", f"{stem}/__main__.py"] if flag == "-m" else []
        files = [root / name for name in names if os.path.isfile(root / name)]  # noqa: PTH113
        self._scripts = {name for name in names if root / name in files}
        if local and Path(program).is_relative_to(root) and not Path(name).stem.startswith("python"):
            files.append(Path(program))
        code = {
            found
            for file in files
            for found in (with_imports(file, root) if file.suffix == ".py" else [file])
        }
        self._code = files_fingerprint(code) if code else None
        self.reads()  # refuses a broken template

    def _command(self, context: Context) -> list[str]:
        # In a fresh folder, the suite's code must still be found.
        fixed = [
            str(self._folder / word) if context.folder and word in self._scripts else word
            for word in self.arguments[1:]
        ]
        return [self._program, *map(as_text, render(fixed, context.values()))]

    def _input(self, context: Context) -> str:
        return as_text(
            context.fields.get("input", "") if self.stdin is None else render(self.stdin, context.values())
        )

    def rehearse(self, context: Context) -> None:
        self._input(context)
        if any("\x00" in word for word in self._command(context)):
            raise SuiteError("an argument would hold a NUL. Read the text from standard input instead")

    async def call(self, context: Context) -> Reply:
        text = self._input(context)
        variables = _variables(context)
        try:
            transport, process = await asyncio.get_running_loop().subprocess_exec(
                _Process,
                *self._command(context),
                cwd=context.folder or self._folder,
                env=variables,
                start_new_session=True,
            )
        except OSError as error:
            raise RunStopped(f"{self.arguments[0]} cannot be started: {error.strerror}") from None
        try:
            stdin: Any = transport.get_pipe_transport(0)
            stdin.write(text.encode("utf-8", "replace"))
            stdin.close()
            await process.done.wait()
        finally:
            end_process_tree(transport.get_pid())
            await process.exited.wait()
            transport.close()
        if len(process.output) > LARGEST_REPLY:
            raise TargetFailed(f"the output is larger than {megabytes(LARGEST_REPLY)}")
        if code := transport.get_returncode():
            raise TargetFailed(
                f"exit code {code}: {process.errors.decode('utf-8', 'replace').strip()}".strip(": ")
            )
        output = process.output.decode("utf-8", "replace").removesuffix("\n").removesuffix("\r")
        return self.reply_in(output, is_json=False)

    def unpinned(self, world: World) -> list[str]:
        with Path(self._program).open("rb") as program:
            start = program.read(200).partition(b"\n")[0]
        is_python = Path(self._program).name.startswith(("python", "uv")) or (
            start[:2] == b"#!" and b"python" in start
        )
        return [] if is_python else [part for part in super().unpinned(world) if part in ("clock", "seed")]

    def identity(self) -> dict[str, Any]:
        options = {key: value for key, value in self.settings().items() if key != "command"}
        return {"command": [Path(self.arguments[0]).name, *self.arguments[1:], options], "code": self._code}

    @property
    def pinned(self) -> bool:
        return self._code is not None or bool(self.sources)

    def reads(self) -> set[str] | None:
        return names_in([self.arguments, self.stdin])


def _variables(context: Context) -> dict[str, str]:
    own = {"NOFLUKE_SESSION": context.session, "NOFLUKE_TURN": str(context.turn)}
    if (world := context.pinned) is None:
        return {**os.environ, **own}
    found = {**world.environment(), **own}
    if (seed := world.seed_for(context.seed)) is not None:
        found["NOFLUKE_SEED"] = str(seed)
    found["NOFLUKE_LIBRARIES"] = sysconfig.get_path("platlib")
    found["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(Path(__file__).with_name("startup")), found.get("PYTHONPATH")])
    )
    return found


class _Process(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output, self.errors = bytearray(), b""
        self.done, self.exited = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd != 1:
            self.errors = (self.errors + data)[-_STDERR_KEPT:]
        elif len(self.output) <= LARGEST_REPLY:
            self.output += data
        else:
            self.done.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.done.set()


def _check_interpreter(program: Path) -> None:
    """A script with a missing or wrong `#!` line would otherwise fail only once the run had begun."""
    if sys.platform == "win32" or not os.access(program, os.R_OK):
        return
    with program.open("rb") as file:
        start = file.read(256)
    if b"\x00" in start:
        return
    words = os.fsdecode(start).partition("\n")[0].removeprefix("#!").strip(" ").split(" ")
    interpreter = words[1] if words[0].endswith("/env") and words[1:] and words[1][:1] != "-" else words[0]
    if not start.startswith(b"#!") or not shutil.which(interpreter):
        raise SuiteError(
            f"{program.name} cannot be started. Its first line must name an interpreter: #!/bin/sh"
        )
