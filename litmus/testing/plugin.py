"""The `litmus` marker and fixture (docs/ci.md).

pytest loads this module for every suite, so it imports nothing of litmus until a test asks.
"""

import hashlib
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from litmus.testing.endpoint import ServerForTest

_ENDPOINT: "pytest.StashKey[ServerForTest]" = pytest.StashKey()
#: The test that records each cassette in this session.
_RECORDERS: "pytest.StashKey[dict[Path, str]]" = pytest.StashKey()
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("litmus").addoption(
        "--litmus-allow-live",
        action="store_true",
        help="Record the cassettes of the selected litmus tests anew. May spend quota.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "litmus(cassette=None, *, base_url=None, api=(), ignore=(), pace='instant', trust=None): "
        "replay this test's model calls from a cassette",
    )


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if isinstance(item, pytest.Function) and item.get_closest_marker("litmus"):
            # First, so that a fixture which builds an SDK's client finds the variables set.
            item.fixturenames = list(dict.fromkeys(["litmus_base_url", *item.fixturenames]))


@pytest.fixture
def litmus_base_url(request: pytest.FixtureRequest) -> Iterator[str]:
    """A base URL that replays this test's cassette. The SDKs' variables point at it too."""
    from litmus.testing.endpoint import open_endpoint
    from litmus_format.errors import LitmusError

    options: dict[str, Any] = {}
    for marker in reversed(list(request.node.iter_markers("litmus"))):
        if marker.args:
            options["cassette"] = marker.args[0]
        options |= marker.kwargs
    folder = request.path.parent
    path = folder / (options.pop("cassette", None) or _default_path(request.node))
    if options.get("trust"):
        options["trust"] = folder / options["trust"]
    live = request.config.getoption("--litmus-allow-live")
    recorders = request.config.stash.setdefault(_RECORDERS, {})
    first = recorders.setdefault(path, request.node.nodeid)
    if live and first != request.node.nodeid:
        pytest.fail(f"litmus: {first} records {path} too. Give each test its own.", pytrace=False)
    try:
        with (
            open_endpoint(path, live, options) as endpoint,
            pytest.MonkeyPatch.context() as patch,
        ):
            for name, value in endpoint.environment.items():
                patch.setenv(name, value)
            request.node.stash[_ENDPOINT] = endpoint
            yield endpoint.base_url
    except LitmusError as error:
        raise pytest.fail.Exception(f"litmus: {error}", pytrace=False) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    """Check within the test's own phase, so that a miss which it swallowed still fails it."""
    outcome = yield
    if endpoint := item.stash.get(_ENDPOINT, None):
        from litmus_format.errors import Diverged

        try:
            endpoint.check()
        except Diverged as error:
            raise pytest.fail.Exception(f"litmus: {error}", pytrace=False) from None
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


def _default_path(item: pytest.Item) -> Path:
    name = item.nodeid.partition("::")[2].replace("::", ".")
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")
    if safe != name or len(safe) > _LONGEST_NAME:  # two ids must never share a file
        safe = f"{safe[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"
    return Path("cassettes", item.path.stem, f"{safe}.cassette.jsonl")
