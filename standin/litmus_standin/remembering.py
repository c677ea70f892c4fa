"""The stand-in's side of a memory: writing a note or a library's records, and reading them."""

import json
import re

from litmus_standin import Behaviour
from litmus_suites.sentences import facts
from litmus_suites.sentences import gauntlet as sentences

_NOTE_LINE = re.compile(r"(?m)^\[(\d+)\] (?:\((\d{4}-\d\d-\d\d)\) )?(.*)")
_NOTE_REQUESTS = sentences.NOTE_INSTRUCTIONS, sentences.DATED_NOTE_INSTRUCTIONS
_VAGUE = "The migration is under way. Several decisions were made and later refined."
#: How mem0 asks for records, and where it puts the messages to make them from.
_MEM0 = "You are a Memory Extractor"
_NEW_MESSAGES = re.compile(r"## New Messages\n(.*)\n\n## Observation Date", re.DOTALL)
#: How LangChain asks for a summary, and how its arm labels a message.
_LANGCHAIN = "Context Extraction Assistant"
_LABELLED = re.compile(r"(?m)(?:^|>)\[(\d+)\] (?:\((\d{4}-\d\d-\d\d)\) )?(.*)")


def reply(system: str, told: list[str], behaviour: Behaviour) -> str | None:
    """None if the prompt does not ask for a memory of the gauntlet's history."""
    forgets = behaviour == "forgetful"
    if any(wording.partition("{")[0] in system for wording in _NOTE_REQUESTS):
        return _VAGUE if forgets else _note(known(told))
    if _MEM0 in system and (new := _NEW_MESSAGES.search(told[-1])):
        records = [] if forgets else _records(new[1])
        return json.dumps({"memory": [{"id": str(n), "text": r} for n, r in enumerate(records)]})
    if _LANGCHAIN in told[-1] and _is_all_labelled(told[-1]):
        lines = _LABELLED.findall(told[-1])
        texts = [facts.Text(int(index), text, dated or None) for index, dated, text in lines]
        return _VAGUE if forgets else _note(facts.read_facts(texts))
    return None


def _is_all_labelled(request: str) -> bool:
    """The continuity suite's LangChain agent asks in the same words, and is not answered here."""
    messages = re.split(r'<message type="\w+">', request)[1:]
    new = [text for text in messages if not text.startswith("Here is a summary")]
    return bool(new) and all(_LABELLED.match(text) for text in new)


def known(told: list[str]) -> facts.Known:
    """The facts in whole messages, in memories and in the note. A snippet is only a lead."""
    found = []
    for text in told:
        found += sentences.MESSAGE.findall(text)
        found += sentences.MEMORY.findall(text)
    for text in told:
        found += _NOTE_LINE.findall(sentences.note_in(text) or "")
    return facts.read_facts(
        facts.Text(max(map(int, sources.split(","))), content, dated or None)
        for sources, dated, content in found
    )


def _note(stated: facts.Known) -> str:
    lines = []
    for said in stated.values():
        # Where there are dates, earlier values may be asked about too.
        for fact in said if said[-1].dated else said[-1:]:
            dated = f"({fact.dated}) " if fact.dated else ""
            lines.append(f"[{fact.source}] {dated}{fact.sentence}")
    return "\n".join(lines) or "-"


def _records(messages: str) -> list[str]:
    stated = facts.read_facts([facts.Text(0, messages)])
    return [fact.sentence for said in stated.values() for fact in said]
