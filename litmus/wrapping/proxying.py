"""Starting the proxy, in a folder that is removed even if litmus is killed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from litmus_adapters.leftovers import disposable_folder

if TYPE_CHECKING:
    from litmus_proxy.proxy import Proxy


@contextmanager
def run_proxy(
    environment: Mapping[str, str] = os.environ, *, early: bool = False
) -> Iterator["Proxy"]:
    # A refusal or a dry run should not wait for it to load.
    from litmus_proxy.proxy import start_proxy

    with (
        disposable_folder("litmus-ca-") as folder,
        start_proxy(folder, environment, early=early) as proxy,
    ):
        yield proxy
