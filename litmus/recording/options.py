"""What every recording command is told."""

import hashlib
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from litmus.recording.interrupted import Interrupted
from litmus.recording.runs import Run
from litmus.version import VERSION
from litmus_format.errors import Refused
from litmus_format.events import Slot, Source
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.manifest import MOST_SHARDS, Shard, share_of
from litmus_format.notes import Setup
from litmus_proxy.budget import Budget
from litmus_proxy.providers import Api
from litmus_proxy.route import parse_base_url
from litmus_standin import Behaviour


class Share(NamedTuple):
    """`--shard K/N`: the share of a plan that the user asked for."""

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


@dataclass(frozen=True)
class Options:
    """Nothing records without one, and making one checks that the user chose live or stand-in."""

    output: Path
    allow_live: bool = False
    stand_in: Behaviour | None = None
    model: str | None = None
    base_url: str | None = None
    #: The APIs that `base_url` is for, where the user has said.
    apis: tuple[Api, ...] = ()
    api_key_env: str | None = None
    #: Whether LITMUS_API_KEY is meant for `base_url`.
    own_key: bool = True
    key: Path | None = None
    jobs: int = 1
    resume: Path | None = None
    timeout: float = 180
    max_requests: int | None = None
    max_tokens: int | None = None
    limits: Limits = DEFAULT_LIMITS
    #: A dry run calls nothing, so it need not say which model it would call.
    dry_run: bool = False
    shard: Share | None = None

    def __post_init__(self) -> None:
        gave_both = self.allow_live and self.stand_in
        gave_neither = not (self.allow_live or self.stand_in)
        if gave_both or (gave_neither and not self.dry_run):
            raise Refused(
                "Give exactly one of --allow-live (calls a real endpoint, and may spend quota) and "
                "--stand-in faithful|forgetful|careless (offline). Nothing was started."
            )
        if self.stand_in and self.base_url:
            raise Refused("--base-url names a live endpoint, so it goes with --allow-live.")
        if self.base_url is not None:
            parse_base_url(self.base_url)
        elif self.apis:
            raise Refused("--api names the API of a --base-url, and none was given.")

    @property
    def source(self) -> Source:
        return "stand-in" if self.stand_in else "live"

    def interrupted(self, suite: str) -> Interrupted | None:
        """The run that `--resume` names, once it is seen to be of this kind."""
        if self.resume is None:
            return None
        earlier = Interrupted(self.resume, SigningKey.load(self.key), self.limits)
        plan = earlier.manifest.plan
        if {slot.suite for slot in plan.slots} != {suite}:
            raise Refused(
                f"That run is not of the {suite} suite, so this command cannot resume it."
            )
        names_a_model = self.allow_live or self.stand_in
        if names_a_model and (plan.source, plan.stand_in) != (self.source, self.stand_in):
            flag = f"--stand-in {plan.stand_in}" if plan.stand_in else "--allow-live"
            raise Refused(f"That run was recorded with {flag}. Resume it the same way.")
        share = Share(plan.shard.number, plan.shard.of) if plan.shard else None
        if self.shard and self.shard != share:
            number, of = self.shard
            raise Refused(f"That run is not shard {number}/{of}. Resume it without --shard.")
        return earlier

    def to_record(self, slots: Sequence[Slot], resuming: Interrupted | None) -> list[Slot]:
        """The slots of a plan that are this run's to record."""
        if resuming:
            return resuming.unsealed()
        return self.shard.take(slots) if self.shard else list(slots)

    def start_run(
        self, slots: Sequence[Slot], resuming: Interrupted | None = None, conditions: object = None
    ) -> Run:
        """Sign the whole plan. Its shards join only if they give the same `conditions`."""
        assert not self.dry_run
        key = SigningKey.load(self.key)
        shard = self.shard.under(conditions) if self.shard else None
        return Run(
            self.output, key, slots, self.source, self.stand_in, self.limits, resuming, shard
        )

    @cached_property
    def budget(self) -> Budget:
        """One for all the runs that a command makes."""
        return Budget(self.max_requests, self.max_tokens)

    def api_key(self, *variables: str) -> str | None:
        """The key in `--api-key-env`, or else in the first of `variables` that has one."""
        if self.api_key_env:
            variables = (self.api_key_env,)
        for name in variables:
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise Refused(f"The key in {name} has characters that no header can carry.")
                return key
        if self.api_key_env:
            # Not repeated here: people put the key itself in its variable's place.
            raise Refused(
                "The variable that --api-key-env names is not set. Give its name, not a key."
            )
        return None


def base_setup() -> Setup:
    return Setup(litmus=VERSION, platform=f"{platform.system()} {platform.machine()}")
