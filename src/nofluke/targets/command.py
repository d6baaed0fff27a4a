"""The `command` target: a program that is started once for each turn, and never through a shell."""

import asyncio
import errno
import os
import sys
import sysconfig
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.core.binary_output import file_in_output
from nofluke.core.errors import RunStopped, SuiteError, TargetFailed
from nofluke.core.files import File
from nofluke.core.limits import LARGEST_REPLY, megabytes
from nofluke.core.message_parts import FileList, is_list_with_files
from nofluke.core.processes import UTF8_PIPES, end_process_tree, own_process_group
from nofluke.core.programs import confirm_safe_arguments, is_path
from nofluke.core.target import Context, Target, TargetTraits, uses_input
from nofluke.core.templates import names_in, names_passed_on
from nofluke.core.trial import Reply
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.targets.command_line import find_program, is_python, scripts_in, validated_arguments
from nofluke.targets.file_templates import Filling, request_filling
from nofluke.targets.reply_paths import ReplyPaths

_STDIN, _STDOUT = 0, 1
_STDERR_BYTES_KEPT = 2000  # from the end, where a traceback names the error
STARTUP_FOLDER = Path(__file__).with_name("startup")
_WORLD_OF_ANY_PROGRAM = ("timezone", "env", "files")
_WORLD_OF_PYTHON = (*_WORLD_OF_ANY_PROGRAM, "clock", "seed")  # startup/sitecustomize.py sets these two


class Command(ReplyPaths, Target, kind="command"):
    """A program that gets the input on standard input and answers on standard output.

    Example:
        Command(["python", "bot.py", "--lang", "{{ lang }}"])
    """

    arguments: Annotated[
        list[str], BeforeValidator(validated_arguments), WithJsonSchema({"type": ["array", "string"]})
    ] = Field(
        description="The program and its arguments, which are templates. It runs in the suite's folder."
    )
    stdin: Any = Field(
        None, description="Text or JSON in which any text is a template. By default, the input."
    )

    _program: Path = PrivateAttr()
    _is_python: bool = PrivateAttr(False)
    _suite_folder: Path = PrivateAttr()
    _scripts: set[str] = PrivateAttr()  # the code files that the arguments name
    _code_fingerprint: str | None = PrivateAttr(None)

    def prepare(self, workspace: Workspace) -> None:
        self._suite_folder = workspace.root
        self._program = find_program(self.arguments[0], workspace)
        self._is_python = is_python(self._program)
        self._scripts = scripts_in(self.arguments, workspace.root)
        code_files = self._code_files(workspace)
        self._code_fingerprint = files_fingerprint(code_files) if code_files else None
        self._template_names()  # refuses a broken template

    def _code_files(self, workspace: Workspace) -> set[Path]:
        """The scripts and the program, where they are the project's, with the modules that they import."""
        entry_files = {workspace.root / script for script in self._scripts}
        name = self.arguments[0]
        is_interpreter = Path(name).stem.startswith("python")  # as in .venv/bin/python
        if is_path(name) and self._program.is_relative_to(workspace.root) and not is_interpreter:
            entry_files.add(self._program)
        files = set(entry_files)
        for file in entry_files:
            if file.suffix == ".py":
                files |= with_imports(file, workspace.root)
        return files

    def _template_names(self) -> set[str]:
        return names_in([self.arguments, self.stdin])

    def _filling(self, context: Context, *, reads: bool) -> Filling:
        return request_filling(context, [self.arguments, self.stdin], _path_of, reads=reads)

    def _command_line(self, context: Context, filling: Filling) -> list[str]:
        templates = self.arguments[1:]
        if context.folder:  # the program runs in a fresh folder, from which its scripts must still be found
            folder = self._suite_folder
            templates = [str(folder / word) if word in self._scripts else word for word in templates]
        arguments: list[str] = []
        for argument in filling.render(templates):
            is_one_for_each_file = isinstance(argument, FileList) or is_list_with_files(argument)
            arguments += map(as_text, argument if is_one_for_each_file else [argument])
        confirm_safe_arguments(self._program, arguments)
        return [os.fspath(self._program), *arguments]

    def _standard_input(self, context: Context, filling: Filling) -> str:
        if self.stdin is not None:
            return as_text(filling.render(self.stdin))
        return as_text(
            filling.render("{{ input }}") if filling.has_files else context.fields.get("input", "")
        )

    def rehearse(self, context: Context) -> None:
        filling = self._filling(context, reads=False)
        self._standard_input(context, filling)
        if any("\x00" in word for word in self._command_line(context, filling)):
            raise SuiteError("an argument would hold a NUL. Read the text from standard input instead")

    async def call(self, context: Context) -> Reply:
        filling = self._filling(context, reads=True)
        standard_input = self._standard_input(context, filling)
        transport, process = await self._start_program(context, self._command_line(context, filling))
        try:
            pipe: Any = transport.get_pipe_transport(_STDIN)
            pipe.write(standard_input.encode("utf-8", "replace"))
            pipe.close()
            await process.output_ended.wait()
        finally:  # a timeout comes here too, and must end the program with its children
            end_process_tree(transport.get_pid(), has_exited=process.exited.is_set())
            await process.exited.wait()
            transport.close()
        if len(process.stdout) > LARGEST_REPLY:
            raise TargetFailed(f"the output is larger than {megabytes(LARGEST_REPLY)}")
        if exit_code := transport.get_returncode():
            stderr = process.stderr.decode("utf-8", "replace").strip()
            raise TargetFailed(f"exit code {exit_code}: {stderr}".strip(": "))
        if file := file_in_output(process.stdout):
            return self.reply_of_file(file)
        output = process.stdout.decode("utf-8", "replace")
        if sys.platform == "win32":  # where printing turns each \n into \r\n
            output = output.replace("\r\n", "\n")
        return self.reply_in(output.removesuffix("\n").removesuffix("\r"), is_json=False)

    async def _start_program(
        self, context: Context, command_line: list[str]
    ) -> tuple[asyncio.SubprocessTransport, "_ProcessOutput"]:
        try:
            return await asyncio.get_running_loop().subprocess_exec(
                _ProcessOutput,
                *command_line,
                cwd=context.folder or self._suite_folder,
                env=_environment(context),
                **own_process_group(),  # so that its children can be ended as a group
            )
        except OSError as error:
            if error.errno == errno.E2BIG and context.attachments:
                raise RunStopped(
                    "An argument is too long. Pass a file's path, or its content in `stdin:`"
                ) from None
            raise RunStopped(f"{self.arguments[0]} cannot be started: {error.strerror}") from None

    def identity(self) -> dict[str, Any]:
        program_name = Path(self.arguments[0]).name  # its folder differs from machine to machine
        options = {key: value for key, value in self.settings().items() if key != "command"}
        return {"command": [program_name, *self.arguments[1:], options], "code": self._code_fingerprint}

    def target_traits(self) -> TargetTraits:
        return TargetTraits(
            pinned=self._code_fingerprint is not None or bool(self.sources),
            reads=self._template_names(),
            reads_input=self.stdin is None or uses_input(self._template_names()),
            world_parts=_WORLD_OF_PYTHON if self._is_python else _WORLD_OF_ANY_PROGRAM,
            takes_files=names_passed_on(
                [self.arguments, "{{ input }}" if self.stdin is None else self.stdin]
            ),
            files_advice="Put {{ attachments }} or their field among its arguments.",
        )


def _path_of(file: File) -> str:
    return str(file.path)


def _environment(context: Context) -> dict[str, str]:
    """The program's variables: ours, the world's, and those that tell it about the trial."""
    about_the_trial = {"NOFLUKE_SESSION": context.session, "NOFLUKE_TURN": str(context.turn)}
    world = context.pinned
    if world is None:
        return {**os.environ, **UTF8_PIPES, **about_the_trial}
    variables = {**world.environment(), **about_the_trial}
    variables |= {name: value for name, value in UTF8_PIPES.items() if name not in world.env}
    seed = world.seed_for(context.seed)
    if seed is not None:
        variables["NOFLUKE_SEED"] = str(seed)
    # A Python program imports our sitecustomize at start-up, which finds time-machine among our libraries.
    variables["NOFLUKE_LIBRARIES"] = sysconfig.get_path("platlib")
    import_path = [str(STARTUP_FOLDER)]
    if inherited := variables.get("PYTHONPATH"):
        import_path.append(inherited)
    variables["PYTHONPATH"] = os.pathsep.join(import_path)
    return variables


class _ProcessOutput(asyncio.SubprocessProtocol):
    """Collects what a program prints, within limits, so that an endless one cannot fill the memory."""

    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = b""
        self.output_ended = asyncio.Event()  # it exited and its pipes closed, or it printed too much
        self.exited = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd != _STDOUT:
            self.stderr = (self.stderr + data)[-_STDERR_BYTES_KEPT:]
        elif len(self.stdout) <= LARGEST_REPLY:
            self.stdout += data
        else:
            self.output_ended.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.output_ended.set()
