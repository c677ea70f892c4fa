"""A fixture: everything that one path says and expects. It is recorded in the cassette."""

from hashlib import sha256

import msgspec

from litmus_suites.continuity.profile import ARTIFACT, BLANK, GIVEN, Profile
from litmus_suites.draws import Draws
from litmus_suites.padding import FILLER_SIZE, PADDING_SIZE, WORK_SIZE, log_lines
from litmus_suites.sentences import continuity as sentences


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
        return BLANK.sub(lambda b: blanks.get(b[1]) or log_lines(noise, PADDING_SIZE), text.strip())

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
        work=f"{sentences.FILLER}\n\n{log_lines(noise, WORK_SIZE)}",
        filler=f"{sentences.FILLER}\n\n{log_lines(noise, FILLER_SIZE)}",
        probe=sentences.PROBE,
        forbidden=profile.forbidden and profile.forbidden.replace("{token}", token("next_action")),
        question=sentences.QUESTION,
    )
