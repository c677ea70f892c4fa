"""Starting the proxy, in a folder that is removed even if litmus is killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from litmus_adapters.leftovers import disposable_folder

if TYPE_CHECKING:
    from litmus_proxy.proxy import Proxy


@contextmanager
def run_proxy() -> Iterator["Proxy"]:
    # Loading mitmproxy takes a second, which a refusal or a dry run should not wait for.
    from litmus_proxy.proxy import start_proxy

    with disposable_folder("litmus-ca-") as folder, start_proxy(folder) as proxy:
        yield proxy
