"""Finds the suite file that a run or a rollout came from.

The store has the suite's name, and its path as it was typed in some working folder that is not known. So the
path is tried from each folder that is likely, and a file counts only if it holds a suite of that name. Where
that leaves none or several, the user must choose, since cases in the wrong suite would go unnoticed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.units import listed
from nofluke.core.workspace import shown
from nofluke.engine.request import PathLike
from nofluke.features.cases.request import AddRequest
from nofluke.features.cases.suite_files import reads_cases_from, suite_files_in
from nofluke.readers.environment import dotenv_applied
from nofluke.store.location import STORE_FOLDER, Location
from nofluke.suitefile.load import DEFAULT_NAME, find_suite, suite_name


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceSuite:
    """What a store knows of the suite behind a run or a rollout."""

    of: str  # that run or rollout, for messages
    name: str
    path: str | None  # of the file or its folder
    store: Location
    had_default_path: bool = False  # none was typed, so it was nofluke.yaml or a Suite built in Python


def suite_to_add_to(given: PathLike | None, request: AddRequest, source: SourceSuite | None) -> Path:
    """The suite that the user chose, or one that reads the file that they chose, or else the source."""
    if source is None or (given and not request.suite_is_hint):
        return find_suite(Path(given or DEFAULT_NAME))
    hinted = _suite_at(Path(given or DEFAULT_NAME))
    matches = _matching_files(source, hinted)
    if request.to:
        known = [*matches, hinted] if hinted else matches
        for file in [*known, *suite_files_in(request.to.parent)]:
            if reads_cases_from(file, request.to):
                return file
        if known:  # the file is a draft, so no suite is changed
            return known[0]
    if len(matches) == 1:
        return matches[0]
    problem = "whose file cannot be found under that name"
    if matches:
        problem = f"which could be any of {listed([shown(file) for file in matches])}"
    raise SuiteError(
        f'{source.of} is of the suite "{source.name}", {problem}. '
        "Name the suite to add to: nofluke cases add --suite FILE"
    )


def _matching_files(source: SourceSuite, hinted: Path | None) -> list[Path]:
    """The files with the source's name, from the surest way of looking that finds any."""
    for paths in _places_to_look(source, hinted):
        files = dict.fromkeys(file.parent.resolve() / file.name for file in _suites_at(paths))
        if matches := [file for file in files if _name_in(file) == source.name]:
            return matches
    return []


def _places_to_look(source: SourceSuite, hinted: Path | None) -> Iterator[list[Path]]:
    folders = [hinted.parent, Path()] if hinted else [Path()]
    store_folder = source.store.file.parent
    is_beside_a_suite = not source.store.url and store_folder.name == STORE_FOLDER
    typed = DEFAULT_NAME if source.had_default_path else source.path
    if typed:
        path = Path(typed)
        file_name = path.name if path.suffix in (".yaml", ".yml") else DEFAULT_NAME
        if is_beside_a_suite:
            # Before an absolute path, which leads back to the original if the project was copied.
            if not path.is_absolute():
                yield [store_folder.parent / path]
            yield [store_folder.parent / file_name]
        yield [folder / path for folder in folders]
        yield [folder / file_name for folder in folders]
    if source.path is None:  # with a path, a file of another name is another suite
        if is_beside_a_suite:
            yield suite_files_in(store_folder.parent)
        yield [file for folder in folders for file in suite_files_in(folder)]


def _suites_at(paths: Iterable[Path]) -> list[Path]:
    return [file for file in map(_suite_at, paths) if file]


def _suite_at(path: Path) -> Path | None:
    try:
        return find_suite(path)
    except SuiteError:
        return None


def _name_in(suite_file: Path) -> str | None:
    try:
        with dotenv_applied(suite_file.parent):  # the name may hold a variable
            return suite_name(suite_file)
    except SuiteError:
        return None
