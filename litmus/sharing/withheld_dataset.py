"""`redact --withhold dataset`: a second pass over a redacted copy, which encrypts."""

from pathlib import Path

import msgspec

from litmus_format import events
from litmus_format.bundles import StoredFile, cassettes_at
from litmus_format.cassette import Cassette
from litmus_format.errors import Refused
from litmus_format.events import Part
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_redaction.rewrite import write_copy
from litmus_suites.gauntlet.dataset import Dataset
from litmus_verifier.gauntlet import withheld

_REPORT = """## litmus report

This run's dataset may not be passed on, so all that could quote it is withheld. Whoever has the
dataset's file can derive every result, offline and without quota:

    litmus verify . --dataset FILE
"""


def withhold_dataset(source: Path, copy: Path, signer: SigningKey, limits: Limits) -> int:
    """Rewrite `copy`, a redacted folder of `source`. Returns how many parts were replaced."""
    keys = _keys_by_cassette(source, limits)
    return sum(_withhold(entry, keys, signer, limits) for entry in cassettes_at(copy, limits))


def _keys_by_cassette(source: Path, limits: Limits) -> dict[str, tuple[str, bytes]]:
    """From the originals, since the ordinary pass may take something out of a dataset."""
    keys = {}
    for entry in cassettes_at(source, limits):
        cassette = entry.cassette(limits)
        if cassette.replaced.intersection(cassette.note_parts("dataset")):
            raise Refused(
                f"The dataset in {entry.name} is redacted already, so its file could not open it. "
                "Withhold it from the original run."
            )
        if dataset := cassette.note("dataset", Dataset):
            keys[cassette.digest] = dataset.digest(), withheld.key_of(dataset)
    if not keys:
        raise Refused(f"{source} holds no gauntlet, so there is no dataset to withhold.")
    return keys


def _withhold(
    entry: StoredFile, keys: dict[str, tuple[str, bytes]], signer: SigningKey, limits: Limits
) -> int:
    """Rewrite one cassette in place, and the reports beside it. Returns the parts replaced."""
    cassette = entry.cassette(limits)
    if cassette.opening.slot.suite != "gauntlet":
        return 0
    lines = entry.file.read_bytes().splitlines(keepends=True)
    replacements = _replacements(cassette, lines, keys.get(cassette.digest))
    with entry.file.open("wb") as copy:
        write_copy(lines, copy, cassette.digest, replacements, signer)
    if cassette.digest in keys:  # read it back, as an auditor will
        withheld.open_with(entry, entry.cassette(limits), dict([keys[cassette.digest]]))
    # They quote questions, answers and sources.
    (entry.file.parent / "results.json").unlink(missing_ok=True)
    (entry.file.parent / "report.md").write_text(_REPORT, "utf-8")
    return len(replacements)


def _replacements(
    cassette: Cassette, lines: list[bytes], key: tuple[str, bytes] | None
) -> dict[Part, bytes]:
    def locked(*parts: Part) -> bytes:
        if key is None:  # the attempt stopped as its dataset was being written
            return withheld.PLACEHOLDER
        return withheld.lock(b"".join(lines[part - 1] for part in parts), *key)

    replacements = {}
    for _, segment in cassette.find(events.Segment):
        body = replacements[segment.body] = locked(segment.body, segment.chunks)
        replacements[segment.chunks] = msgspec.json.encode(events.ChunkTable((len(body),), (0,)))
    for part in cassette.parts.keys() - replacements.keys() - _harmless(cassette):
        replacements[part] = locked(part)
    return replacements


def _harmless(cassette: Cassette) -> set[Part]:
    """The settings, addresses and headers."""
    parts: set[Part] = set()
    for _, event in cassette.events:
        if isinstance(event, events.Note) and event.name not in ("dataset", "selection"):
            parts.update(event.body)
        elif isinstance(event, events.Request):
            parts.update((event.url, event.headers))
        elif isinstance(event, events.Response):
            parts.add(event.headers)
    return parts
