"""Replaying a gauntlet run: each arm again, against the recorded answers."""

import tempfile
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from litmus.recording.continuity.client import ClientUnderTest
from litmus.recording.gauntlet.clients import ClientFailed, drive_arm
from litmus.recording.gauntlet.recipe import Recipe, play
from litmus.recording.services import Progress
from litmus.replaying import playback
from litmus.replaying.verified import Verified, check_signers
from litmus_adapters.memory import specs
from litmus_adapters.memory.caller import Caller, Provider, Watch
from litmus_adapters.memory.client_specs import read_window
from litmus_format import events
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import Diverged, Refused
from litmus_format.limits import Limits
from litmus_format.recorder import Recorder
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.selection import Selection
from litmus_verifier.policy import Policy

if TYPE_CHECKING:
    from litmus_proxy.proxy import Listener

#: Libraries write the day's date into their prompts, under this heading.
_TODAY = r"re:(?<=Date\n)\d{4}-\d\d-\d\d"


def arms_to_replay(verified: Verified, policy: Policy, allow_strangers: bool) -> list[StoredFile]:
    """All but the clients. A cassette names the code to load, so its signer must be known."""
    played = verified.sealed("gauntlet")
    if not played:
        raise Refused(f"{verified.path} holds no finished arm.")
    for finding in played.values():
        check_signers(finding, policy, allow_strangers, "the arm that it names")
    return [entry for entry, finding in played.items() if not finding.adapter]


def replay_arms(
    entries: Sequence[StoredFile], ignore: Sequence[str], limits: Limits, progress: Progress
) -> None:
    """Raises `Diverged` at the first arm that asks what it did not ask before."""
    for entry in entries:
        cassette = entry.cassette(limits)
        progress.working(str(cassette.opening.slot))
        try:
            _replay(cassette, [*ignore, _TODAY])
        except Diverged as error:
            raise Diverged(f"{entry.name}, {cassette.opening.slot}: {error}") from None
        progress.finished(f"matched {cassette.opening.slot}")


def drive_again(
    cassette: Cassette,
    subject: ClientUnderTest,
    folders: dict[str, Path],
    listener: "Listener",
    recorder: Recorder,
    timeout: float,
    cancel: threading.Event,
) -> None:
    """The arm's spec is not read, since it may name files, settings and an executable."""
    dataset = cassette.note("dataset", Dataset)
    assert dataset  # the cassette was scored
    dataset = _selected(dataset, cassette)
    window = read_window((cassette.note("conditions", dict[str, str]) or {}).get("window", ""))
    try:
        drive_arm(subject, dataset, window, folders, listener, recorder, timeout, cancel)
    except ClientFailed as error:  # as it does when a request matches none
        recorder.note("trouble", str(error))


def without_judge(cassette: Cassette) -> Cassette:
    """A judge's calls follow the arm's, and are not the client's to make again."""
    lines = [line for line, mark in cassette.find(events.Mark) if mark.name == "judge"]
    if not lines:
        return cassette
    return replace(
        cassette, exchanges=[each for each in cassette.exchanges if each.line < lines[0]]
    )


def _selected(dataset: Dataset, cassette: Cassette) -> Dataset:
    return (cassette.note("selection", Selection) or Selection()).apply(dataset, cassette.name)


def _replay(cassette: Cassette, ignore: Sequence[str]) -> None:
    recipe, dataset = cassette.note("recipe", Recipe), cassette.note("dataset", Dataset)
    if recipe is None or dataset is None or cassette.opening.slot.arm == "czip":
        raise Refused(
            f"{cassette.name} does not hold all that its arm needs. Replay it to the command that "
            "recorded it: litmus replay CASSETTE -- COMMAND"
        )
    dataset = _selected(dataset, cassette)
    choice = specs.choose(recipe.arm, recipe.settings)
    if choice.client:
        raise Refused(f"{cassette.name} names a client as its arm, and is not of one.")
    choice.kind.describe(choice.settings)
    with tempfile.TemporaryDirectory(prefix="litmus-") as scratch:
        unused = Recorder(Path(scratch, "replay"), cassette.opening.slot, "imported")
        with closing(unused), playback.play(cassette, playback.Matching(ignore)) as playing:

            def calling(judge_base_url: str | None) -> closing[Caller]:
                url = playing.base_url
                if judge_base_url:
                    server = url.removesuffix(urlsplit(cassette.setup.base_url or "").path)
                    url = server + urlsplit(judge_base_url).path
                provider = Provider(url, reasoning_tokens=recipe.settings.reasoning_tokens)
                watch = Watch(pauses=False)
                return closing(Caller(provider, url, unused, watch, recipe.adaptations))

            try:
                play(recipe, choice, dataset, cassette.setup.model or "", calling, unused.mark)
            except Refused:
                playing.check(finished=False)  # a miss looks like a rejection to the caller
                raise
            playing.check()
