"""Suite files as tests, and a marker that repeats a test under a gate.

pytest loads this for every project, so the rest of nofluke is imported only when something needs it.
"""

import contextlib
import inspect
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

_SUFFIXES = (".yaml", ".yml")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nofluke")
    group.addoption("--nofluke-profile", metavar="NAME", help="apply this profile to suite files")
    group.addoption("--nofluke-store", metavar="PATH", help="where runs are stored")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "nofluke(repeats=5, pass_rate='100%'): repeat the test, and gate its pass rate"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in _SUFFIXES:
        return None
    is_a_workflow = file_path.parent.name == ".gitlab" or file_path.parts[-3:-1] == (".github", "workflows")
    is_named_so = file_path.stem.rpartition(".")[2] == "nofluke" and not is_a_workflow
    if not is_named_so and not (
        parent.session.isinitpath(file_path) and re.search(rb"\btargets?\b", file_path.read_bytes())
    ):
        return None
    from nofluke.pytest_plugin.suites import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)


def _reruns_until_green(item: pytest.Item) -> bool:
    option = item.config.getoption
    if item.get_closest_marker("flaky") or hasattr(getattr(item, "obj", None), "_flaky_max_runs"):
        return True
    for name in ("reruns", "retries"):
        with contextlib.suppress(ValueError):  # the plugin that has this setting is not installed
            if int(option(name, None) or item.config.getini(name) or 0):
                return True
    return bool(option("force_flaky", False) or option("force_reruns", 0))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("nofluke") and _reruns_until_green(item):
        pytest.fail(
            "nofluke refuses to run under a plugin that reruns until green. Turn reruns off", pytrace=False
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if not isinstance(item, pytest.Function) or not (marker := item.get_closest_marker("nofluke")):
        return (yield)
    from nofluke.pytest_plugin.repeated_tests import Repeater

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item, "runtest", Repeater(item, marker).run)
        return (yield)


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """For an async test that no other plugin has taken."""
    if not pyfuncitem.get_closest_marker("nofluke") or not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    import asyncio

    asyncio.run(
        pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})
    )
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = (
        report for outcome in ("passed", "failed") for report in terminalreporter.stats.get(outcome, ())
    )
    if lines := [value for report in reports for name, value in report.user_properties if name == "nofluke"]:
        terminalreporter.section("nofluke")
        terminalreporter.write_line("\n".join(lines))
