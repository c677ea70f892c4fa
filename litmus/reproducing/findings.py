"""Reading a skeleton's run in the terms of the user's session: its shares, lines and words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from litmus.reproducing.confirming import Witness
from litmus.reproducing.loading import Recorded
from litmus.reproducing.original import Original
from litmus.reproducing.outline import Outline
from litmus.reproducing.results import Loss, Reproduction, Share, Trace
from litmus_conversation.calls import ModelCall
from litmus_conversation.trace import trace
from litmus_conversation.wire import conversation_of
from litmus_format.bundles import open_cassette
from litmus_format.limits import Limits
from litmus_suites.scenarios.skeleton import LANDMARK, filled
from litmus_verifier.findings import LostAt

_AUTHORS = ("user", "assistant", "tool")
_QUOTED = 200
#: A text that several messages had is lost at the last step at which one of them was.
_STEPS: tuple[LostAt, ...] = ("at-resume", "pruned", "before-summary", "in-summary")


class Findings:
    def __init__(
        self, original: Original, outline: Outline, recorded: Recorded, limits: Limits
    ) -> None:
        self._original, self._outline, self._recorded = original, outline, recorded
        path = recorded.path
        self._lost = recorded.lost
        self._witness = Witness(original, path.adapter or "", path.client_version)
        thread = conversation_of(open_cassette(recorded.folder / path.path, limits)).main
        self._shown = _landmarks_in(thread.summary_calls)
        self._kept = _landmarks_in(thread.turns[-1:])
        values = {field.name: field.expected for field in path.fields}
        self._landmarks = [
            list(LANDMARK.finditer(item.text)) for item in filled(outline.skeleton, values)
        ]
        #: By a record's place in the skeleton.
        self.losses = dict(self._find_losses())

    def reproduction(self, find: Sequence[str]) -> Reproduction:
        path, change = self._recorded.path, self._original.change
        return Reproduction(
            run=str(self._recorded.folder),
            client=path.adapter or "",
            version=path.client_version,
            verdict=path.verdict or "INCONCLUSIVE",
            session_client=self._original.evidence.client,
            compaction_line=change.line if change else None,
            records=len(self._outline.skeleton),
            shares=self._shares(),
            losses=tuple(self.losses.values()),
            traces=tuple(map(self._trace, find)),
        )

    def _shares(self) -> dict[str, Share]:
        whole, shown, kept = Counter[str](), Counter[str](), Counter[str]()
        for index, source in self._outline.sources.items():
            size, landmarks = len(source.entry.message.content), self._landmarks[index]
            whole[source.origin] += size
            shown[source.origin] += round(size * _share_among(landmarks, self._shown))
            kept[source.origin] += round(size * _share_among(landmarks, self._kept))
        shares = {author: Share(None, None) for author in _AUTHORS}
        for author in _AUTHORS:
            if size := whole[author]:
                shares[author] = Share(shown[author] / size, kept[author] / size)
        return shares

    def _find_losses(self) -> Iterator[tuple[int, Loss]]:
        for index, source in self._outline.sources.items():
            names = self._outline.skeleton[index].names()
            steps = {self._lost[name] for name in names if name in self._lost}
            if not steps:
                continue
            lost_at, words = max(steps, key=_lateness), self._lost_words(index)
            doubt = self._witness.doubt(source.entry, lost_at, words)
            if len(steps) > 1:
                doubt = doubt or "may-differ"  # part of it went only because it was loaded
            if source.typed and words == source.entry.message.content:
                words = source.typed
            quote = words.strip()[:_QUOTED]
            line, is_answer = source.entry.line, source.origin == "assistant"
            text_line = self._original.evidence.locate("main", line, quote, is_answer) or line
            yield index, Loss(line, source.origin, lost_at, not doubt, doubt, quote, text_line)

    def _lost_words(self, index: int) -> str:
        """The filler has the original's length, so its missing lines show which part went."""
        content = self._outline.sources[index].entry.message.content
        landmarks = self._landmarks[index]
        gone = [each for each in landmarks if not (each[0] in self._shown or each[0] in self._kept)]
        if not gone:
            return content
        start = 0 if gone[0] is landmarks[0] else gone[0].start()
        end = len(content) if gone[-1] is landmarks[-1] else gone[-1].end()
        return content[start:end]

    def _trace(self, text: str) -> Trace:
        names = [name for _, name in self._outline.facts_for(text)]
        if not names:
            return Trace(text, cleared_earlier(self._original, text), confirmed=True)
        if not all(name in self._lost for name in names):
            return Trace(text, None, confirmed=False)
        lost_at = max((self._lost[name] for name in names), key=_lateness)
        doubt = self._witness.doubt_of_a_text(text, lost_at)
        return Trace(text, lost_at, not doubt, doubt)


def cleared_earlier(original: Original, text: str) -> LostAt | None:
    """`pruned`, if the session itself shows that the client had cleared the text by then."""
    crossings = trace(original.thread, text).crossings
    if change := original.change:
        if any(each.change is change and each.steps["before"].held for each in crossings):
            return None
        crossings = [each for each in crossings if each.change.number < change.number]
    if crossings and crossings[-1].lost_at == "pruned":
        return "pruned"
    return None


def _lateness(lost_at: LostAt) -> int:
    return _STEPS.index(lost_at) if lost_at in _STEPS else len(_STEPS)


def _landmarks_in(calls: Iterable[ModelCall]) -> set[str]:
    found = set()
    for call in calls:
        for message in call.prompt.messages:
            # In JSON, the `n` of a line break would run on into a fact's name.
            found.update(LANDMARK.findall(message.content.replace("\\n", "\n")))
    return found


def _share_among(landmarks: list[re.Match[str]], seen: set[str]) -> float:
    return sum(each[0] in seen for each in landmarks) / max(len(landmarks), 1)
