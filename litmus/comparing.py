"""What differs between two cassettes or runs: verdicts, carried facts and requests."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from litmus.masked_requests import MaskedRequests, differing
from litmus_conversation.clients import traits_of
from litmus_conversation.dialects import dialect_for
from litmus_format.bundles import Entry, find
from litmus_format.cassette import Cassette
from litmus_format.events import Slot
from litmus_format.limits import Limits
from litmus_proxy.replay import differences
from litmus_proxy.replay.masks import Masks
from litmus_verifier.audit import require_sound
from litmus_verifier.findings import CassetteFinding, FieldFinding
from litmus_verifier.policy import Policy

_Side = tuple[Entry, CassetteFinding]

_MOST_REQUESTS = 3


@dataclass(frozen=True)
class Comparison:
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
) -> list[Comparison]:
    pair = partial(_compare, ignore=ignore, limits=limits, only_verdicts=only_verdicts)
    left, right = _sides(a, limits), _sides(b, limits)
    if len(left) == len(right) == 1:
        ((left_label, first),), ((right_label, second),) = left.items(), right.items()
        label = " / ".join(dict.fromkeys([left_label, right_label]))
        return [pair(label, first, second)]
    return [pair(name, left.get(name), right.get(name)) for name in left | right]


def _sides(path: Path, limits: Limits) -> dict[str, _Side]:
    found = require_sound(path, Policy(limits=limits))
    entries = {entry.name: entry for folder in find(path, limits) for entry in folder.cassettes}
    sides, seen = {}, Counter[str]()
    for finding in found.cassettes:
        if finding.signer:
            label = (
                _slot_label(finding) if finding.plan else finding.path
            )  # a test's has only its name
            seen[label] += 1
            sides[label + f" ({seen[label]})" * (seen[label] > 1)] = entries[finding.path], finding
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
) -> Comparison:
    names = a[0].name if a else None, b[0].name if b else None
    if not (a and b):
        return Comparison(label, *names, [f"only in {'A' if a else 'B'}"], [])
    results = list(_results(a[1], b[1], with_carriers=not only_verdicts))
    if only_verdicts:
        return Comparison(label, *names, results, [])
    requests = _requests(a[0].cassette(limits), b[0].cassette(limits), a[1], b[1], ignore)
    return Comparison(label, *names, results, list(requests))


def _results(a: CassetteFinding, b: CassetteFinding, with_carriers: bool) -> Iterator[str]:
    def way(field: FieldFinding | None) -> str:
        if field is None:
            return "not asked"
        if field.lost_at:
            return f"lost {field.lost_at}"
        return " + ".join(field.carried_by) if with_carriers else "kept"

    rows: list[tuple[str, object, object]] = [("verdict", a.verdict, b.verdict)]
    left, right = ({field.name: field for field in side.fields} for side in (a, b))
    rows += [(name, way(left.get(name)), way(right.get(name))) for name in left | right]
    for x, y in zip(a.probes, b.probes, strict=False):
        rows.append((x.id, x.fault or "grounded", y.fault or "grounded"))
    yield from (f"{name}: {old} -> {new}" for name, old, new in rows if old != new)


def _requests(
    a: Cassette, b: Cassette, found_a: CassetteFinding, found_b: CassetteFinding, ignore: list[str]
) -> Iterator[str]:
    sides, statuses, settings = [], [], []
    for cassette, found in ((a, found_a), (b, found_b)):
        # Runs with different seeds differ in every value, and that is no news.
        places = [
            cassette.setup.places,
            {f.name: f.expected for f in found.fields},
        ]
        traits = traits_of(cassette) if found.adapter else None
        only_models = all(dialect_for(exchange.url) for exchange in cassette.exchanges)
        masks = Masks(ignore, traits, places, cassette.limits, issued_ids=only_models)
        settings.append((traits, places, only_models))
        sides.append(requests := MaskedRequests(cassette, masks))
        statuses.append([playable.exchange.status or "none" for playable in requests.playables])
    if len(statuses[0]) != len(statuses[1]):
        yield f"requests: {len(statuses[0])} -> {len(statuses[1])}"
    answered = enumerate(zip(*statuses, strict=False), start=1)
    changes = [f"request {n}: status {old} -> {new}" for n, (old, new) in answered if old != new]
    yield from changes[:_MOST_REQUESTS]
    indices = differing(sides[0], sides[1], masked_alike=settings[0] == settings[1])
    for index in indices[:_MOST_REQUESTS]:
        old, new = (side.whole(index) for side in sides)
        yield f"request {index + 1}:"
        yield from (f"  {line}" for line in differences.describe(old, new))
    if rest := indices[_MOST_REQUESTS:]:
        yield f"and {len(rest)} later requests differ"
