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
from typing import NamedTuple

import msgspec

import litmus
from benchmarks import hook, peers, session_file, workload
from benchmarks.timing import BIN, Sample, call, medians, process

LITMUS = BIN / "litmus"
EXAMPLES = Path(__file__).parents[1] / "cassettes" / "examples"


class Row(NamedTuple):
    measure: str
    ours: str
    against: str = ""
    ratio: str = ""


def beside(measure: str, ours: float, peer: str, theirs: float, unit: str = "s") -> Row:
    return Row(measure, f"{ours:.3g} {unit}", f"{peer} {theirs:.3g} {unit}", f"{ours / theirs:.2f}")


def alone(measure: str, ours: float, unit: str) -> Row:
    return Row(measure, f"{ours:.3g} {unit}")


def record(upstream: str, output: Path, *client: object) -> Sample:
    shutil.rmtree(output, ignore_errors=True)
    flags = "--allow-live", "--base-url", f"{upstream}/v1", "--output", output
    return process(LITMUS, "record", *flags, "--", *client)


def agent_workload(upstream: str, scratch: Path) -> Iterator[Row]:
    run, dump = scratch / "run", scratch / "dump"
    yaml, toml = scratch / "vcr.yaml", scratch / "cassetter.toml"
    record(upstream, run, *peers.AGENT)
    peers.record_mitmdump(upstream, dump)
    peers.record_vcrpy(upstream, yaml)
    peers.record_cassetter(upstream, toml)
    assert litmus.verify(run).ok
    ours, mitmproxy, vcrpy, cassetter = medians(
        lambda: call(lambda: litmus.verify(run)),
        lambda: call(lambda: peers.load_mitmproxy(dump)),
        lambda: call(lambda: peers.load_vcrpy(yaml)),
        lambda: call(lambda: peers.load_cassetter(toml)),
    )
    yield beside("Verify, in process", ours.wall, "mitmproxy's load", mitmproxy.wall)
    yield beside("Verify, in process", ours.wall, "vcrpy's load", vcrpy.wall)
    yield beside("Verify, in process", ours.wall, "cassetter's load", cassetter.wall)

    ours, theirs = medians(
        lambda: process(LITMUS, "verify", run), lambda: process(BIN / "mitmdump", "-q", "-nr", dump)
    )
    yield beside("`litmus verify`, whole process", ours.wall, "`mitmdump -nr`", theirs.wall)
    yield alone("`litmus verify`, peak memory", ours.megabytes, "MB")

    size = megabytes(next(run.rglob("*.jsonl")))
    for peer, file in (("mitmdump", dump), ("vcrpy", yaml), ("cassetter", toml)):
        yield beside("Size, plain text", size, peer, megabytes(file), "MB")
    bundle = litmus.redact(run, scratch / "bundle.zip").path
    yield alone("Size, as a bundle", megabytes(bundle), "MB")


def recording_and_replay(upstream: str, run: Path, dump: Path) -> Iterator[Row]:
    ours, theirs, direct = medians(
        lambda: record(upstream, run, *peers.AGENT),
        lambda: peers.record_mitmdump(upstream, dump),
        lambda: process(*peers.AGENT, f"{upstream}/v1"),
    )
    yield beside("Record, whole process", ours.wall, "streaming `mitmdump -w`", theirs.wall)
    our_delay, their_delay = ours.printed - direct.printed, theirs.printed - direct.printed
    yield beside("Added to the first byte", our_delay, "mitmdump", their_delay, "ms")

    ours, theirs = medians(
        lambda: process(LITMUS, "replay", run, "--", *peers.AGENT),
        lambda: peers.replay_mitmdump(upstream, dump),
    )
    yield beside("Replay, bodies matched, whole process", ours.wall, "mitmdump", theirs.wall)
    yield beside("The client alone, with no proxy", direct.wall, "that replay", theirs.wall)


def megabytes(file: Path) -> float:
    return file.stat().st_size / 1e6


def many_cassettes(scratch: Path) -> Iterator[Row]:
    """The example runs with the stand-in, two cassettes each, linked many times over."""
    runs = [manifest.parent for manifest in sorted(EXAMPLES.glob("*/manifest.json"))]
    runs = [run for run in runs if "smollm2" not in run.name]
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
    yield beside("Verify and score 1,000 cassettes, CPU", ours.cpu, "the floor", least.cpu)
    yield beside(f"The same on {os.cpu_count()} cores", parallel.wall, "one core", serial.wall)
    yield beside("Verify 1,000 cassettes, time", serial.wall, "100 cassettes", small.wall)
    yield beside(
        "Verify 1,000 cassettes, memory", serial.megabytes, "100 cassettes", small.megabytes, "MB"
    )


def many_exchanges(upstream: str, scratch: Path) -> Iterator[Row]:
    few, many = scratch / "1000-exchanges", scratch / "10000-exchanges"

    def crowd(folder: Path) -> Sample:
        return record(upstream, folder, *peers.AGENT[:3], "crowd", folder.name.partition("-")[0])

    small, large = medians(lambda: crowd(few), lambda: crowd(many))
    right = 0
    for exchange in litmus.open(many).exchanges:
        turn = int(msgspec.json.decode(exchange.request_body)["user"])
        right += exchange.response_body == b"".join(workload.events(turn, 10))
    yield Row("64 streams: of 10,000 exchanges, those kept with their own answer", f"{right:,}")
    yield beside("Record 10,000 exchanges, time", large.wall, "1,000", small.wall)
    yield beside("Recorder's memory at 10,000", large.printed, "1,000", small.printed, "MB")
    small, large = medians(
        lambda: process(LITMUS, "verify", few), lambda: process(LITMUS, "verify", many)
    )
    yield beside("Verify 10,000 exchanges, time", large.wall, "1,000", small.wall)


def tunnelled_download(upstream: str, scratch: Path) -> Iterator[Row]:
    def download(size: int) -> Sample:
        client = sys.executable, "-m", "benchmarks.download", size
        return record(upstream, scratch / "download", *client)

    small, large = medians(lambda: download(2), lambda: download(200))
    yield beside("Peak memory, tunnelling 200 MB", large.megabytes, "2 MB", small.megabytes, "MB")


def large_session_file(scratch: Path) -> Iterator[Row]:
    ours, loads = session_file.measure(scratch)
    yield beside("Explain a 40 MB session file, CPU", ours.cpu, "`json.loads`", loads.cpu)
    yield alone("Explain a 40 MB session file, peak memory", ours.megabytes, "MB")


def reproduced_session(scratch: Path) -> Iterator[Row]:
    ours = session_file.measure_reproducing(scratch)
    yield alone("Reproduce a 3 MB session, CPU with Claude Code's", ours.cpu, "s")


def hook_waits(scratch: Path) -> Iterator[Row]:
    idle, claude, gemini = hook.measure(scratch)
    yield alone("The hook at 40 MB: a prompt with nothing to do", idle.wall, "s")
    yield alone("The hook at 40 MB: Claude Code's compaction", claude.wall, "s")
    yield alone("The hook at 40 MB: Gemini CLI's compaction", gemini.wall, "s")


def start_up() -> Iterator[Row]:
    ours, theirs = medians(
        lambda: process(LITMUS, "--help"), lambda: process(BIN / "mitmdump", "--version")
    )
    yield beside("`litmus --help`", ours.wall, "`mitmdump --version`", theirs.wall)


def main(wanted: list[str]) -> None:
    tools = ", ".join(f"{name} {version(name)}" for name in ("mitmproxy", "vcrpy", "cassetter"))
    print(f"Python {platform.python_version()}, {tools}; {os.cpu_count()} cores\n")
    print("| Measure | litmus | Against | Ratio |\n|---|---|---|---|")
    serve = [sys.executable, "-m", "benchmarks.workload", "serve"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(serve, stdout=subprocess.PIPE) as mock,
    ):
        assert mock.stdout
        os.environ["HOME"] = os.environ["LITMUS_CONFIG_DIR"] = folder
        upstream, scratch = mock.stdout.readline().decode().strip(), Path(folder)
        sections = {
            "recording": recording_and_replay(upstream, scratch / "run", scratch / "dump"),
            "agent": agent_workload(upstream, scratch),
            "cassettes": many_cassettes(scratch),
            "exchanges": many_exchanges(upstream, scratch),
            "tunnel": tunnelled_download(upstream, scratch),
            "explain": large_session_file(scratch),
            "reproduce": reproduced_session(scratch),
            "hook": hook_waits(scratch),
            "start": start_up(),
        }
        try:
            for name in wanted or sections:
                for row in sections[name]:
                    print("|", " | ".join(row), "|", flush=True)
        finally:
            mock.kill()


if __name__ == "__main__":
    main(sys.argv[1:])
