"""Whether the original session lost what its skeleton did. In any doubt, it is not confirmed.

1. The client must be the session's own.
2. A loss on loading needs the file to show a resume that lost that text.
3. A loss in the compaction needs the original to have dropped that text, and a recording to show
   that its summariser lacked it, or else a version of the client that compacts in the same way.
4. The context after the original compaction must not have the lost words.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from litmus.reproducing.original import Original
from litmus.reproducing.results import Doubt
from litmus_conversation.search import Needle, unescaped
from litmus_conversation.threads import Entry
from litmus_conversation.trace import trace
from litmus_conversation.versions import order
from litmus_verifier.findings import LostAt

_WORD = re.compile(r"[\u2e80-\ud7af]|[^\W_]+")
_RELEASE = re.compile(r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,9}")
#: A summary that has so many words in a row of a text may have been written from it.
_RUN = 6


class Witness:
    """The original, on what one version of one client did with its skeleton."""

    def __init__(self, original: Original, client: str, version: str | None) -> None:
        self._original = original
        self._is_own_client = client == original.evidence.client
        self._version = version
        change = original.change
        self._after = _Words([])
        self._shown: _Words | None = None
        if change:
            summary = change.summary
            texts = [entry.message.content for entry in change.added]
            self._after = _Words([*texts, (summary and summary.text) or ""])
            if summary and summary.shown is not None:
                self._shown = _Words([entry.message.content for entry in summary.shown])

    def doubt(self, entry: Entry, lost_at: LostAt, words: str) -> Doubt | None:
        """None if the loss is confirmed. `words` are the part of the entry that was lost."""
        change = self._original.change
        if not self._is_own_client:  # 1
            return "other-client"
        if lost_at == "at-resume":  # 2
            if change is None or entry not in change.lost_at_resume:
                return "no-resume"
        elif lost_at != "before-summary" or not self._lost_in_compacting(entry, words):  # 3
            return "may-differ"
        may_be_back = change is not None and entry in change.perhaps_restored
        if may_be_back or self._after.has_some_of(words):  # 4
            return "words-remain"
        return None

    def doubt_of_a_text(self, text: str, lost_at: LostAt) -> Doubt | None:
        """Of a `--find`, which is lost only if every message that had it lost it."""
        needle, original = Needle(text), self._original
        holders = [entry for entry in original.context if needle.find_in(entry.message)]
        for entry in holders:
            if doubt := self.doubt(entry, lost_at, text):
                return doubt
        if lost_at != "at-resume" and any(map(_is_left_out, holders)):
            return "may-differ"  # the summariser may have had it from there
        for crossing in trace(original.thread, needle).crossings:
            if crossing.change is original.change and crossing.state != "not-found":
                return "words-remain"
        return None

    def _lost_in_compacting(self, entry: Entry, words: str) -> bool:
        change = self._original.change
        if change is None:
            return self._compacts_alike()
        summary = change.summary
        if not (summary and summary.text) or entry.until != change.number:
            return False
        if entry in change.lost_at_resume or self._original.by_extension:
            return False
        if self._shown:
            return not self._shown.has_all_of(words)
        return self._compacts_alike()

    def _compacts_alike(self) -> bool:
        original = self._original
        if original.version and original.version == self._version:
            return True
        if original.evidence.habits is None:
            return False
        known = original.evidence.habits.compacting
        if not (known.alike_since and _is_at_least(self._version, known.alike_since)):
            return False
        if known.version:
            return _is_at_least(original.version, known.alike_since)
        if original.change is None:
            return True
        time = original.evidence.clock(original.change)
        if time is None or known.released is None:
            return False
        return datetime.fromtimestamp(time, UTC).date() > known.released


def _is_at_least(version: str | None, oldest: str) -> bool:
    release = _RELEASE.match(version or "")
    return release is not None and order(release[0]) >= order(oldest)


def _is_left_out(entry: Entry) -> bool:
    return entry.message.role == "system" or entry.message.kind == "thinking"


class _Words:
    """Texts, whatever their case, spacing and markup."""

    def __init__(self, texts: Sequence[str]) -> None:
        words = [word for text in texts for word in _words_of(text)]
        self._spaced = " ".join(words)
        self._runs = set(_runs_of(words))

    def has_all_of(self, text: str) -> bool:
        return " ".join(_words_of(text)) in self._spaced

    def has_some_of(self, text: str) -> bool:
        words = _words_of(text)
        if len(words) < _RUN:
            return self.has_all_of(text)
        return not self._runs.isdisjoint(_runs_of(words))


def _words_of(text: str) -> list[str]:
    return _WORD.findall(unescaped(text).casefold())


def _runs_of(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(_RUN)), strict=False)
