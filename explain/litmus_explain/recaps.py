"""The recap: the user's messages that are not kept for sure, to give to the agent again."""

from collections.abc import Sequence
from typing import NamedTuple

from litmus_conversation.habits import Habits
from litmus_conversation.hooks import RECAP_OPENING, is_recap
from litmus_conversation.threads import Thread
from litmus_explain.following import Followed
from litmus_explain.messages import UserMessage, messages_in
from litmus_explain.results import Session

_HEADING = (
    f"{RECAP_OPENING} These are earlier messages of mine, oldest first. Many are dealt with, and "
    "anything that I said later overrules them. Follow what still applies, and do not redo any."
)
_RETRACTING = "I had taken back these of my earlier messages. Do not follow them."
_LONGEST = 8000
#: For the first and last lines, and for the dash and the line break of each message.
_FRAME, _ITEM_FRAME = 300, 3


class Recap(NamedTuple):
    messages: Sequence[str] = ()
    #: How many more there was no room for.
    left_out: int = 0
    heading: str = _HEADING

    @property
    def text(self) -> str:
        lines = [self.heading, *map(_item, self.messages)]
        if self.left_out:
            lines.append(f"There was no room for {self.left_out:,} more of them.")
        return "\n".join(lines) + "\n"


def recap_text(session: Session) -> str:
    return Recap(session.recap, session.recap_left_out).text


def recap_of(missing: list[Followed]) -> Recap:
    """In the order in which they were said, so that a later word overrules an earlier one."""
    room = _LONGEST - _FRAME
    chosen = {}
    for followed in sorted(missing, key=_newest_of_rank, reverse=True):
        text = _with_question(followed.message)
        size = len(text) + _ITEM_FRAME * (1 + text.count("\n"))
        if size <= room:
            room -= size
            chosen[followed] = text
    messages = [chosen[followed] for followed in missing if followed in chosen]
    return Recap(messages, len(missing) - len(messages))


def retraction(thread: Thread, habits: Habits | None) -> Recap:
    """What a recap in the context has, although the user had taken it back."""
    given = "".join(
        f"{entry.message.text}\n" for entry in thread.context if is_recap(entry.message)
    )
    said = messages_in(thread, [habits] if habits else [])
    standing = {_with_question(each) for each in said if each.entry not in thread.withdrawn}
    undone = dict.fromkeys(text for text in map(_with_question, said) if text not in standing)
    return Recap([text for text in undone if f"\n{_item(text)}\n" in given], heading=_RETRACTING)


def _item(text: str) -> str:
    return "- " + text.replace("\n", "\n  ")


def _newest_of_rank(followed: Followed) -> tuple[float, int]:
    return followed.rank, followed.message.entry.line


def _with_question(message: UserMessage) -> str:
    if not message.question:
        return message.text
    return f"[in reply to your “{message.question}”] {message.text}"
