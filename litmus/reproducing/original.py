"""The user's session, up to the compaction that is to be reproduced. Its files are only read."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from litmus_conversation.session_files import files
from litmus_conversation.session_files.formats import Link
from litmus_conversation.session_files.reading import own_records
from litmus_conversation.session_files.records import Records
from litmus_conversation.threads import Change, Entry, Thread
from litmus_explain.discovery import evidence_of_one
from litmus_explain.sessions import SessionEvidence
from litmus_format.errors import Refused
from litmus_format.limits import Limits


@dataclass
class Original:
    evidence: SessionEvidence
    #: None if the session has had no compaction.
    change: Change | None
    #: The rows up to it, of a client that loads by its links.
    links: list[Link] = field(default_factory=list)
    #: The client's version then, if the file says.
    version: str | None = None
    by_extension: bool = False
    #: Its model, if that bears on what the client cuts, and has a public name.
    model: str | None = None

    @property
    def thread(self) -> Thread:
        return self.evidence.conversation.main

    @property
    def context(self) -> list[Entry]:
        return self.thread.before(self.change) if self.change else self.thread.context

    @property
    def start(self) -> int:
        """The line of the summary with which that context began, or 0."""
        earlier = self.thread.changes[: self.change.number] if self.change else self.thread.changes
        standing = [change for change in earlier if "undone" not in change.warnings]
        return max((change.line for change in standing if change.summary), default=0)


def read_original(path: Path, compaction: int | None, limits: Limits) -> Original:
    evidence = evidence_of_one(path, limits)
    original = Original(evidence, _chosen(evidence.conversation.main, compaction, path))
    if session := files.open_session(Path(evidence.path), limits):
        _read_rows(original, session, limits)
    return original


def _chosen(thread: Thread, number: int | None, path: Path) -> Change | None:
    """Compactions are numbered as `explain` numbers them."""
    changes = thread.compactions
    if number is None:
        return thread.last_standing_compaction
    if not 1 <= number <= len(changes):
        raise Refused(
            f"{path} has no compaction {number}: its main thread has {len(changes)}. "
            "`litmus explain` lists them."
        )
    return changes[number - 1]


def _read_rows(original: Original, session: files.SessionFiles, limits: Limits) -> None:
    kind, change = session.identity.format, original.change

    def records() -> Records:
        return own_records(kind, [files.lines_of(path, limits) for path in session.paths], limits)

    for link in kind.links(records()):
        if change and link.line >= change.line:
            break
        original.links.append(link)
    compacting = kind.habits.compacting
    for line, record in records():
        if change and line > change.line:
            break
        if compacting.version and (versions := compacting.version.values([record])):
            original.version = str(versions[0])
        if compacting.model and (models := compacting.model.values([record])):
            is_public = re.fullmatch(compacting.public_models, str(models[0]))
            original.model = is_public[0] if is_public else None
        if change and line == change.line and compacting.by_extension:
            original.by_extension = bool(compacting.by_extension.values([record]))
