"""`--shard K/N`: recording one share of a plan."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from litmus_format.errors import Refused
from litmus_format.events import Slot
from litmus_format.manifest import MOST_SHARDS, Shard, share_of


class Share(NamedTuple):
    """The share that the user asked for."""

    number: int
    of: int

    def take(self, slots: Sequence[Slot]) -> list[Slot]:
        return list(share_of(slots, self.number, self.of))

    def under(self, conditions: object) -> Shard:
        """`conditions` is whatever, besides their slots, the shards of a plan must agree on."""
        spelled = msgspec.json.encode(conditions, order="deterministic")
        return Shard(self.number, self.of, hashlib.sha256(spelled).hexdigest())


def parse_share(text: str | None) -> Share | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS):
        raise Refused(
            f"--shard takes K/N, such as 2/4, and not {text!r}. "
            f"K counts from 1 to N, and N is at most {MOST_SHARDS:,}."
        )
    return Share(int(found[1]), int(found[2]))
