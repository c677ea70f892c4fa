"""The steps of `litmus demo`."""

import tempfile
import time
from pathlib import Path

from litmus import api
from litmus.cli import console
from litmus.recording.continuity import ClientOptions, record_paths
from litmus.recording.continuity_plan import Matrix, plan_paths
from litmus.recording.definitions import load_definitions
from litmus.recording.gauntlet import Gauntlet, record_arms
from litmus.recording.options import Options
from litmus.replaying.rerun import Rerun, plan_rerun, rerun_paths
from litmus.replaying.verified import verify_for_replay
from litmus.reports import html
from litmus.reports.verification import Verification
from litmus_adapters.clients import installed
from litmus_adapters.memory.base import Settings
from litmus_format.errors import CannotWrite, Diverged
from litmus_format.limits import DEFAULT_LIMITS
from litmus_format.manifest import file_name
from litmus_standin.behaviours import Behaviour
from litmus_suites.gauntlet.generator import generate
from litmus_suites.scenarios.library import BUILT_IN as SCENARIOS
from litmus_verifier.audit import audit
from litmus_verifier.policy import Policy

#: The first shows a pass and the others a loss. Each is left out if its client is not installed.
_SCENES: tuple[tuple[str, Behaviour, str], ...] = (
    ("codex-cli", "faithful", "opaque-task-contract"),
    ("codex-cli", "forgetful", "opaque-task-contract"),
    ("opencode-cli", "faithful", "mid-turn"),
)


def run_demo(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("demo-%Y%m%d-%H%M%S-"), dir=output))
    except OSError as error:
        raise CannotWrite(f"Cannot make a folder in {output}: {error.strerror}.") from None
    runs, bundle = folder / "runs", folder / "shared.zip"
    console.say("1. Record real clients across a compaction, with the stand-in model")
    client_runs = _record_clients(runs)
    console.say("2. Record the gauntlet: three memory systems on 615 messages")
    gauntlet_run = _record_gauntlet(runs)
    console.say(f"3. Redact everything into {bundle}")
    api.redact(runs, bundle)
    console.say("4. Replay, with no model at all")
    _replay(client_runs[:1], gauntlet_run)
    console.say("5. Verify the redacted bundle offline\n")
    found = audit([bundle], Policy(details=True))
    verified = Verification([bundle])
    console.print_audit(found, verified)
    console.say("")
    console.write_output(folder / "report.html", html.render(found, verified))


def _record_clients(output: Path) -> list[Path]:
    folders = []
    for adapter, behaviour, name in _SCENES:
        driver = installed.load_client(adapter)
        if installed.locate(driver) is None:
            console.say(f"Skipped {adapter}. To include it: {installed.install_command(driver)}")
            continue
        definitions = (
            load_definitions([], [name]) if name in SCENARIOS else load_definitions([name])
        )
        slots = plan_paths(Matrix([adapter], repetitions=1), definitions).slots
        options = Options(output, stand_in=behaviour, jobs=2)
        with console.progress(len(slots)) as progress:
            folders.append(record_paths(slots, definitions, options, ClientOptions(), progress)[0])
    return folders


def _record_gauntlet(output: Path) -> Path:
    gauntlet = _gauntlet("search", "summary", "tail")
    with console.progress(len(gauntlet.arms)) as progress:
        return record_arms(gauntlet, Options(output, stand_in="faithful"), progress)[0]


def _replay(client_runs: list[Path], gauntlet_run: Path) -> None:
    for run in client_runs:
        jobs = plan_rerun(verify_for_replay(run, DEFAULT_LIMITS), Rerun())
        with console.progress(len(jobs)) as progress:
            results = rerun_paths(jobs, Rerun(jobs=2), DEFAULT_LIMITS, progress)
        if causes := [cause for each in results.values() for cause in each.divergences]:
            raise Diverged("\n".join(["The replay diverged.", *causes]))
    if not client_runs:
        # The search arm, run again with the replay as its endpoint.
        with (
            api.replay(gauntlet_run / file_name(1)) as playing,
            tempfile.TemporaryDirectory() as scratch,
        ):
            options = Options(
                Path(scratch), allow_live=True, base_url=playing.base_url, model="stand-in"
            )
            with console.progress(1) as progress:
                record_arms(_gauntlet("search"), options, progress)


def _gauntlet(*arms: str) -> Gauntlet:
    return Gauntlet([generate(1)], arms, Settings())
