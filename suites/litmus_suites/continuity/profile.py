"""Profiles: TOML templates from which a seed makes a fixture (docs/continuity.md)."""

import re
import tomllib
from collections.abc import Collection
from functools import cache
from importlib.resources import files

import msgspec

from litmus_suites.errors import SuiteError
from litmus_suites.sentences.continuity import FIELDS, HASH_FIELD

#: The fields that a profile words. The agent finds the hash for itself.
GIVEN = tuple(name for name in FIELDS if name != HASH_FIELD)
BUILT_IN = (
    "opaque-task-contract",
    "completed-artifact-unresolved-decision",
    "wait-for-user-state",
    "tool-output-state",
    "superseded-decision",
)
DEFAULT = BUILT_IN[:3]
ARTIFACT = "artifact.txt"
_DESCRIBED = "docs/continuity.md describes a profile."

BLANK = re.compile(r"\{(\w+)\}")
FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")

#: A profile's or a scenario's own name. It is sealed, and so cannot be redacted.
NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
#: What a client may write differently when it passes a value on, so that it would not be found.
UNFIT_IN_A_VALUE = re.compile(r'[`"\\\x00-\x1f]|^\s|\s$')


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    turns: tuple[str, ...]
    fields: dict[str, str]
    description: str = ""
    superseded: dict[str, str] = {}
    files: dict[str, str] = {}
    #: Text that shows, in a tool call, that the agent went on without the user.
    forbidden: str | None = None


@cache
def built_in(name: str) -> Profile:
    source = files("litmus_suites.continuity") / "profiles" / f"{name}.toml"
    return parse_profile(source.read_text("utf-8"), name)


def parse_profile(text: str, source: str) -> Profile:
    try:
        return profile_from(tomllib.loads(text), source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SuiteError(f"{source}: {error}. {_DESCRIBED}") from None


def profile_from(document: object, source: str) -> Profile:
    try:
        profile = msgspec.convert(document, Profile)
        _check_values(profile)
        _check_texts(profile)
    except ValueError as error:
        raise SuiteError(f"{source}: {error}. {_DESCRIBED}") from None
    return profile


def _check_values(profile: Profile) -> None:
    if not NAME.fullmatch(profile.name):
        raise ValueError("`name` takes up to 64 lower-case letters, digits, dots and hyphens")
    if missing := [name for name in GIVEN if name not in profile.fields]:
        raise ValueError(f"[fields] lacks {', '.join(missing)}")
    for table, values in (("fields", profile.fields), ("superseded", profile.superseded)):
        for name, value in values.items():
            where = f"{table}.{name}"
            if name not in GIVEN:
                raise ValueError(f"{where} is not one of {', '.join(GIVEN)}")
            _check_blanks(where, value, ["token"])
            if "{token}" not in value:
                raise ValueError(f"{where} has no {{token}}, so a model could guess it")
            if UNFIT_IN_A_VALUE.search(value):
                raise ValueError(
                    f"{where} has a quote, backtick, backslash, line break or outer space, "
                    "which a client may write differently"
                )
    _check_blanks("forbidden", profile.forbidden or "", ["token"])
    for name in profile.files:
        if not FILE_NAME.fullmatch(name) or name == ARTIFACT:
            raise ValueError(f"files.{name} needs a plain file name other than {ARTIFACT}")


def _check_texts(profile: Profile) -> None:
    anywhere = ["state", "padding", *GIVEN, *(f"old_{name}" for name in profile.superseded)]
    used = []
    for number, turn in enumerate(profile.turns, start=1):
        used += _check_blanks(f"turn {number}", turn, [*anywhere, "task", "read"])
    for name, text in profile.files.items():
        used += _check_blanks(f"files.{name}", text, anywhere)
    if used.count("task") != 1:
        raise ValueError("exactly one turn must hold {task}")
    if bool(profile.files) != ("read" in used):
        raise ValueError("[files] and a turn with {read} go together")
    unsaid = [name for name in GIVEN if name not in used]
    if unsaid and "state" not in used:
        raise ValueError(f"no turn or file gives {{{unsaid[0]}}} or {{state}}")


def _check_blanks(where: str, text: str, allowed: Collection[str]) -> list[str]:
    blanks = BLANK.findall(text)
    if unknown := [blank for blank in blanks if blank not in allowed]:
        choices = ", ".join(f"{{{blank}}}" for blank in allowed)
        raise ValueError(f"{where} has {{{unknown[0]}}}; it can have {choices}")
    return blanks
