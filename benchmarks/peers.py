"""The same workload through mitmdump, vcrpy and cassetter."""

import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import vcr
from cassetter import use_cassette
from mitmproxy.io import FlowReader
from vcr.persisters.filesystem import FilesystemPersister
from vcr.serializers import yamlserializer

from benchmarks import workload
from benchmarks.timing import BIN, Sample, process

AGENT = (sys.executable, "-m", "benchmarks.workload", "agent", workload.TURNS)


def through_mitmdump(upstream: str, *flags: object) -> Sample:
    """Start mitmdump, run the agent through it, and stop it: what `litmus … -- agent` does."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    began = time.perf_counter()
    mode = f"--mode=reverse:{upstream}@127.0.0.1:{port}"
    with subprocess.Popen(
        [BIN / "mitmdump", "-q", mode, *map(str, flags)], stderr=subprocess.DEVNULL
    ) as proxy:
        try:
            while proxy.poll() is None and not _is_listening(port):
                time.sleep(0.005)
            agent = process(*AGENT, f"http://127.0.0.1:{port}/v1")
        finally:
            proxy.send_signal(signal.SIGINT)
    return Sample(time.perf_counter() - began, printed=agent.printed)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def record_mitmdump(upstream: str, dump: Path) -> Sample:
    streaming = "--set=stream_large_bodies=1", "--set=store_streamed_bodies=true"
    return through_mitmdump(upstream, *streaming, "-w", dump)


def replay_mitmdump(upstream: str, dump: Path) -> Sample:
    offline = "--set=server_replay_extra=kill", "--set=connection_strategy=lazy"
    return through_mitmdump(upstream, *offline, "--server-replay", dump)


def load_mitmproxy(dump: Path) -> None:
    with dump.open("rb") as file:
        assert sum(1 for _ in FlowReader(file).stream()) == workload.TURNS


def record_vcrpy(upstream: str, path: Path) -> None:
    with vcr.use_cassette(str(path), record_mode="all"):
        workload.agent(workload.TURNS, f"{upstream}/v1")


def load_vcrpy(path: Path) -> None:
    assert len(FilesystemPersister.load_cassette(path, yamlserializer)[0]) == workload.TURNS


def record_cassetter(upstream: str, path: Path) -> None:
    """As TOML: at this size it cannot read its own YAML back."""
    with use_cassette(str(path), record_mode="all"):
        workload.agent(workload.TURNS, f"{upstream}/v1")


def load_cassetter(path: Path) -> None:
    with use_cassette(str(path), record_mode="none") as cassette:
        assert len(cassette.interactions) == workload.TURNS
