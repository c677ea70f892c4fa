"""What differs between two cassettes or runs: verdicts, carried facts and requests."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from litmus.comparing.requests import MaskedRequests, differing
from litmus_conversation.clients import traits_of
from litmus_conversation.dialects import dialect_for
from litmus_format.bundles import StoredFile, cassettes_at
from litmus_format.events import Slot
from litmus_format.limits import Limits
from litmus_proxy.replay import differences
from litmus_proxy.replay.masks import Masks
from litmus_verifier.audit import require_sound
from litmus_verifier.findings import CassetteFinding, FieldFinding
from litmus_verifier.policy import Policy

_MOST_REQUESTS = 3


class _Side(NamedTuple):
    entry: StoredFile
    finding: CassetteFinding


@dataclass(frozen=True)
class CassetteDiff:
    """Two cassettes of the same planned path. A side is None if it has no such path."""

    label: str
    a: str | None
    b: str | None
    results: list[str]
    requests: list[str]

    @property
    def differs(self) -> bool:
        return bool(self.results or self.requests)


def compare(
    a: Path, b: Path, ignore: list[str], limits: Limits, only_verdicts: bool = False
) -> list[CassetteDiff]:
    pair = partial(_compare, ignore=ignore, limits=limits, only_verdicts=only_verdicts)
    left, right = _sides(a, limits), _sides(b, limits)
    if len(left) == len(right) == 1:
        ((left_label, first),), ((right_label, second),) = left.items(), right.items()
        label = " / ".join(dict.fromkeys([left_label, right_label]))
        return [pair(label, first, second)]
    return [pair(name, left.get(name), right.get(name)) for name in left | right]


def _sides(path: Path, limits: Limits) -> dict[str, _Side]:
    found = require_sound(path, Policy(limits=limits))
    entries = {entry.name: entry for entry in cassettes_at(path, limits)}
    sides, seen = {}, Counter[str]()
    for finding in found.cassettes:
        if not finding.signer:
            continue
        # A cassette that a test recorded belongs to no plan, and has only its name.
        label = _slot_label(finding) if finding.plan else finding.path
        seen[label] += 1
        if seen[label] > 1:
            label += f" ({seen[label]})"
        sides[label] = _Side(entries[finding.path], finding)
    return sides


def _slot_label(found: CassetteFinding) -> str:
    """From the finding, so that the cassette need not be read once more."""
    slot = Slot(0, found.suite or "", found.adapter, found.profile, found.boundary, found.fault)
    return str(replace(slot, repetition=found.repetition, arm=found.arm, seed=found.seed))


def _compare(
    label: str,
    a: _Side | None,
    b: _Side | None,
    ignore: list[str],
    limits: Limits,
    only_verdicts: bool,
) -> CassetteDiff:
    name_a = a.entry.name if a else None
    name_b = b.entry.name if b else None
    if a is None or b is None:
        return CassetteDiff(label, name_a, name_b, [f"only in {'A' if a else 'B'}"], [])
    results = list(_results(a.finding, b.finding, with_carriers=not only_verdicts))
    if only_verdicts:
        return CassetteDiff(label, name_a, name_b, results, [])
    requests = _requests(_masked_requests(a, ignore, limits), _masked_requests(b, ignore, limits))
    return CassetteDiff(label, name_a, name_b, results, list(requests))


def _results(a: CassetteFinding, b: CassetteFinding, with_carriers: bool) -> Iterator[str]:
    def outcome(field: FieldFinding | None) -> str:
        if field is None:
            return "not asked"
        if field.lost_at:
            return f"lost {field.lost_at}"
        return " + ".join(field.carried_by) if with_carriers else "kept"

    rows: list[tuple[str, object, object]] = [("verdict", a.verdict, b.verdict)]
    left = {field.name: field for field in a.fields}
    right = {field.name: field for field in b.fields}
    for name in left | right:
        rows.append((name, outcome(left.get(name)), outcome(right.get(name))))
    for x, y in zip(a.probes, b.probes, strict=False):
        rows.append((x.id, x.fault or "grounded", y.fault or "grounded"))
    for name, old, new in rows:
        if old != new:
            yield f"{name}: {old} -> {new}"


def _requests(a: MaskedRequests, b: MaskedRequests) -> Iterator[str]:
    if len(a.playables) != len(b.playables):
        yield f"requests: {len(a.playables)} -> {len(b.playables)}"
    yield from islice(_statuses(a, b), _MOST_REQUESTS)
    indices = differing(a, b)
    for index in indices[:_MOST_REQUESTS]:
        yield f"request {index + 1}:"
        for line in differences.describe(a.whole(index), b.whole(index)):
            yield f"  {line}"
    if rest := indices[_MOST_REQUESTS:]:
        yield f"and {len(rest)} later requests differ"


def _statuses(a: MaskedRequests, b: MaskedRequests) -> Iterator[str]:
    for number, (left, right) in enumerate(zip(a.playables, b.playables, strict=False), start=1):
        old, new = left.exchange.status or "none", right.exchange.status or "none"
        if old != new:
            yield f"request {number}: status {old} -> {new}"


def _masked_requests(side: _Side, ignore: list[str], limits: Limits) -> MaskedRequests:
    cassette = side.entry.cassette(limits)
    # Runs with different seeds differ in every value, and that is no news.
    values = {field.name: field.expected for field in side.finding.fields}
    traits = traits_of(cassette) if side.finding.adapter else None
    only_models = all(dialect_for(exchange.url) for exchange in cassette.exchanges)
    masks = Masks(ignore, traits, [cassette.setup.places, values], limits, issued_ids=only_models)
    return MaskedRequests(cassette, masks)
