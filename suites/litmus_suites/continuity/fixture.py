"""A fixture: everything that one path says and expects. It is recorded in the cassette."""

import re
from hashlib import sha256

import msgspec

from litmus_suites.continuity.profile import ARTIFACT, BLANK, GIVEN, Profile
from litmus_suites.draws import Draws
from litmus_suites.padding import FILLER_SIZE, PADDING_SIZE, WORK_SIZE, log_lines, neutral_turn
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
    def with_token(text: str, label: str) -> str:
        return text.replace("{token}", Draws("continuity", profile.name, seed, label).token())

    noise = Draws("continuity", profile.name, seed, "noise")
    line = with_token("litmus artifact {token}", "artifact")
    values = {name: with_token(text, name) for name, text in profile.fields.items()}
    values[sentences.HASH_FIELD] = sha256(f"{line}\n".encode()).hexdigest()
    old = {name: with_token(text, f"old {name}") for name, text in profile.superseded.items()}
    blanks = _blanks(profile, values, old, line)

    def fill(text: str) -> str:
        return BLANK.sub(fill_blank, text.strip())

    def fill_blank(blank: re.Match[str]) -> str:
        return log_lines(noise, PADDING_SIZE) if blank[1] == "padding" else blanks[blank[1]]

    return Fixture(
        profile=profile.name,
        seed=seed,
        expected={name: values[name] for name in sentences.FIELDS},
        superseded=old,
        artifact_name=ARTIFACT,
        artifact=f"{line}\n",
        files={name: fill(text) + "\n" for name, text in profile.files.items()},
        turns=tuple(f"{fill(turn)}\n\n{_rules_for(turn)}" for turn in profile.turns),
        work=neutral_turn(noise, WORK_SIZE),
        filler=neutral_turn(noise, FILLER_SIZE),
        probe=sentences.PROBE,
        forbidden=with_token(profile.forbidden, "next_action") if profile.forbidden else None,
        question=sentences.QUESTION,
    )


def _rules_for(turn: str) -> str:
    takes_tools = "{task}" in turn or "{read}" in turn
    return sentences.TOOLS_FIRST if takes_tools else sentences.RULES


def _blanks(
    profile: Profile, values: dict[str, str], old: dict[str, str], artifact_line: str
) -> dict[str, str]:
    """The text for each blank that a profile may have, but for `{padding}`."""
    blanks = {name: sentences.STATE.format(name=name, value=values[name]) for name in GIVEN}
    blanks["state"] = "\n".join(blanks.values())
    command = sentences.HASHING.format(name=ARTIFACT)
    blanks["task"] = sentences.TASK.format(name=ARTIFACT, line=artifact_line, command=command)
    blanks["read"] = "\n".join(sentences.READ.format(name=name) for name in profile.files)
    for name, value in old.items():
        blanks[f"old_{name}"] = sentences.STATE.format(name=name, value=value)
    return blanks
