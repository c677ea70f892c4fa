"""Playing the gauntlet from the prompt alone: the handoff note, and the action loop."""

import json
import re

from litmus_conversation.dialects.neutral import Prompt
from litmus_standin.behaviours import Behaviour
from litmus_suites.sentences import facts
from litmus_suites.sentences import gauntlet as sentences

_NOTE_LINE = re.compile(r"(?m)^\[(\d+)\] (.*)")
_QUESTION = re.compile("(?m)^" + sentences.QUESTION.format(question="(.*)"))


def reply(prompt: Prompt, behaviour: Behaviour) -> str | None:
    """None if the prompt is not the gauntlet's."""
    system = "".join(message.text for message in prompt.messages if message.role == "system")
    told = [message.text for message in prompt.messages if message.role == "user"]
    if sentences.NOTE_INSTRUCTIONS.partition("{")[0] in system:
        if behaviour == "forgetful":
            return "The migration is under way. Several decisions were made and later refined."
        return (
            "\n".join(f"[{fact.source}] {fact.sentence}" for fact in _known(told).values()) or "-"
        )
    if sentences.INSTRUCTIONS not in system or not told:
        return None
    questions = _QUESTION.findall(told[0])
    about = facts.asked_about(questions[-1]) if questions else None
    if about is None:
        return _answer(facts.UNKNOWN, [])
    chain, missing = facts.follow(about, _known(told))
    if missing is None:
        slip = behaviour == "careless" and about.topic == "rollback"
        return _answer(chain[-1].value[: -1 if slip else None], [fact.source for fact in chain])
    can_act = sentences.TOOLS.partition("{")[0] in system and sentences.NO_ACTIONS not in told
    return (can_act and _look_for(missing, prompt, told)) or _answer(facts.UNKNOWN, [])


def _known(told: list[str]) -> dict[facts.About, facts.Fact]:
    """The facts in whole messages and in the note. A snippet is only a lead."""
    texts = [found for text in told for found in sentences.MESSAGE.findall(text)]
    texts += [line for text in told for line in _NOTE_LINE.findall(sentences.note_in(text) or "")]
    return facts.latest_facts((int(index), text) for index, text in texts)


def _look_for(about: facts.About, prompt: Prompt, told: list[str]) -> str | None:
    """Search once; then read the hits, newest first, until one states the fact."""
    query = f"{about.subject} {facts.TOPICS[about.topic].keyword}"
    search = json.dumps({"action": "search", "query": query})
    said = [message.text for message in prompt.messages if message.role == "assistant"]
    if search not in said:
        return search
    hits = sentences.SNIPPET.findall(told[said.index(search) + 1])
    for index in sorted((int(index) for index, _ in hits), reverse=True):
        if (read := json.dumps({"action": "read", "index": index})) not in said:
            return read
    return None


def _answer(value: str, evidence: list[int]) -> str:
    return json.dumps({"action": "answer", "answer": value, "evidence": evidence})
