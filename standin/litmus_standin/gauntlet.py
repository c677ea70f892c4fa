"""Playing the gauntlet from the prompt alone: the handoff note, the action loop and the judge."""

import json
import re

from litmus_conversation.dialects.neutral import Prompt
from litmus_standin import Behaviour, remembering, unindexed
from litmus_suites.sentences import facts, judge, questions
from litmus_suites.sentences import gauntlet as sentences

_QUESTION = re.compile("(?m)^" + sentences.QUESTION.format(question="(.*)"))


def reply(prompt: Prompt, behaviour: Behaviour) -> str | None:
    """None if the prompt is not the gauntlet's."""
    system = "".join(message.text for message in prompt.messages if message.role == "system")
    told = [message.text for message in prompt.messages if message.role == "user"]
    if not told:
        return None
    if told == [sentences.CHECK]:
        return '{"ok":true}'
    if judge.INSTRUCTIONS in system:
        return _judge(told[-1])
    if not sentences.is_instructions(system):
        return remembering.reply(system, told, behaviour)
    can_act = sentences.TOOLS.partition("{")[0] in system and sentences.NO_ACTIONS not in told
    asked = _asked(told)
    if (question := questions.read_question(asked)) is None:
        # It cannot answer such a question, but its search still shows the arm's recall.
        return _look_or_give_up(asked, prompt, can_act)
    reading = questions.answer(question, remembering.known(told))
    if isinstance(reading, facts.About):
        return _look_or_give_up(_query(reading), prompt, can_act)
    needs_every_hit = can_act and question.wanted == "count"
    if needs_every_hit and (action := _look_for(_query(question.about), prompt)):
        return action
    return _answer(_as_given(reading.value, question, behaviour), _cite(reading.sources, told))


def reply_to_client(prompt: Prompt, behaviour: Behaviour) -> str | None:
    """None if a client is not putting one of the gauntlet's questions."""
    told = [message.text for message in prompt.messages if message.role == "user"]
    openings = [text for text in told if sentences.CLIENT_INSTRUCTIONS in text]
    if not openings:
        return "OK" if told and sentences.CLIENT_TURN in told[-1] else None
    if question := questions.read_question(_asked(openings[-1:])):
        reading = questions.answer(question, unindexed.known(prompt.messages))
        if isinstance(reading, questions.DerivedAnswer):
            return _answer(_as_given(reading.value, question, behaviour), [])
    return _answer(facts.UNKNOWN, [])


def _as_given(value: str, question: questions.Question, behaviour: Behaviour) -> str:
    slip = behaviour == "careless" and question.about.topic == "rollback"
    return value[:-1] if slip else value


def _asked(told: list[str]) -> str:
    """A remembered message may look like a question too, but the real one follows the memory."""
    openings = [text for text in told if text.endswith(f"\n{sentences.REMINDER}")]
    found: list[str] = _QUESTION.findall(openings[0] if openings else told[0])
    return found[-1] if found else ""


def _query(about: facts.About) -> str:
    return f"{about.subject} {facts.TOPICS[about.topic].keyword}"


def _look_or_give_up(query: str, prompt: Prompt, can_act: bool) -> str:
    if can_act and (action := _look_for(query, prompt)):
        return action
    return _answer(facts.UNKNOWN, [])


def _look_for(query: str, prompt: Prompt) -> str | None:
    """Search once; then read the hits, newest first, beginning with those that state a fact."""
    search = json.dumps({"action": "search", "query": query})
    texts = [message.text for message in prompt.messages]
    if search not in texts:
        return search
    hits = sentences.SNIPPET.findall(texts[texts.index(search) + 1])
    ranks = [(bool(facts.read_facts([facts.Text(0, text)])), int(index)) for index, text in hits]
    for _, index in sorted(ranks, reverse=True):
        if (read := json.dumps({"action": "read", "index": index})) not in texts:
            return read
    return None


def _cite(sources: list[int], told: list[str]) -> list[int]:
    """A memory that was made from several messages does not say which one held the fact."""
    cited = list(sources)
    for listed, _, _ in sentences.MEMORY.findall("\n".join(told)):
        declared = [int(index) for index in listed.split(",")]
        if max(declared) in sources:
            cited += declared
    return list(dict.fromkeys(cited))


def _answer(value: str, evidence: list[int]) -> str:
    return json.dumps({"action": "answer", "answer": value, "evidence": evidence})


def _judge(case: str) -> str:
    try:
        given = json.loads(case)
        return "yes" if given["key"].casefold() == given["answer"].casefold() else "no"
    except (ValueError, LookupError, TypeError, AttributeError):
        return "no"
