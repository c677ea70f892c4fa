"""The client of a replay: set up as it was recorded, with credentials that are made up."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from litmus.recording.continuity.client import ClientUnderTest, disposable_folders
from litmus.recording.services import STAND_IN_KEY, STAND_IN_ORIGIN
from litmus_adapters.clients.base import Client, write_file
from litmus_adapters.clients.home_files import HomeFiles
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.wire import split_url
from litmus_proxy.route import Route

_MODEL = re.compile(r"\w[\w./:@\[\]-]*")


def subject_of(
    cassette: Cassette,
    driver: type[Client],
    binary: Path,
    config: tuple[str, ...],
    files: HomeFiles | None,
) -> ClientUnderTest:
    setup = cassette.setup
    model = setup.default_model or setup.model or driver.default_model
    if not _MODEL.fullmatch(model):
        raise Refused(f"{cassette.name} names the model {model!r}, which is not a model's name.")
    path = split_url(setup.base_url or driver.default_base_url).path
    if not re.fullmatch(r"[\w./-]*", path):
        raise Refused(f"{cassette.name} has the base path {path!r}, which replay cannot serve.")
    version, base_url = driver.find_version(binary), STAND_IN_ORIGIN + path
    subject = ClientUnderTest(
        driver, binary, version, model, base_url, STAND_IN_KEY, None, config, files
    )
    if not (setup.subscription and driver.made_up_login(_headers(cassette))):
        return subject
    # A login goes through HTTPS_PROXY, to the client's own provider unless another was named.
    named = base_url.replace("http:", "https:", 1) if setup.base_url else None
    return replace(subject, base_url=named, api_key=None)


@contextmanager
def folders_for(subject: ClientUnderTest, cassette: Cassette) -> Iterator[dict[str, Path]]:
    with disposable_folders(subject) as folders:
        if not subject.api_key:
            for name, content in subject.driver.made_up_login(_headers(cassette)).items():
                write_file(folders["home"] / name, content)
        yield folders


def route_to(server: str, subject: ClientUnderTest, cassette: Cassette) -> Route:
    """Every call that is let in goes to `server`."""
    if subject.api_key:
        return Route(subject.base_url, divert=server)
    named = urlsplit(subject.base_url or "").hostname
    # A provider may send an account on to a host of its region.
    origins = (split_url(exchange.url).origin for exchange in cassette.exchanges)
    recorded = {re.sub(r"^\w+://|:\d+$", "", origin) for origin in origins}
    return Route(hosts=frozenset(filter(None, [named, *recorded])), login=True, divert=server)


def _headers(cassette: Cassette) -> dict[str, str]:
    """Those of all its requests. A credential's value was never stored, but its name was."""
    headers = {}
    for exchange in cassette.exchanges:
        for name, value in exchange.request_headers:
            headers[name.lower()] = value
    return headers
