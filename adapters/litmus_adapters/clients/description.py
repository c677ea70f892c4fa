"""An agent that speaks the Agent Client Protocol, described as data (docs/api.md)."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

import msgspec

from litmus_adapters.clients.home_files import HomeLayout, Table
from litmus_conversation.traits import Traits
from litmus_format.errors import Refused, unknown_name
from litmus_format.events import NAME_PATTERN
from litmus_suites.actions import Abilities, Boundary, Need

BLANKS = ("api_key", "base_url", "home", "model", "workspace")
#: Braces round one word. Those of JSON, and a shell's `${name}`, are left alone.
BLANK = re.compile(r"(?<!\$)\{([a-z_]+)\}")


class Description(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    command: str
    model: str
    base_url: str
    key_variable: str
    arguments: tuple[str, ...] = ()
    package: str = ""
    validated: tuple[str, ...] = ()
    #: Whether a live run without `--model` leaves out whatever has the blank `{model}`.
    chooses_model: bool = False
    newer_flags: dict[str, str] = {}
    environment: dict[str, str] = {}
    #: Files for its home. A table is written as JSON.
    files: dict[str, str | Table] = {}
    #: Its settings, as JSON, go to a file in its home or into a variable.
    settings: Table = {}
    settings_file: str | None = None
    settings_variable: str | None = None
    #: The prompt that makes it compact.
    compact: str | None = None
    #: As for `--client-config`: what makes it compact by itself after 10,000 tokens or so.
    low_limit: dict[str, str | int | float | bool] = {}
    resume: bool = True
    traits: Traits = Traits()
    abilities: Abilities = Abilities()
    #: As for `--client-config`: what switches an ability on, for a scenario that needs it.
    needs: dict[Need, dict[str, str | int | float | bool]] = {}
    #: The same, for a run with the user's settings or files: what switches hooks and plugins on.
    customised: dict[str, str | int | float | bool] = {}
    home: HomeLayout = HomeLayout()

    @property
    def boundaries(self) -> tuple[Boundary, ...]:
        possible: dict[Boundary, object] = {
            "none": True,
            "manual": self.compact,
            "auto": self.low_limit,
            "resume": self.resume,
            "manual+resume": self.compact and self.resume,
            "repeated": self.compact or self.low_limit,
        }
        return tuple(boundary for boundary, can in possible.items() if can)


def parse_description(text: str, source: str) -> Description:
    try:
        document = tomllib.loads(text)
        _require_known(document, Description, "key")
        _require_known(document.get("traits"), Traits, "trait")
        description = msgspec.convert(document, Description)
        _check(description)
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{source} is not TOML: {error}.") from None
    except msgspec.ValidationError as error:
        raise Refused(f"{source}: {str(error).replace('$.', '')}. See docs/api.md.") from None
    except Refused as error:
        raise Refused(f"{source}: {error}") from None
    return description


def _require_known(table: object, kind: type[msgspec.Struct], noun: str) -> None:
    if not isinstance(table, dict):
        return
    for key in table:
        if key not in kind.__struct_fields__:
            raise unknown_name(noun, key, kind.__struct_fields__)


def _check(agent: Description) -> None:
    if not re.match(NAME_PATTERN, agent.name):
        raise Refused("`name` takes lower-case letters, digits and hyphens.")
    if not re.match(r"https?://[^/\s]", agent.base_url):
        raise Refused("`base_url` is the provider's own, such as https://api.openai.com/v1.")
    only_variables = all(key.isupper() for key in agent.low_limit)
    has_settings = agent.settings or not only_variables
    if has_settings and not (agent.settings_file or agent.settings_variable):
        raise Refused("Say where its settings go, with `settings_file` or `settings_variable`.")
    for name in filter(None, [*agent.files, agent.settings_file]):
        if PureWindowsPath(name).anchor or ".." in PurePosixPath(name.replace("\\", "/")).parts:
            raise Refused(f"The file {name!r} must be inside the agent's home.")
    if any(not name or "=" in name for name in agent.environment):
        raise Refused("A name in `environment` is empty, or has `=` in it.")
    texts = list(_texts([agent.arguments, agent.environment, agent.files, agent.settings]))
    blanks = {blank for text in texts for blank in BLANK.findall(text)}
    if unknown := blanks - set(BLANKS):
        raise unknown_name("blank", min(unknown), BLANKS)
    if "base_url" not in blanks:
        raise Refused("Nothing has the blank {base_url}, so the agent's calls would miss litmus.")
    for pattern in (*agent.traits.volatile_text, agent.home.skipping or ""):
        try:
            re.compile(pattern)
        except re.error as error:
            raise Refused(f"The pattern {pattern!r} cannot be used: {error}.") from None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for element in value:
            yield from _texts(element)
    elif not isinstance(value, int | float):
        raise Refused(f"JSON has no date or time. Put {value} in quotes.")
