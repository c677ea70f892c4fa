"""Running the command in a process of its own, forked from one that has already loaded litmus.

Loading mitmproxy takes longer than most commands do. The manual's tests still start from nothing.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("pytest", "httpx", "litmus.cli", "litmus.api", "litmus.comparing.cassettes", "litmus_reports.files"),
        *("litmus.interchange.importing", "litmus.recording.continuity.paths", "litmus.recording.gauntlet.arms"),
        *(
            "litmus.replaying.rerun",
            "litmus_proxy.proxy",
            "litmus_proxy.engine",
            "litmus_standin.server",
            "litmus_standin.model",
        ),
    ]
)


def run(arguments, environment, timeout):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _CONTEXT.Process(target=_main, args=(arguments, environment, outputs))
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))


def _main(arguments, environment, outputs):
    from litmus.cli import main

    for descriptor, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["litmus", *arguments]
    main()
