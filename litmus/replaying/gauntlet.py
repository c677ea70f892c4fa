"""Replaying a gauntlet run: each arm again, against the recorded answers."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from litmus.recording.gauntlet.recipe import Recipe, play
from litmus.recording.services import Progress
from litmus.replaying import playback
from litmus.replaying.verified import Verified, check_signers
from litmus_adapters.memory import specs
from litmus_adapters.memory.caller import Caller, Provider, Watch
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import Diverged, Refused
from litmus_format.limits import Limits
from litmus_format.recorder import Recorder
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.gauntlet.selection import Selection
from litmus_verifier.policy import Policy

#: Libraries write the day's date into their prompts, under this heading.
_TODAY = r"re:(?<=Date\n)\d{4}-\d\d-\d\d"


def arms_to_replay(verified: Verified, policy: Policy, allow_strangers: bool) -> list[StoredFile]:
    """A cassette names the code to load, so it must be of a known signer."""
    played = verified.sealed("gauntlet")
    if not played:
        raise Refused(f"{verified.path} holds no finished arm.")
    for finding in played.values():
        check_signers(finding, policy, allow_strangers, "the arm that it names")
    return list(played)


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


def _replay(cassette: Cassette, ignore: Sequence[str]) -> None:
    recipe, dataset = cassette.note("recipe", Recipe), cassette.note("dataset", Dataset)
    if recipe is None or dataset is None or cassette.opening.slot.arm == "czip":
        raise Refused(
            f"{cassette.name} does not hold all that its arm needs. Replay it to the command that "
            "recorded it: litmus replay CASSETTE -- COMMAND"
        )
    dataset = (cassette.note("selection", Selection) or Selection()).apply(dataset, cassette.name)
    choice = specs.choose(recipe.arm, recipe.settings)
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
