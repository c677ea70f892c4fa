"""The `litmus` marker and fixture (docs/ci.md).

pytest loads this module for every suite, so it imports nothing of litmus until a test asks.
"""

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from litmus.testing.endpoint import ServerForTest

_ENDPOINT: "pytest.StashKey[ServerForTest]" = pytest.StashKey()
#: The test that records each cassette in this session.
_RECORDERS: "pytest.StashKey[dict[Path, str]]" = pytest.StashKey()
#: The cassettes that no test uses. Under xdist only the workers know, and they tell.
_UNUSED: "pytest.StashKey[list[str]]" = pytest.StashKey()
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("litmus")
    group.addoption(
        "--litmus-allow-live",
        action="store_true",
        help="Record the cassettes of the selected litmus tests. May spend quota.",
    )
    group.addoption(
        "--litmus-record",
        choices=("all", "new"),
        help="With --litmus-allow-live. all (the default): every request goes live. "
        "new: only those that match nothing in the test's cassette.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--litmus-record") and not config.getoption("--litmus-allow-live"):
        raise pytest.UsageError("--litmus-record calls the live model: add --litmus-allow-live.")
    config.addinivalue_line(
        "markers",
        "litmus(cassette=None, *, base_url=None, api=(), ignore=(), ignore_request=(), "
        "allow_host=(), pace='instant', trust=None): replay this test's calls from a cassette",
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    used = []
    for item in items:
        if isinstance(item, pytest.Function) and item.get_closest_marker("litmus"):
            # First, so that a fixture which builds an SDK's client finds the variables set.
            item.fixturenames = list(dict.fromkeys(["litmus_base_url", *item.fixturenames]))
        if "litmus_base_url" in getattr(item, "fixturenames", ()):
            used.append(_arguments(item)[0])
    if used:
        from litmus.testing.unused import is_whole_suite, unused_cassettes

        if is_whole_suite(config):
            unused = unused_cassettes({item.path for item in items}, used)
            config.stash[_UNUSED] = [os.path.relpath(path) for path in unused]
            getattr(config, "workeroutput", {})["litmus"] = config.stash[_UNUSED]


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    node.config.stash[_UNUSED] = getattr(node, "workeroutput", {}).get("litmus", [])


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if unused := config.stash.get(_UNUSED, None):
        terminalreporter.section("litmus: cassettes that no test used")
        for path in unused:
            terminalreporter.write_line(path)


@pytest.fixture
def litmus_base_url(request: pytest.FixtureRequest) -> Iterator[str]:
    """A base URL that replays this test's cassette. The SDKs' variables point at it too."""
    from litmus.testing.endpoint import open_endpoint
    from litmus_format.errors import LitmusError

    path, options = _arguments(request.node)
    live = request.config.getoption("--litmus-allow-live")
    record = (request.config.getoption("--litmus-record") or "all") if live else None
    recorders = request.config.stash.setdefault(_RECORDERS, {})
    first = recorders.setdefault(path, request.node.nodeid)
    if live and first != request.node.nodeid:
        pytest.fail(f"litmus: {first} records {path} too. Give each test its own.", pytrace=False)
    try:
        with open_endpoint(path, record, options) as endpoint, _variables(endpoint.environment):
            request.node.stash[_ENDPOINT] = endpoint
            yield endpoint.base_url
    except LitmusError as error:
        raise pytest.fail.Exception(f"litmus: {error}", pytrace=False) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    """Check within the test's own phase, so that a miss which it swallowed still fails it.

    After a miss the SDK's own error is a long way round to the cause, so litmus's takes its place.
    """
    try:
        outcome = yield
    except Exception:
        _check(item)
        raise
    _check(item)
    return outcome


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Only reports tell of every failure: unittest and subtests raise nothing from the call."""
    report = yield
    if endpoint := item.stash.get(_ENDPOINT, None):
        endpoint.take_report(report)
    return report


@contextmanager
def _variables(given: dict[str, str]) -> Iterator[None]:
    """A wider fixture may set one of them during this test, for later tests too. That stays."""
    before = {name: os.environ.get(name) for name in given}
    os.environ.update(given)
    try:
        yield
    finally:
        for name, old in before.items():
            if os.environ.get(name) != given[name]:
                continue
            if old is None:
                del os.environ[name]
            else:
                os.environ[name] = old


def _check(item: pytest.Item) -> None:
    if endpoint := item.stash.get(_ENDPOINT, None):
        from litmus_format.errors import LitmusError

        try:
            endpoint.check()
        except LitmusError as error:
            raise pytest.fail.Exception(f"litmus: {error}", pytrace=False) from None


def _arguments(item: pytest.Item) -> tuple[Path, dict[str, Any]]:
    """The test's cassette, and its markers' other arguments."""
    options: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("litmus"))):
        if marker.args:
            options["cassette"] = marker.args[0]
        options |= marker.kwargs
    folder = item.path.parent
    if options.get("trust"):
        options["trust"] = folder / options["trust"]
    return folder / (options.pop("cassette", None) or _default_path(item)), options


def _default_path(item: pytest.Item) -> Path:
    name = item.nodeid.partition("::")[2].replace("::", ".")
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")
    if safe != name or len(safe) > _LONGEST_NAME:  # two ids must never share a file
        safe = f"{safe[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"
    return Path("cassettes", item.path.stem, f"{safe}.cassette.jsonl")
