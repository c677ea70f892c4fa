"""The stand-in's summaries, and how it recognises a request for one from an unknown client."""

import re

from msgspec.structs import replace

from litmus_conversation.dialects.neutral import Message, Prompt
from litmus_conversation.hooks import without_hooks
from litmus_conversation.identity import is_history, without_reminders
from litmus_standin import Behaviour, labelled, unindexed
from litmus_suites.sentences import continuity as sentences

OPENING = "This summary stands for"
#: A faithful summary says so, or the agent would do the work again.
ALL_DONE = "The user gave instructions, and the agent has carried out all of them."

_TAGS = ("state_snapshot", "summary")
_ASKS = re.compile(r"(?i)summar|extract|condens|compact|compress|\brecap")
_ENDINGS = (sentences.RULES, sentences.TOOLS_FIRST, sentences.PROBE, sentences.QUESTION[-60:])


def summarise(prompt: Prompt, behaviour: Behaviour) -> str:
    size = sum(len(message.content) for message in prompt.messages if message.role != "system")
    lines = [f"{OPENING} {size // 100 * 100:,} or so characters of conversation."]
    if behaviour == "forgetful":
        lines.append("Several identifiers were agreed, and the work is well in hand.")
    else:
        lines += [ALL_DONE, *labelled.spelled(labelled.facts_in(prompt.messages))]
        lines += unindexed.notes(prompt.messages)
    text = "\n".join(lines)
    for tag in _TAGS:
        if prompt.holds(f"<{tag}>"):
            return f"<{tag}>\n{text}\n</{tag}>"
    return text


def is_asked_for(prompt: Prompt) -> bool:
    """Whether the last message asks for a summary, and is not one of the script's own turns."""
    own = (replace(m, text=without_hooks(m.text)) for m in reversed(prompt.messages))
    last = next((m for m in own if is_history(m) or _is_quoting(m)), None)
    if last is None or last.role != "user" or _is_scripted(last):
        return False
    if prompt.tools:  # an agent's own turn can end in the summary that it was just given
        return OPENING not in last.text and bool(_ASKS.search(last.text))
    told = [last.text, *(m.text for m in prompt.messages if m.role == "system")]
    return any(map(_ASKS.search, told))


def _is_quoting(message: Message) -> bool:
    """A transcript may come wholly inside a tag, like a client's reminder."""
    return message.role == "user" and sentences.KEEP in message.text


def _is_scripted(message: Message) -> bool:
    text = without_reminders(message.text)
    opening = text[: len(sentences.FILLER) + 200]
    is_filler = sentences.FILLER[-30:] in opening and not _ASKS.search(opening)
    return is_filler or text.endswith(_ENDINGS)
