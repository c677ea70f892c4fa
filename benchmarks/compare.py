"""`make bench`: litmus beside its peers on one workload, as the table of docs/performance.md."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path

import msgspec

import litmus
from benchmarks import peers, session_file, workload
from benchmarks.timing import BIN, Sample, call, medians, process

LITMUS = BIN / "litmus"
EXAMPLES = Path(__file__).parents[1] / "cassettes" / "examples"

#: A measure, litmus's figure, what it is held against, their ratio, the target, and if it is met.
Row = tuple[str, str, str, str, str, bool | None]


def at_most(
    measure: str, ours: float, peer: str, theirs: float, target: float | None, unit: str = "s"
) -> Row:
    ratio = ours / theirs
    bound = "" if target is None else f"≤ {target:.3g}"
    met = None if target is None else ratio <= target
    return measure, f"{ours:.3g} {unit}", f"{peer} {theirs:.3g} {unit}", f"{ratio:.2f}", bound, met


def under(measure: str, ours: float, target: float, unit: str) -> Row:
    return measure, f"{ours:.3g} {unit}", "", "", f"< {target:g} {unit}", ours < target


def record(upstream: str, output: Path, *client: object) -> Sample:
    shutil.rmtree(output, ignore_errors=True)
    flags = "--allow-live", "--base-url", f"{upstream}/v1", "--output", output
    return process(LITMUS, "record", *flags, "--", *client)


def agent_workload(upstream: str, scratch: Path) -> Iterator[Row]:
    run, dump, yaml, toml = (
        scratch / name for name in ("run", "dump", "vcr.yaml", "cassetter.toml")
    )
    ours, theirs, direct = medians(
        lambda: record(upstream, run, *peers.AGENT),
        lambda: peers.record_mitmdump(upstream, dump),
        lambda: process(*peers.AGENT, f"{upstream}/v1"),
    )
    yield at_most("Record, whole process", ours.wall, "streaming `mitmdump -w`", theirs.wall, 1.25)
    yield under("Added to the first byte", ours.printed - direct.printed, 5, "ms")
    added = ours.printed - direct.printed, theirs.printed - direct.printed
    yield at_most("Added to the first byte", added[0], "mitmdump", added[1], None, "ms")

    ours, theirs = medians(
        lambda: process(LITMUS, "replay", run, "--", *peers.AGENT),
        lambda: peers.replay_mitmdump(upstream, dump),
    )
    yield at_most("Replay, bodies matched, whole process", ours.wall, "mitmdump", theirs.wall, 0.5)
    yield at_most("The client alone, with no proxy", direct.wall, "that replay", theirs.wall, None)

    peers.record_vcrpy(upstream, yaml)
    peers.record_cassetter(upstream, toml)
    assert litmus.verify(run).ok
    ours, mitmproxy, vcrpy, cassetter = medians(
        lambda: call(lambda: litmus.verify(run)),
        lambda: call(lambda: peers.load_mitmproxy(dump)),
        lambda: call(lambda: peers.load_vcrpy(yaml)),
        lambda: call(lambda: peers.load_cassetter(toml)),
    )
    yield at_most("Verify, in process", ours.wall, "mitmproxy's load", mitmproxy.wall, 1)
    yield at_most("Verify, in process", ours.wall, "vcrpy's load", vcrpy.wall, 1 / 7)
    yield at_most("Verify, in process", ours.wall, "cassetter's load", cassetter.wall, None)

    ours, theirs = medians(
        lambda: process(LITMUS, "verify", run), lambda: process(BIN / "mitmdump", "-q", "-nr", dump)
    )
    yield at_most("`litmus verify`, whole process", ours.wall, "`mitmdump -nr`", theirs.wall, 0.5)
    yield under("`litmus verify`, peak memory", ours.megabytes, 100, "MB")

    size = next(run.rglob("*.jsonl")).stat().st_size / 1e6
    for peer, file, target in (
        ("mitmdump", dump, 0.25),
        ("vcrpy", yaml, None),
        ("cassetter", toml, None),
    ):
        yield at_most("Size, plain text", size, peer, file.stat().st_size / 1e6, target, "MB")
    bundle = litmus.redact(run, scratch / "bundle.zip").path
    yield under("Size, as a bundle", bundle.stat().st_size / 1e6, 1, "MB")


def many_cassettes(scratch: Path) -> Iterator[Row]:
    """The example runs of the real clients, two cassettes each, linked many times over."""
    runs = [
        path.parent
        for path in sorted(EXAMPLES.glob("*/manifest.json"))
        if "gauntlet" not in str(path)
    ]
    originals = [shutil.copytree(run, scratch / "originals" / run.name) for run in runs]
    few, many = scratch / "100", scratch / "1000"
    for folder in (few, many):
        for number, run in enumerate(islice(cycle(originals), int(folder.name) // 2)):
            shutil.copytree(run, folder / str(number), copy_function=os.link)

    def floor() -> None:
        decoder = msgspec.json.Decoder()
        for path in many.rglob("*.jsonl"):
            data = path.read_bytes()
            hashlib.sha256(data).digest()
            decoder.decode_lines(data)

    ours, least, serial, parallel, small = medians(
        lambda: call(lambda: litmus.verify(many)),
        lambda: call(floor),
        lambda: process(LITMUS, "verify", "--jobs=1", many),
        lambda: process(LITMUS, "verify", many),
        lambda: process(LITMUS, "verify", "--jobs=1", few),
    )
    yield at_most("Verify and score 1,000 cassettes, CPU", ours.cpu, "the floor", least.cpu, 5)
    yield at_most(
        f"The same on {os.cpu_count()} cores", parallel.wall, "one core", serial.wall, None
    )
    yield at_most("Verify 1,000 cassettes, time", serial.wall, "100 cassettes", small.wall, 10)
    yield at_most(
        "Verify 1,000 cassettes, memory",
        serial.megabytes,
        "100 cassettes",
        small.megabytes,
        1.1,
        "MB",
    )


def many_exchanges(upstream: str, scratch: Path) -> Iterator[Row]:
    few, many = scratch / "1000-exchanges", scratch / "10000-exchanges"

    def crowd(folder: Path) -> Sample:
        return record(upstream, folder, *peers.AGENT[:3], "crowd", folder.name.partition("-")[0])

    small, large = medians(lambda: crowd(few), lambda: crowd(many))
    right = sum(
        call.response_body
        == b"".join(workload.events(int(msgspec.json.decode(call.request_body)["user"]), 10))
        for call in litmus.open(many).exchanges
    )
    yield (
        "64 streams: exchanges kept, none mixed up",
        f"{right:,}",
        "",
        "",
        "10,000",
        right == 10_000,
    )
    yield at_most("Record 10,000 exchanges, time", large.wall, "1,000", small.wall, 10)
    yield at_most("Recorder's memory at 10,000", large.printed, "1,000", small.printed, 1.1, "MB")
    small, large = medians(
        lambda: process(LITMUS, "verify", few), lambda: process(LITMUS, "verify", many)
    )
    yield at_most("Verify 10,000 exchanges, time", large.wall, "1,000", small.wall, 10)


def large_session_file(scratch: Path) -> Iterator[Row]:
    ours, loads = session_file.measure(scratch)
    yield at_most("Explain a 40 MB session file, CPU", ours.cpu, "`json.loads`", loads.cpu, 5)
    yield under("Explain a 40 MB session file, peak memory", ours.megabytes, 150, "MB")


def start_up() -> Iterator[Row]:
    ours, theirs = medians(
        lambda: process(LITMUS, "--help"), lambda: process(BIN / "mitmdump", "--version")
    )
    yield at_most("`litmus --help`", ours.wall, "`mitmdump --version`", theirs.wall, 0.4)


def main(wanted: list[str]) -> None:
    tools = ", ".join(f"{name} {version(name)}" for name in ("mitmproxy", "vcrpy", "cassetter"))
    print(f"Python {platform.python_version()}, {tools}; {os.cpu_count()} cores\n")
    print("| Measure | litmus | Against | Ratio | Target | |\n|---|---|---|---|---|---|")
    serve = [sys.executable, "-m", "benchmarks.workload", "serve"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(serve, stdout=subprocess.PIPE) as mock,
    ):
        assert mock.stdout
        os.environ["HOME"] = os.environ["LITMUS_CONFIG_DIR"] = folder
        upstream, scratch = mock.stdout.readline().decode().strip(), Path(folder)
        sections = {
            "agent": agent_workload(upstream, scratch),
            "cassettes": many_cassettes(scratch),
            "exchanges": many_exchanges(upstream, scratch),
            "explain": large_session_file(scratch),
            "start": start_up(),
        }
        try:
            for *cells, met in (row for name in wanted or sections for row in sections[name]):
                print(
                    "|",
                    " | ".join([*cells, {True: "met", False: "**missed**", None: ""}[met]]),
                    "|",
                    flush=True,
                )
        finally:
            mock.kill()


if __name__ == "__main__":
    main(sys.argv[1:])
