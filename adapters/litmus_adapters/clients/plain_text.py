"""Refusing a text that a client would act on by itself. A fixture or dataset may be a stranger's.

The client asks litmus nothing before it does these things, so no limit on its tools stops them.
"""

import re

from litmus_format.errors import Refused
from litmus_suites import actions

#: Claude Code attaches the file that an `@` names.
_MENTIONS = (
    re.compile(r'(?<![A-Za-z0-9`])@"([^"]*)'),
    re.compile(r"(?<![A-Za-z0-9`])@((?:\\ |\S)+)"),
)
_MAY_LEAD_OUTSIDE = re.compile(r"\A[\s\ufeff]*[/\\~]|:[/\\]|\.\.[/\\]|[/\\]\.\.|\$|\A\s*\.\.")
_SLASH_COMMAND = re.compile(r"[\s\ufeff]*(/[^\s/]+)(?!\S)")
#: Claude Code runs what follows as it loads a skill.
_SKILLS_COMMAND = re.compile("!`|```!")
_QUOTED = 60


def check_script(script: actions.Script) -> None:
    for action in script.actions:
        match action:
            case actions.Say() | actions.Show() | actions.Chat():
                check_turn(action.text)
            case actions.ChatUntilCompacted():
                for text in set(action.texts):
                    check_turn(text)
            case actions.Put(is_skill=True):
                _check_skill(action.text)


def check_turn(text: str) -> None:
    if command := _SLASH_COMMAND.match(text):
        raise Refused(
            f"A turn begins with {command[1][:_QUOTED]!r}, which a client would run as a command. "
            "Put a word before it."
        )
    _check_mentions(text, "A turn")


def _check_skill(text: str) -> None:
    if mark := _SKILLS_COMMAND.search(text):
        raise Refused(f"A skill's text has {mark[0]}, which a client would run. Take it out.")
    _check_mentions(text, "A skill's text")


def _check_mentions(text: str, what: str) -> None:
    for pattern in _MENTIONS:
        for mention in pattern.finditer(text):
            if _MAY_LEAD_OUTSIDE.search(mention[1]):
                raise Refused(
                    f"{what} has {mention[0][:_QUOTED]!r}, for which a client would read a file "
                    "outside its workspace. Put it in backticks."
                )
