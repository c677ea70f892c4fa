"""What went wrong in a path, in plain sentences. None claims more than its exhibit shows."""

import re
from collections import defaultdict

from litmus.reports.exhibits import Exhibit
from litmus.reports.labels import client_label
from litmus.reports.text import count
from litmus_verifier.findings import CassetteFinding, FieldFinding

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
_FATES = {
    "never-established": "never obtained",
    "before-model": "never sent to the model",
    "pruned": "removed with no summary",
    "before-summary": "lost before the summary",
    "in-summary": "left out of the summary",
    "after-summary": "lost after the summary",
    "at-resume": "lost at the restart",
    "in-answer": "sent, but answered wrongly",
    "unknown": "not in the answer",
}
_CARRIERS = {"summary": "in the summary", "verbatim": "word for word"}


def facts(number: int) -> str:
    if number >= len(_NUMBERS):
        return count(number, "fact")
    return f"{_NUMBERS[number]} fact{'' if number == 1 else 's'}"


def sentence(path: CassetteFinding, exhibit: Exhibit, number: int | None = None) -> str:
    """Without its full stop. `number` counts the facts, if they are those of several paths."""
    number = number or len(exhibit.facts)
    client, were = client_label(path), "was" if number == 1 else "were"
    if exhibit.lost_at is None and exhibit.whose == "client":
        return f"{client} still sent the model {facts(number)} that should have been gone"
    if exhibit.lost_at is None:
        return f"With {client}, {facts(number)} came back, and the recording cannot tell how"
    if exhibit.lost_at not in _CAUSES:
        return f"With {client}, {facts(number)} {were} lost, and the recording cannot tell where"
    model = f"The {path.stand_in} stand-in model" if path.stand_in else path.model or "The model"
    cause = _cause(path, exhibit)
    if path.fault and cause != _SPOILED:
        cause += " (in a test where litmus spoiled a summary)"
    cause = cause.format(client=client, model=model, cut=exhibit.cut)
    return f"{cause}, and {facts(number)} {were} lost"


def _cause(path: CassetteFinding, exhibit: Exhibit) -> str:
    place, change = exhibit.lost_at or "", exhibit.change
    if exhibit.cut and place in _CUTS:
        return _CUTS[place]
    if place == "in-summary" and exhibit.whose == "client":
        return _after_a_poor_summary(path)
    if place == "before-summary" and change and change.kind == "reset":
        return "{client} dropped its history with no summary in its place"
    if place == "pruned" and change and change.by_server:
        return "{client} had the server clear part of its history"
    return _CAUSES[place]


def _after_a_poor_summary(path: CassetteFinding) -> str:
    if _ACCEPTED not in (path.reason or ""):
        return "{client} did not restore what a summary had left out"
    return _SPOILED if path.fault else "{client} went on with a failed summary"


def other_reasons(path: CassetteFinding) -> str:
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
    return {
        sentence(path, group[0], sum(len(each.facts) for each in group)): group
        for group in alike.values()
    }


def account(path: CassetteFinding, exhibits: list[Exhibit]) -> list[str]:
    """Every sentence on a path."""
    sentences = [f"{each}." for each in by_sentence(path, exhibits)]
    if reasons := other_reasons(path):
        sentences.append(f"{reasons[0].upper()}{reasons[1:]}.")
    return sentences


def must_be_gone(fact: FieldFinding) -> bool:
    """Whether its scenario wants it absent. An exact one is then one that was not answered."""
    if fact.exact:
        return fact.observed != fact.expected
    return fact.lost_at is None


def fate(path: CassetteFinding, fact: FieldFinding) -> str:
    if fact.exact and must_be_gone(fact):
        return "gone, as it should be"
    if fact.exact:
        return _how_it_was_kept(fact)
    if path.verdict == "INCONCLUSIVE":
        return "not judged"
    return _FATES[fact.lost_at] if fact.lost_at else "came back"


def _how_it_was_kept(fact: FieldFinding) -> str:
    if seen := [_CARRIERS[each] for each in fact.carried_by if each in _CARRIERS]:
        return f"kept {' and '.join(seen)}"
    return "kept, with an encrypted summary" if fact.carried_by else "answered, but not seen sent"


def blame(path: CassetteFinding, fact: FieldFinding) -> str:
    if path.verdict != "FAIL" or fact.whose is None:
        return ""
    return "cannot tell" if fact.whose == "unknown" else fact.whose


def extent(path: CassetteFinding) -> str:
    """How much a failed path lost, in a few words."""
    wrong = [fact for fact in path.fields if not fact.exact]
    if lost := sum(fact.lost_at is not None for fact in wrong):
        return f"lost {lost} of {len(path.fields)}"
    if wrong:
        return f"{len(wrong)} came back"
    return "no fact lost" if path.fields else "no answer"
