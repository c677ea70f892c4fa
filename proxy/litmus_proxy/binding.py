"""What belongs to one of the proxy's ports."""

from collections import Counter
from dataclasses import dataclass, field

from litmus_proxy.route import Route
from litmus_proxy.tap import Tap


@dataclass
class Unrecorded:
    """What a listener saw and did not store."""

    #: Connections that were passed on, still encrypted, by their host.
    tunnelled: Counter[str] = field(default_factory=Counter)
    #: Why requests were refused, and how often.
    refused: Counter[str] = field(default_factory=Counter)
    refused_hosts: set[str] = field(default_factory=set)
    #: For each decrypted host, whether a program ever took litmus's certificate for it.
    trusted: dict[str, bool] = field(default_factory=dict)

    @property
    def distrusted(self) -> list[str]:
        return [host for host, ever in self.trusted.items() if not ever]


@dataclass(frozen=True)
class Binding:
    route: Route
    tap: Tap | None
    unrecorded: Unrecorded = field(default_factory=Unrecorded)
