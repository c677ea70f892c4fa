from contextlib import contextmanager

import pytest

from litmus.wrapping.proxying import run_proxy
from litmus_proxy.route import Route
from litmus_proxy.tap import Tap
from support import forge


@pytest.fixture
def through():
    """Records what is sent to the base URL that it gives, into made.cassette.jsonl."""

    @contextmanager
    def record(upstream, budget=None):
        with (
            forge.recording() as recorder,
            run_proxy() as proxy,
            proxy.listen(Route(f"{upstream.url}/v1"), Tap(recorder, budget=budget)) as listener,
        ):
            yield listener.base_url

    return record
