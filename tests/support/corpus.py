"""The stored runs and their pinned results. `make pins` runs this, to pin today's."""

import json
from pathlib import Path

import litmus
from litmus_reports.text import to_json

ROOT = Path(__file__).parents[2]
FIRST = ROOT / "cassettes" / "corpus" / "scoring-1"
#: Each file of pinned results, with the runs that they are of.
RUNS = {bundle.with_suffix(".jsonl"): bundle for bundle in sorted(FIRST.parent.glob("*/*.zip"))} | {
    FIRST / "codex-websocket.jsonl": ROOT / "tests" / "data" / "codex-websocket",
    FIRST / "examples.jsonl": FIRST / "examples",
}
_OF_A_CASSETTE = {"path", "digest", "integrity", "problem", "claim", "scoring", "rests_on_replaced"}
_OF_ITS_SUBJECT = {"suite", "source", "adapter", "boundary", "fault", "tokens"}
_OF_ITS_RESULT = {"verdict", "reason", "reasons", "fields", "probes", "totals"}


def results(pins):
    """What `verify --json` gives today, as pairs of a key and one of its values."""
    withheld_datasets = list(pins.parent.glob(f"{pins.stem}.*.json"))
    audit = json.loads(to_json(litmus.verify(RUNS[pins], datasets=withheld_datasets)))
    rows = [["ok", audit["ok"]]]
    for cassette in audit["cassettes"]:
        rows.append(["cassettes", {key: cassette[key] for key in _OF_A_CASSETTE | _OF_ITS_SUBJECT | _OF_ITS_RESULT}])
    return rows + [[key, value] for key in ("rates", "runs") for value in audit[key]]


def pinned(pins):
    return [json.loads(line) for line in pins.read_text("utf-8").splitlines()]


if __name__ == "__main__":
    for pins in RUNS:
        lines = [json.dumps(row, sort_keys=True, separators=(",", ":")) + "\n" for row in results(pins)]
        pins.write_text("".join(lines), "utf-8")
