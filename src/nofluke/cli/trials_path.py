"""Refuses a wrong path for `--trials`, before the job starts."""

from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.values import texts_in
from nofluke.features.stored_runs.trials.files import confirm_format
from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.load import DEFAULT_NAME, find_suite


def confirm_trials_path(path: Path, suite: str | None) -> None:
    """Raises SuiteError unless the suffix names a format, and the file is none that the suite reads."""
    confirm_format(path)
    # Cases and recorded answers have the same suffixes, and the file is emptied before they are read.
    if path.is_file() and any(file.samefile(path) for file in _files_named_in(suite, path.name)):
        raise SuiteError("the suite reads this file, and --trials would replace it. Name another", str(path))


def _files_named_in(suite: str | None, file_name: str) -> list[Path]:
    """The files of this name that the suite's text refers to. A suite that is gone or broken names none."""
    try:
        suite_file = find_suite(Path(suite or DEFAULT_NAME))
        data = parse_yaml(suite_file.read_text("utf-8-sig", "replace"), str(suite_file))
        mentions = [text for text in texts_in(data) if Path(text).name == file_name]
        files = [suite_file.parent / Path(text).expanduser() for text in mentions]
        return [file for file in files if file.is_file()]
    except (SuiteError, OSError):
        return []
