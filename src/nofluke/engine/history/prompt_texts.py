"""Finds the prompts among a target's files and code.

What is found here is stored, and may be quoted in a pull request. So it leaves out whatever may be data, a
key or a held-back case, even if that loses a prompt.
"""

import ast
import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_KEPT_PROMPT, MOST_KEPT_PROMPTS
from nofluke.core.values import texts_in
from nofluke.core.writing_systems import count_words
from nofluke.readers.text import read_text
from nofluke.targets.target_files import relative_name

_TEMPLATE_SUFFIXES = (".prompt", ".prompty", ".j2", ".jinja", ".jinja2", ".tmpl")
_TEXT_SUFFIXES = (".txt", ".md")
_NAME_OF_A_PROMPT = re.compile("prompt|system|instruction", re.IGNORECASE)
_NAME_OF_A_SECRET = re.compile("key|token|secret|credential|passw", re.IGNORECASE)
# A long word with letters and digits. A key that is in no variable is not among the run's known secrets.
_LOOKS_LIKE_A_KEY = re.compile(r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20,}", re.ASCII | re.IGNORECASE)
_SHORTEST_HELD_BACK_TEXT = 6  # characters; a shorter one is a common word, and gives nothing away
_MOST_BYTES_IN_A_LETTER = 4


def prompts_in_files(files: Iterable[Path], root: Path, *, only_by_name: bool) -> Iterator[tuple[str, str]]:
    """The text of each file that is named like a prompt and, without `only_by_name`, of other text files."""
    by_name = {relative_name(file, root): file for file in files if not _NAME_OF_A_SECRET.search(file.name)}
    names = sorted(filter(_is_named_like_a_prompt, by_name))
    if not only_by_name:
        names += sorted(name for name in by_name.keys() - set(names) if name.endswith(_TEXT_SUFFIXES))
    for name in names[:MOST_KEPT_PROMPTS]:
        with contextlib.suppress(OSError, SuiteError):  # a file that cannot be read has no difference to show
            if by_name[name].stat().st_size <= _MOST_BYTES_IN_A_LETTER * LONGEST_KEPT_PROMPT:
                text = read_text(by_name[name])
                if _is_named_like_a_prompt(name) or count_words(text) > 1:  # one word may be a password
                    yield name, text


def _is_named_like_a_prompt(name: str) -> bool:
    is_text = name.endswith((*_TEXT_SUFFIXES, ".yaml", ".yml"))
    return name.endswith(_TEMPLATE_SUFFIXES) or (is_text and _NAME_OF_A_PROMPT.search(name) is not None)


def prompts_in_code(files: Iterable[Path], root: Path) -> Iterator[tuple[str, str]]:
    """The texts that modules assign to names such as SYSTEM_PROMPT, each under `file.py:NAME`."""
    for file in files:
        try:
            statements = ast.parse(file.read_bytes()).body if file.suffix == ".py" else []
        except (OSError, SyntaxError, ValueError):
            continue
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                    is_prompt = _NAME_OF_A_PROMPT.search(name) and not _NAME_OF_A_SECRET.search(name)
                    text = "\n".join(_texts_written_in(value)) if is_prompt else ""
                    if count_words(text) > 1:
                        yield f"{relative_name(file, root)}:{name}", text


def _texts_written_in(node: ast.AST) -> Iterator[str]:
    """The strings in an expression such as `dedent(f"Be {tone}").strip()`. A placeholder stays as written."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(parts):
            yield "".join(
                str(part.value) if isinstance(part, ast.Constant) else ast.unparse(part) for part in parts
            )
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _texts_written_in(child)


def safe_to_keep(text: str, held_back: Sequence[Case]) -> str:
    """The text without anything that looks like a key, and without the held-back cases' inputs."""
    for case in held_back:
        for private in texts_in([case.input, case.fields.get("turns")]):
            if len(private.strip()) >= _SHORTEST_HELD_BACK_TEXT:
                text = text.replace(private.strip(), "[a held-back input]")
    return _LOOKS_LIKE_A_KEY.sub("[hidden]", text)
