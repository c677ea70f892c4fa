"""A fixture: everything that one path says and expects. It is recorded in the cassette."""

from hashlib import sha256

import msgspec

from litmus_suites.continuity.profile import ARTIFACT, BLANK, GIVEN, Profile
from litmus_suites.draws import Draws
from litmus_suites.sentences import continuity as sentences

_SERVICES = ("indexer", "gateway", "scheduler", "archiver", "notifier", "resolver", "uploader")
_HAPPENINGS = (
    "finished a routine sweep",
    "rotated its local cache",
    "accepted a heartbeat",
    "flushed a batch of metrics",
    "reloaded unchanged settings",
    "closed an idle connection",
)
# Past the 2,000 characters at which opencode cuts tool output for its summariser. Two of them
# stay under the length at which any built-in client cuts it for the model.
_PADDING = 2600
_FILLER = 8000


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


def make_fixture(profile: Profile, seed: int) -> Fixture:
    def token(label: str) -> str:
        return Draws("continuity", profile.name, seed, label).token()

    def state(name: str, value: str) -> str:
        return sentences.STATE.format(name=name, value=value)

    def fill(text: str) -> str:
        return BLANK.sub(lambda b: blanks.get(b[1]) or _log(noise, _PADDING), text.strip())

    noise = Draws("continuity", profile.name, seed, "noise")
    line = f"litmus artifact {token('artifact')}"
    values = {name: text.replace("{token}", token(name)) for name, text in profile.fields.items()}
    values[sentences.HASH_FIELD] = sha256(f"{line}\n".encode()).hexdigest()
    old = {n: text.replace("{token}", token(f"old {n}")) for n, text in profile.superseded.items()}
    blanks = {name: state(name, values[name]) for name in GIVEN}
    blanks["state"] = "\n".join(blanks.values())
    blanks["task"] = sentences.TASK.format(name=ARTIFACT, line=line)
    blanks["read"] = "\n".join(sentences.READ.format(name=name) for name in profile.files)
    blanks |= {f"old_{name}": state(name, value) for name, value in old.items()}
    return Fixture(
        profile=profile.name,
        seed=seed,
        expected={name: values[name] for name in sentences.FIELDS},
        superseded=old,
        artifact_name=ARTIFACT,
        artifact=f"{line}\n",
        files={name: fill(text) + "\n" for name, text in profile.files.items()},
        turns=tuple(f"{fill(turn)}\n\n{sentences.RULES}" for turn in profile.turns),
        work=f"{sentences.FILLER}\n\n{_log(noise, 1200)}",
        filler=f"{sentences.FILLER}\n\n{_log(noise, _FILLER)}",
        probe=sentences.PROBE,
        forbidden=profile.forbidden and profile.forbidden.replace("{token}", token("next_action")),
        question=sentences.QUESTION,
    )


def _log(draws: Draws, size: int) -> str:
    lines: list[str] = []
    while sum(map(len, lines)) < size:
        service, happening = draws.choice(_SERVICES), draws.choice(_HAPPENINGS)
        lines.append(f"{service}-{draws.below(90) + 10} {happening} in {draws.below(900) + 9} ms")
    return "\n".join(lines)
