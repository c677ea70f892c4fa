"""What went wrong in a path, and in all of them. No sentence claims more than its excerpts show."""

from collections import Counter
from dataclasses import dataclass, field

from litmus_reports import labels
from litmus_reports.lost_at import LOST_AT
from litmus_reports.text import count, one_line
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.losses import Loss

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
#: The reasons that `sentence` says in other words.
_RETOLD = {"lost", "came-back"}
_SPOILED = "{client} went on with a summary that litmus had spoiled"
_LONGEST_REASON = 240


@dataclass
class Failure:
    """The paths that one client failed for one cause. The first stands for them all."""

    #: None if they failed for something else than their facts.
    loss: Loss | None
    paths: list[CassetteFinding] = field(default_factory=list)
    #: How many went wrong in each path.
    facts: list[int] = field(default_factory=list)

    @property
    def is_on_purpose(self) -> bool:
        return bool(self.loss and self.paths[0].stand_in and self.loss.whose != "client")


def failures_of(paths: list[CassetteFinding]) -> list[Failure]:
    """The commonest first, but what a stand-in does on purpose last."""
    alike: dict[object, Failure] = {}
    for path in paths:
        if path.verdict != "FAIL":
            continue
        if not (path.losses and _RETOLD.intersection(path.reasons)):
            cause = labels.client_label(path), path.reason
            alike.setdefault(cause, Failure(None)).paths.append(path)
            continue
        for losses in by_sentence(path).values():
            failure = alike.setdefault(_sentence(path, losses[0], 1), Failure(losses[0]))
            failure.paths.append(path)
            failure.facts.append(sum(len(loss.facts) for loss in losses))
    return sorted(alike.values(), key=lambda failure: (failure.is_on_purpose, -len(failure.paths)))


def headline(paths: list[CassetteFinding]) -> list[str]:
    """One cause leads only if it is the whole story. Otherwise the verdicts do, as in the table."""
    failures, tally = failures_of(paths), labels.tally(paths)
    if len(failures) == 1:
        return [_told(failures[0]), tally]
    if failures:
        lost = sum(len(loss.facts) for path in paths for loss in path.losses if loss.lost_at)
        total = [f"In all, {_were_lost(lost)}."] if lost else []
        return [tally, *total, f"The first of {len(failures):,} findings: {_told(failures[0])}"]
    if labels.worst(paths) == "PASS":
        client, *others = set(labels.client_labels(paths).values())
        return ["No client lost a fact." if others else f"{client} lost no fact.", tally]
    reasons = Counter(path.reason for path in paths if path.verdict == "INCONCLUSIVE")
    return [tally, f"The commonest reason for INCONCLUSIVE: {reasons.most_common(1)[0][0]}."]


def _told(failure: Failure) -> str:
    """It counts as the table's cells do, test by test, unless those differ."""
    first, tests = failure.paths[0], len(failure.paths)
    is_even = len(set(failure.facts)) <= 1
    if failure.loss:
        told = _sentence(first, failure.loss, failure.facts[0] if is_even else sum(failure.facts))
    else:
        reason = one_line(first.reason or "no reason was given", _LONGEST_REASON)
        told = f"With {labels.client_label(first)}, {reason}"
    if tests == 1:
        return f"{told}."
    return f"{told}, {'in each of' if is_even else 'in all, across'} {tests:,} tests."


def by_sentence(path: CassetteFinding) -> dict[str, list[Loss]]:
    """Losses of one cause are told together, although each has its own excerpts."""
    alike: dict[str, list[Loss]] = {}
    for loss in path.losses:
        alike.setdefault(_sentence(path, loss, 1), []).append(loss)
    told = {}
    for losses in alike.values():
        told[_sentence(path, losses[0], sum(len(loss.facts) for loss in losses))] = losses
    return told


def other_reasons(path: CassetteFinding) -> str:
    """A sentence for whatever else than its lost facts the verdict rests on."""
    reasons = "; ".join(part.text for part in path.reason_parts if part.code not in _RETOLD)
    return reasons and f"{reasons[0].upper()}{reasons[1:]}."


def _sentence(path: CassetteFinding, loss: Loss, number: int) -> str:
    """How `number` facts went wrong, without the full stop. They may be those of several paths."""
    client, facts = labels.client_label(path), _facts(number)
    if loss.lost_at is None and loss.whose == "client":
        return f"{client} still sent the model {facts} that should have been gone"
    if loss.lost_at is None:
        return f"With {client}, {facts} came back, and the recording cannot tell how"
    lost = _were_lost(number)
    if not (cause := _cause(path, loss, loss.lost_at)):
        return f"With {client}, {lost}, and the recording cannot tell where"
    if labels.faults_of(path) and cause != _SPOILED:
        cause += " (in a test where litmus spoiled a summary)"
    model = f"The {path.stand_in} stand-in model" if path.stand_in else path.model or "The model"
    cut = labels.source_label(loss.cut or "")
    return f"{cause.format(client=client, model=model, cut=cut)}, and {lost}"


def _cause(path: CassetteFinding, loss: Loss, lost_at: str) -> str:
    if loss.cut and LOST_AT[lost_at].cut:
        return LOST_AT[lost_at].cut
    if lost_at == "in-summary" and loss.whose == "client":
        if "fault-accepted" not in path.reasons:
            return "{client} did not restore what a summary had left out"
        return _SPOILED if labels.faults_of(path) else "{client} went on with a failed summary"
    if lost_at == "before-summary" and loss.change == "reset":
        return "{client} dropped its history with no summary in its place"
    if lost_at == "pruned" and loss.by_server:
        return "{client} had the server clear part of its history"
    return LOST_AT[lost_at].cause


def _were_lost(number: int) -> str:
    return f"{_facts(number)} {'was' if number == 1 else 'were'} lost"


def _facts(number: int) -> str:
    if number >= len(_NUMBERS):
        return count(number, "fact")
    return f"{_NUMBERS[number]} {'fact' if number == 1 else 'facts'}"
