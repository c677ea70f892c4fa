"""Lets vcrpy and pytest-recording play litmus cassettes in process."""

from pathlib import Path
from typing import Any

from vcr.persisters.filesystem import FilesystemPersister
from vcr.request import Request

from litmus.api import StrPath
from litmus.interchange import vcr_file
from litmus.interchange.foreign import can_hold, exchanges_of
from litmus_format.errors import Refused
from litmus_format.lines import SUFFIX
from litmus_verifier.audit import open_verified
from litmus_verifier.policy import Policy

_VCRPY_SUFFIXES = (".json", ".yaml", ".yml")


class VcrPersister:
    """Give an instance to `VCR.register_persister`. It never records a litmus cassette.

    A suite's existing YAML or JSON cassettes are left to vcrpy, unless `trust` asks for seals.
    """

    def __init__(self, *, trust: StrPath | None = None) -> None:
        self._policy = Policy.trusting(trust)

    def load_cassette(
        self, cassette_path: StrPath, serializer: object = None
    ) -> tuple[list[Any], list[Any]]:
        if self._belongs_to_vcrpy(cassette_path):
            loaded: tuple[list[Any], list[Any]]
            loaded = FilesystemPersister.load_cassette(cassette_path, serializer)
            return loaded
        # A missing file raises `Refused`. Given its own error for that, vcrpy would go live.
        path = _sealed_path(cassette_path)
        held = list(filter(can_hold, exchanges_of(open_verified(path, self._policy))))
        requests = [vcr_file.as_request(exchange) for exchange in held]
        return [Request(**request) for request in requests], list(map(vcr_file.as_response, held))

    def save_cassette(
        self, cassette_path: StrPath, cassette_dict: object, serializer: object = None
    ) -> None:
        if not self._belongs_to_vcrpy(cassette_path):
            raise Refused(f"{cassette_path} is sealed. Use record_mode='none'; record with litmus.")
        FilesystemPersister.save_cassette(cassette_path, cassette_dict, serializer)

    def _belongs_to_vcrpy(self, cassette_path: StrPath) -> bool:
        path = Path(cassette_path)
        theirs = path.suffix in _VCRPY_SUFFIXES and path.is_file()
        return theirs and self._policy.trusted is None and not _sealed_path(path).exists()


def _sealed_path(cassette_path: StrPath) -> Path:
    """pytest-recording adds `.yaml` to every name."""
    path = Path(cassette_path)
    stem = path.with_suffix("") if path.suffix in _VCRPY_SUFFIXES else path
    return stem if stem.exists() else Path(str(stem).removesuffix(SUFFIX) + SUFFIX)
