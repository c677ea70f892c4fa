"""The steps of `litmus demo`. Each says what it will do, and the end says what to do next."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from litmus import api
from litmus.cli import console
from litmus.recording.continuity.paths import ClientOptions, record_paths
from litmus.recording.continuity.plan import Matrix, plan_paths
from litmus.recording.definitions import load_definitions
from litmus.recording.gauntlet.arms import record_arms
from litmus.recording.gauntlet.plan import Gauntlet
from litmus.recording.options import Options
from litmus.replaying.gauntlet import arms_to_replay, replay_arms
from litmus.replaying.rerun import Rerun, plan_rerun, rerun_paths
from litmus.replaying.verified import verify_for_replay
from litmus_adapters.clients import installed
from litmus_adapters.memory.base import Settings
from litmus_format.errors import CannotWrite, Diverged
from litmus_format.limits import DEFAULT_LIMITS
from litmus_reports import summary
from litmus_reports.document import Block, Command, Heading, Paragraph
from litmus_reports.evidence import Verification
from litmus_reports.files import OPENING, of_audit
from litmus_standin import Behaviour
from litmus_suites.gauntlet.generator import generate
from litmus_verifier.audit import audit
from litmus_verifier.policy import Policy


class _Scene(NamedTuple):
    adapter: str
    stand_in: Behaviour
    caption: str
    profiles: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()


_SCENES = (
    _Scene(
        "codex-cli",
        "faithful",
        "Codex, with a model that keeps every fact:",
        profiles=("opaque-task-contract",),
    ),
    _Scene(
        "codex-cli",
        "forgetful",
        "Codex, with a model that forgets on purpose. A FAIL is a lost fact:",
        profiles=("opaque-task-contract",),
    ),
    _Scene(
        "opencode-cli",
        "faithful",
        "opencode, with a model that keeps every fact. A FAIL is the client's doing:",
        scenarios=("mid-turn",),
    ),
)
_ARMS = ("search", "summary", "tail")


def run_demo(output: Path) -> None:
    folder = _new_folder(output)
    runs, bundle = folder / "runs", folder / "shared.zip"

    console.say("1. Give real clients some facts, have them compact, and ask for the facts")
    console.say("The model is litmus's offline stand-in, so this needs no key.")
    client_runs = _record_clients(runs)

    console.say("\n2. Ask three memory systems about a long conversation: the gauntlet")
    gauntlet_run = _record_gauntlet(runs)

    console.say(f"\n3. Redact the recordings, to share them as {bundle}")
    api.redact(runs, bundle)

    console.say("\n4. Replay a recording, with no model at all")
    if client_runs:
        _replay_client(client_runs[0])
    else:
        _replay_gauntlet(gauntlet_run)

    console.say("\n5. Verify the redacted copy offline, as whoever gets it would\n")
    found = audit([bundle], Policy(details=True))
    verification = Verification([bundle])
    console.print_blocks(*summary.blocks(found, verification))
    console.say("")
    console.write_output(folder / "report.html", of_audit(found, verification, "html"), OPENING)
    console.say("")
    console.print_blocks(*_what_next(has_clients=bool(client_runs)))


def _new_folder(output: Path) -> Path:
    if output.is_file():
        raise CannotWrite(f"--output {output} is a file. Name a folder.")
    try:
        output.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("demo-%Y%m%d-%H%M%S-"), dir=output))
    except OSError as error:
        raise CannotWrite(f"Cannot make a folder in {output}: {error.strerror}.") from None


def _record_clients(output: Path) -> list[Path]:
    runs = []
    skipped = set()
    for scene in _SCENES:
        driver = installed.load_client(scene.adapter)
        if installed.locate(driver):
            console.say(scene.caption)
            runs.append(_record_scene(scene, output))
        elif scene.adapter not in skipped:
            skipped.add(scene.adapter)
            install = installed.install_command(driver)
            console.say(f"Skipped {scene.adapter}. To include it: {install}")
    return runs


def _record_scene(scene: _Scene, output: Path) -> Path:
    definitions = load_definitions(scene.profiles, scene.scenarios)
    slots = plan_paths(Matrix([scene.adapter], repetitions=1), definitions).slots
    options = Options(output, stand_in=scene.stand_in, jobs=2)
    with console.progress(len(slots)) as progress:
        run, _ = record_paths(slots, definitions, options, ClientOptions(), progress)
    return run


def _record_gauntlet(output: Path) -> Path:
    gauntlet = Gauntlet([generate(1)], _ARMS, Settings())
    with console.progress(len(_ARMS)) as progress:
        run, _ = record_arms(gauntlet, Options(output, stand_in="faithful"), progress)
    return run


def _replay_client(run: Path) -> None:
    rerun = Rerun(jobs=2)
    jobs = plan_rerun(verify_for_replay(run, DEFAULT_LIMITS), rerun)
    with console.progress(len(jobs)) as progress:
        results = rerun_paths(jobs, rerun, DEFAULT_LIMITS, progress)
    causes: list[str] = []
    for result in results.values():
        causes += result.divergences
    if causes:
        raise Diverged("\n".join(["The replay diverged.", *causes]))


def _replay_gauntlet(run: Path) -> None:
    verified = verify_for_replay(run, DEFAULT_LIMITS)
    arms = arms_to_replay(verified, Policy(), allow_strangers=False)
    with console.progress(len(arms)) as progress:
        replay_arms(arms, (), DEFAULT_LIMITS, progress)


def _what_next(has_clients: bool) -> list[Block]:
    blocks: list[Block] = [
        Heading("The demo is done"),
        Paragraph("Open that report.html to read the same report as a web page."),
    ]
    if not has_clients:
        blocks += [
            Paragraph("No client was run. To see one lose a fact, in a recording made earlier:"),
            Command([["litmus", "demo", "--examples"]]),
            Command([["litmus", "verify", "cassettes/examples/opencode-loss"]]),
        ]
    blocks += [
        Paragraph("To see what your own agent's last session lost, run this in its project:"),
        Command([["litmus", "explain"]]),
    ]
    return blocks
