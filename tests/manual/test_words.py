import re

import pytest

from tests.manual import reference
from tests.manual.pages import PAGES, prose_of
from tests.promises.test_public_names import commands
from tests.support import REPOSITORY


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.text()


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_sentences_exist_and_take_their_flags(page):
    known = dict(commands())
    for line in re.findall(r"`(nofluke [^`]+)`", prose_of(page)):
        words = tuple(line.split())
        command = known.get(words[:3]) or known[words[:1] if words[1][0] == "-" else words[:2]]
        flags = {"--help", *(flag for option in command.params for flag in option.opts)}
        assert {word for word in words if re.match(r"--?\w", word)} <= flags, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for name, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\(([\w./#:-]+)\)", prose_of(page))
    ):
        target = ((REPOSITORY / page).parent / name) if name else REPOSITORY / page
        assert target.is_file(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", prose_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"({page})" not in prose_of("README.md")] == ["README.md"]


def test_the_architecture_page_names_files_that_exist_and_every_package():
    source = REPOSITORY / "src" / "nofluke"
    paths = set(re.findall(r"`(\w+/[\w/]*(?:\.py|\.js)?)`", prose_of("docs/architecture.md")))
    assert [path for path in paths if not (source / path).exists() and not (REPOSITORY / path).exists()] == []
    packages = [*source.glob("*/__init__.py"), *source.glob("features/*/__init__.py")]
    assert {f"{file.parent.relative_to(source).as_posix()}/" for file in packages} <= paths
