"""Writes new files for the user."""

import io
import json
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown


def yaml_text(data: Any) -> str:
    from ruamel.yaml import YAML

    writer, text = YAML(), io.StringIO()
    writer.width = 4096
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(json.loads(json.dumps(data, default=str)), text)
    return textwrap.dedent(text.getvalue())


def write_new(folder: Path, contents: Mapping[str, str]) -> list[Path]:
    """Nothing is written if any of them exists."""
    for path in (folder / name for name in contents):
        if os.path.lexists(path):
            raise SuiteError(
                "this already exists, so nothing was written. Move it, or name another folder", shown(path)
            )
    try:
        for name, text in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8", "backslashreplace")
    except OSError as error:
        raise SuiteError(f"cannot be written to: {error.strerror}", shown(folder)) from None
    return [folder / name for name in contents]
