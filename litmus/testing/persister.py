"""Lets vcrpy and pytest-recording play litmus cassettes in process."""

from pathlib import Path
from typing import Any

from vcr.request import Request

from litmus.api import StrPath
from litmus_format.errors import Refused
from litmus_format.interchange import vcr_file
from litmus_format.interchange.foreign import exchanges_of
from litmus_format.lines import SUFFIX
from litmus_verifier.audit import open_verified
from litmus_verifier.policy import Policy


class VcrPersister:
    """Give an instance to `VCR.register_persister`. It plays, and never records."""

    def __init__(self, *, trust: StrPath | None = None) -> None:
        self._policy = Policy.trusting(trust)

    def load_cassette(
        self, cassette_path: StrPath, serializer: object = None
    ) -> tuple[list[Any], list[Any]]:
        # pytest-recording adds `.yaml` to every name. A missing file is not reported in vcrpy's
        # own way, because vcrpy would answer that by going live.
        stem = str(cassette_path).removesuffix(".yaml")
        path = Path(stem) if Path(stem).exists() else Path(stem.removesuffix(SUFFIX) + SUFFIX)
        held = list(filter(vcr_file.can_hold, exchanges_of(open_verified(path, self._policy))))
        requests = [vcr_file.as_request(exchange) for exchange in held]
        return [Request(**request) for request in requests], list(map(vcr_file.as_response, held))

    def save_cassette(
        self, cassette_path: StrPath, cassette_dict: object, serializer: object = None
    ) -> None:
        raise Refused(f"{cassette_path} is sealed. Use record_mode='none', and record with litmus.")
