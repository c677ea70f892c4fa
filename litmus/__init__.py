"""litmus shows what an AI agent lost when its context was compacted, and who lost it.

The names below are the public API (docs/api.md). Each is imported when it is first used, so that
the command line and the pytest plugin start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from litmus.api import explain as explain
    from litmus.api import open as open
    from litmus.api import redact as redact
    from litmus.api import replay as replay
    from litmus.api import reproduce as reproduce
    from litmus.api import verify as verify
    from litmus.replaying.playback import Replay as Replay
    from litmus.reproducing.results import Reproduction as Reproduction
    from litmus.sharing.copying import Redacted as Redacted
    from litmus.testing.persister import VcrPersister as VcrPersister
    from litmus_adapters.clients.base import Client as Client
    from litmus_adapters.errors import ClientError as ClientError
    from litmus_adapters.errors import TurnFailed as TurnFailed
    from litmus_adapters.memory.base import Arm as Arm
    from litmus_adapters.memory.base import Endpoint as Endpoint
    from litmus_adapters.memory.base import SearchingArm as SearchingArm
    from litmus_adapters.memory.base import Snippet as Snippet
    from litmus_conversation.traits import Selector as Selector
    from litmus_conversation.traits import Traits as Traits
    from litmus_explain.results import Explanation as Explanation
    from litmus_explain.transcript import Transcript as Transcript
    from litmus_format.errors import BadEvidence as BadEvidence
    from litmus_format.errors import Diverged as Diverged
    from litmus_format.errors import LitmusError as LitmusError
    from litmus_format.errors import Refused as Refused
    from litmus_format.limits import Limits as Limits
    from litmus_verifier.findings import Audit as Audit

_EXPORTS = {
    "litmus.api": ("explain", "open", "redact", "replay", "reproduce", "verify"),
    "litmus.reproducing.results": ("Reproduction",),
    "litmus_explain.results": ("Explanation",),
    "litmus.testing.persister": ("VcrPersister",),
    "litmus.replaying.playback": ("Replay",),
    "litmus.sharing.copying": ("Redacted",),
    "litmus_adapters.clients.base": ("Client",),
    "litmus_adapters.errors": ("ClientError", "TurnFailed"),
    "litmus_adapters.memory.base": ("Arm", "Endpoint", "SearchingArm", "Snippet"),
    "litmus_format.errors": ("BadEvidence", "Diverged", "LitmusError", "Refused"),
    "litmus_format.limits": ("Limits",),
    "litmus_conversation.traits": ("Selector", "Traits"),
    "litmus_verifier.findings": ("Audit",),
    "litmus_explain.transcript": ("Transcript",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'litmus' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
