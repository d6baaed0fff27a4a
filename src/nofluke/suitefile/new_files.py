"""Writes new suite and case files for the user, and never over one that exists."""

import io
import json
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown

_LINE_WIDTH = 4096  # wide enough that a prompt or an input is not folded over several lines


def yaml_text(data: Any) -> str:
    """Data as YAML in block style, laid out as the manual's examples are."""
    from ruamel.yaml import YAML

    writer = YAML()
    writer.width = _LINE_WIDTH
    writer.indent(mapping=2, sequence=4, offset=2)
    # A trip through JSON leaves only types that the writer knows, and no shared objects to become anchors.
    plain_data = json.loads(json.dumps(data, default=str))
    text = io.StringIO()
    writer.dump(plain_data, text)
    return textwrap.dedent(text.getvalue())  # the offset indents a list at the top level too


def write_new(folder: Path, contents: Mapping[str, str]) -> list[Path]:
    """Write each text under its file name in a folder, and return the paths. If any exists, write none."""
    texts_by_path = {folder / name: text for name, text in contents.items()}
    for path in texts_by_path:
        if os.path.lexists(path):  # a broken link counts too, since writing would follow it
            raise SuiteError(
                "this already exists, so nothing was written. Move it, or name another folder", shown(path)
            )
    try:
        for path, text in texts_by_path.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise SuiteError(f"cannot be written to: {error.strerror}", shown(folder)) from None
    return list(texts_by_path)
