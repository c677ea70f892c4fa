"""What went wrong in a path, in plain sentences. None claims more than its exhibit shows."""

import re
from collections import defaultdict

from litmus_reports.exhibits import Exhibit
from litmus_reports.labels import client_label
from litmus_reports.text import count
from litmus_verifier.findings import CassetteFinding

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
#: The parts of a reason that these sentences say in other words.
_RETOLD = re.compile(r"lost .* \([a-z-]+\)|the model was still given .*, which should be gone")
_ACCEPTED = "the client accepted a failed compaction"
_SPOILED = "{client} went on with a summary that litmus had spoiled"

_CAUSES = {
    "never-established": "{model} did not carry out a step that it was given",
    "before-model": "{client} did not pass all of its input on to the model",
    "pruned": "{client} removed part of its history without summarising it",
    "before-summary": "{client} dropped part of the conversation before it was summarised",
    "in-summary": "{model} left things out of its summary for {client}",
    "after-summary": "{client} did not pass the whole summary on to the model",
    "at-resume": "{client} did not restore the whole session after a restart",
    "in-answer": "{model} answered wrongly, although {client} had sent it the facts",
}
_CUTS = {
    "before-model": "{client} cut {cut} before the model saw it",
    "pruned": "{client} cut {cut} in its history, with no summary",
    "before-summary": "{client} cut {cut} before summarising it",
    "at-resume": "{client} cut {cut} when it resumed the session",
}


def _facts(number: int) -> str:
    if number >= len(_NUMBERS):
        return count(number, "fact")
    noun = "fact" if number == 1 else "facts"
    return f"{_NUMBERS[number]} {noun}"


def were_lost(number: int) -> str:
    return f"{_facts(number)} {'was' if number == 1 else 'were'} lost"


def sentence(path: CassetteFinding, exhibit: Exhibit, number: int) -> str:
    """How `number` facts went wrong, without the full stop. They may be those of several paths."""
    client = client_label(path)
    facts = _facts(number)
    if exhibit.lost_at is None and exhibit.whose == "client":
        return f"{client} still sent the model {facts} that should have been gone"
    if exhibit.lost_at is None:
        return f"With {client}, {facts} came back, and the recording cannot tell how"
    lost = were_lost(number)
    if exhibit.lost_at not in _CAUSES:
        return f"With {client}, {lost}, and the recording cannot tell where"
    cause = _cause(path, exhibit)
    if path.fault and cause != _SPOILED:
        cause += " (in a test where litmus spoiled a summary)"
    cause = cause.format(client=client, model=_model(path), cut=exhibit.cut)
    return f"{cause}, and {lost}"


def _model(path: CassetteFinding) -> str:
    if path.stand_in:
        return f"The {path.stand_in} stand-in model"
    return path.model or "The model"


def _cause(path: CassetteFinding, exhibit: Exhibit) -> str:
    lost_at, change = exhibit.lost_at or "", exhibit.change
    if exhibit.cut and lost_at in _CUTS:
        return _CUTS[lost_at]
    if lost_at == "in-summary" and exhibit.whose == "client":
        return _after_a_poor_summary(path)
    if lost_at == "before-summary" and change and change.kind == "reset":
        return "{client} dropped its history with no summary in its place"
    if lost_at == "pruned" and change and change.by_server:
        return "{client} had the server clear part of its history"
    return _CAUSES[lost_at]


def _after_a_poor_summary(path: CassetteFinding) -> str:
    if _ACCEPTED not in (path.reason or ""):
        return "{client} did not restore what a summary had left out"
    return _SPOILED if path.fault else "{client} went on with a failed summary"


def _other_reasons(path: CassetteFinding) -> str:
    """All of the path's reason but the lost facts."""
    reasons = (path.reason or "").split("; ")
    if path.verdict == "FAIL":
        reasons = [reason for reason in reasons if not _RETOLD.fullmatch(reason)]
    return "; ".join(reasons)


def failed_by_its_facts(path: CassetteFinding) -> bool:
    return any(map(_RETOLD.fullmatch, (path.reason or "").split("; ")))


def by_sentence(path: CassetteFinding, exhibits: list[Exhibit]) -> dict[str, list[Exhibit]]:
    """Exhibits of one cause are told together, although each has its own quotes."""
    alike = defaultdict(list)
    for exhibit in exhibits:
        alike[sentence(path, exhibit, 1)].append(exhibit)
    told = {}
    for group in alike.values():
        number = sum(len(exhibit.facts) for exhibit in group)
        told[sentence(path, group[0], number)] = group
    return told


def account(path: CassetteFinding, exhibits: list[Exhibit]) -> list[str]:
    """A sentence for each cause of loss, and one for whatever else the verdict rests on."""
    sentences = [f"{each}." for each in by_sentence(path, exhibits)]
    if reasons := _other_reasons(path):
        sentences.append(f"{reasons[0].upper()}{reasons[1:]}.")
    return sentences
