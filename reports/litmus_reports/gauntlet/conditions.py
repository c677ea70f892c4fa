"""How a gauntlet run was made, as labelled lines. What nobody supplied is `unknown`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import sha256

from litmus_reports.gauntlet.run import GauntletRun
from litmus_reports.text import some_of
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.totals import arm_label

_MOST_HASHES = 5
#: A condition whose name begins so counts one kind of flaw in a benchmark's file.
_FLAW = "in the file: "
_LABELS = {"dataset": "dataset hash", "arm": "arm options", "history": "histories"}
#: These describe a live model's server.
_OF_THE_SERVER = ("endpoint", "hardware", "context size")


def conditions(run: GauntletRun) -> dict[str, str]:
    values: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for cassette in run.cassettes:
        for label, value in _conditions_of(cassette):
            values[label][value] = None
    lines = {label: some_of(list(distinct)) for label, distinct in values.items()}
    for label in values.keys() & {"engines", "model", "set by litmus"}:  # each may hold commas
        lines[label] = "; ".join(values[label])
    if len(digests := sorted(values.get("dataset hash", ()))) > _MOST_HASHES:
        joint = sha256("".join(digests).encode()).hexdigest()
        lines["dataset hash"] = f"{len(digests):,} histories, together {joint}"
    if flaws := _flaws(run.cassettes):
        lines["file's flaws"] = flaws
    for label in _OF_THE_SERVER:
        if not run.stand_in:
            lines.setdefault(label, "unknown")
        elif label == "endpoint" or lines.get(label) == "unknown":
            lines.pop(label, None)
    return lines


def _conditions_of(cassette: CassetteFinding) -> Iterator[tuple[str, str]]:
    stand_in = f"the {cassette.stand_in} stand-in" if cassette.stand_in else None
    whose = f" ({arm_label(cassette)})" if cassette.adapter else ""
    yield "model", stand_in or f"{cassette.model or 'unknown'}{whose}"
    if cassette.adapter_settings:
        yield "set by litmus", " ".join(cassette.adapter_settings) + whose
    models = cassette.totals.models if cassette.totals else {}
    for model in models:
        if model != cassette.model:
            served = ", played by the stand-in" if stand_in else ""
            yield "other models", f"{model} ({arm_label(cassette)}{served})"
    for label, value in cassette.conditions.items():
        if label == "engine":
            yield "engines", f"{arm_label(cassette)}: {value}"
        elif label == "code_sha256":
            yield "code's SHA-256", f"{value} ({arm_label(cassette)})"
        elif label == "judge":
            yield label, stand_in or value
        elif label not in ("label", "generated") and not label.startswith(_FLAW):
            yield _LABELS.get(label, label), value


def _flaws(cassettes: list[CassetteFinding]) -> str:
    histories = {cassette.conditions.get("dataset"): cassette.conditions for cassette in cassettes}
    flaws: Counter[str] = Counter()
    for own in histories.values():
        for label, number in own.items():
            if label.startswith(_FLAW) and number.isdecimal() and len(number) < 10:
                flaws[label.removeprefix(_FLAW)] += int(number)
    return "; ".join(f"{what}: {number:,}" for what, number in sorted(flaws.items()))
