"""What a report says of the arms that are real clients."""

from collections import Counter
from collections.abc import Iterator

from litmus_reports import labels
from litmus_reports.gauntlet.run import GauntletRun
from litmus_reports.text import count
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.gauntlet.findings import Cut

_HOW = (
    "A client loads the history in parts and compacts after each. Every question goes to a copy "
    "of that session, with no tools. Its messages have no indices to cite, so arms are compared "
    "on correct answers."
)
_CEILING = (
    "The faithful stand-in's summaries keep every fact that it is shown, at any length. So a "
    "client's score here is the most that its design allows, and a real model will keep less."
)
_ADVICE = " A part may have fitted in the tail that it keeps: try a longer history or window."


def descriptions(run: GauntletRun) -> Iterator[tuple[str, str]]:
    for name in run.arms:
        if (cassette := run.cassettes_of(name)[0]).adapter:
            setup = ", ".join([labels.client_label(cassette), *labels.setting_labels(cassette)])
            yield name, f"What the client's own compaction leaves: {setup}."


def notes(run: GauntletRun) -> Iterator[str]:
    if not run.has_clients:
        return
    yield f"{_HOW} {_CEILING}" if run.stand_in == "faithful" else _HOW
    for name, arm in run.arms.items():
        own = run.cassettes_of(name)
        probes = [probe for cassette in own for probe in cassette.probes]
        for (void, why), number in Counter((p.void, p.fault) for p in probes if p.void).items():
            advice = _ADVICE if void == "not-compacted" else ""
            yield f"{name}, {number:,} of {count(arm.total, 'probe')}, {why}.{advice}"
        if cuts := [cut for probe in probes for cut in probe.cuts]:
            sources = count(sum(len(set(probe.required)) for probe in probes), "source message")
            yield f"{name}: no summary could keep {len(cuts):,} of {sources}, as {how_cut(cuts)}."
        if any(probe.reached is None and not probe.void for probe in probes):
            yield f"{name}: its summary is encrypted, so its recall is unknown."


def how_cut(cuts: list[Cut]) -> str:
    what = "tool output" if all(cut.role == "tool" for cut in cuts) else "text"
    given, size = max(cut.given for cut in cuts), min(cut.size for cut in cuts)
    if not given:
        return f"the client dropped that {what}, or its start"
    return f"the client cut {what} of {size:,}+ characters after the first {given:,} or fewer"


def spec_of(cassette: CassetteFinding) -> str:
    """As `--arms` takes it, with all that the run's flags gave the client."""
    options = [f"adapter={cassette.adapter}", f"window={cassette.conditions.get('window')}"]
    if cassette.client_version:
        options.append(f"version={cassette.client_version}")
    if (recorded := cassette.circumstances) and not cassette.stand_in:
        options.append(f"base_url={recorded.base_url}")
    if recorded and recorded.model:
        options.append(f"model={recorded.model}")
    options += [f"config={setting}" for setting in cassette.client_config]
    if cassette.client_files:
        options.append(f"files=files-{cassette.client_files.sha256:.8}")
    return f"client:{','.join(options)}"
