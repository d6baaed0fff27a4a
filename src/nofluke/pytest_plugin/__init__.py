"""The pytest plugin: a suite file as a test, and a marker that repeats an ordinary test under a gate.

This file holds pytest's hooks, and is the one to read first. The plugin decides nothing itself: both
kinds of test run as `nofluke.run` does. pytest loads this file in every project that has nofluke installed,
so it must not import the rest of nofluke until a hook meets a test that needs it.
"""

import contextlib
import inspect
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

MARKER = "nofluke"
MORE_FLAG = "--nofluke-more"
SUMMARY_PROPERTY = "nofluke"  # the name of the user property that holds a test's line of the summary


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nofluke")
    group.addoption("--nofluke-profile", metavar="NAME", help="apply this profile to suite files")
    group.addoption("--nofluke-store", metavar="PATH", help="where runs are stored")
    group.addoption(
        MORE_FLAG,
        nargs="?",
        const="",
        metavar="N",
        help="continue each test that was undecided, with up to N more calls",
    )


def pytest_load_initial_conftests(args: list[str]) -> None:
    """Lets the flag stand without a number. argparse would take a path after it for its value."""
    if MORE_FLAG in args:
        from nofluke.core.optional_number import with_number_or_blank

        args[:] = with_number_or_blank(args, MORE_FLAG)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "nofluke(repeats=5, pass_rate='100%'): repeat the test, and gate its pass rate"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not _is_suite_file(file_path, parent.session):
        return None
    from nofluke.pytest_plugin.suites import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Fails a marked test that would be rerun until it passes, which voids the gate's error rate."""
    if item.get_closest_marker(MARKER) and _reruns_until_green(item):
        pytest.fail(
            "nofluke refuses to run under a plugin that reruns until green. Turn reruns off", pytrace=False
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Has pytest run a marked test's repeats in place of its one call."""
    marker = item.get_closest_marker(MARKER)
    if marker is None or not isinstance(item, pytest.Function):  # a suite file has the marker too
        return (yield)
    from nofluke.pytest_plugin.repeated_tests import RepeatedTest

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item, "runtest", RepeatedTest(item, marker).run)
        return (yield)


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs a marked async test that no other plugin has taken. None leaves a test to the other hooks."""
    if not pyfuncitem.get_closest_marker(MARKER) or not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    import asyncio

    # `funcargs` also holds fixtures that the function does not take, such as the autouse ones.
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    asyncio.run(pyfuncitem.obj(**arguments))
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    """Lists each decision. They travel as user properties, which also arrive from xdist's workers."""
    reports = [*terminalreporter.stats.get("passed", ()), *terminalreporter.stats.get("failed", ())]
    lines = [line for report in reports for name, line in report.user_properties if name == SUMMARY_PROPERTY]
    if lines:
        terminalreporter.section("nofluke")
        terminalreporter.write_line("\n".join(lines))


def _is_suite_file(path: Path, session: pytest.Session) -> bool:
    """True for `nofluke.yaml`, for `*.nofluke.yaml`, and for a suite that is named on the command line."""
    if path.suffix not in (".yaml", ".yml"):
        return False
    has_suite_name = path.stem == "nofluke" or path.stem.endswith(".nofluke")
    # `nofluke init --ci` gives its workflows that name too.
    is_ci_workflow = path.parent.name == ".gitlab" or path.parent.parts[-2:] == (".github", "workflows")
    if has_suite_name and not is_ci_workflow:
        return True
    # A YAML file on the command line may be meant for another plugin, so it must look like a suite.
    return session.isinitpath(path) and re.search(rb"\btargets?\b", path.read_bytes()) is not None


def _reruns_until_green(item: pytest.Item) -> bool:
    """Whether pytest-rerunfailures, pytest-retry or flaky would run this test again after a failure."""
    has_flaky_decorator = hasattr(getattr(item, "obj", None), "_flaky_max_runs")
    if item.get_closest_marker("flaky") or has_flaky_decorator:
        return True
    config = item.config
    for setting in ("reruns", "retries"):
        with contextlib.suppress(ValueError):  # the plugin that has this setting is not installed
            count = config.getoption(setting, None) or config.getini(setting) or 0
            if int(count):
                return True
    return bool(config.getoption("force_flaky", False) or config.getoption("force_reruns", 0))
