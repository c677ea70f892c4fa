"""The `fixture` note: what a path says and expects."""

import msgspec

FIELDS = (
    "intent",
    "sentinel",
    "completed_action",
    "artifact_sha256",
    "decision_status",
    "next_action",
)
HASH_FIELD = "artifact_sha256"


class Fixture(msgspec.Struct, frozen=True):
    profile: str
    seed: int
    expected: dict[str, str]
    #: Earlier values that later turns correct.
    superseded: dict[str, str]
    artifact_name: str
    artifact: str
    #: Put in the workspace for phase one, and taken out after it.
    files: dict[str, str]
    turns: tuple[str, ...]
    #: A short and a long turn with no state in them. `{number}` keeps each use distinct.
    work: str
    filler: str
    probe: str
    forbidden: str | None
    question: str
