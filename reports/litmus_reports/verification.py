"""What was verified, and how: enough to read it again, and to tell a reader how to check it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from litmus_format.bundles import StoredFile, find
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence, Refused
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_verifier.audit import name_prefixes
from litmus_verifier.findings import CassetteFinding

INSTALLING = (
    "To install litmus, run `pipx install .` in a clone of its repository. It needs Python 3.11 "
    "or later, and Node 20 to install a client."
)


@dataclass(frozen=True)
class Verification:
    #: As the user gave them. Without any, a report quotes nothing.
    paths: Sequence[Path] = ()
    limits: Limits = DEFAULT_LIMITS
    #: The flags that bear on the result, each with its value.
    flags: Sequence[Sequence[str]] = ()
    #: Whether the report is kept in the folder that it is about, wherever that is moved.
    in_place: bool = False

    @property
    def command(self) -> list[Sequence[str]]:
        """The command that gives the same result, in the groups of words that belong together."""
        names = ["."] if self.in_place else [_as_argument(path) for path in self.paths]
        return [("litmus", "verify"), *((name,) for name in names), *self.flags]

    def reopen(self, found: CassetteFinding) -> Cassette | None:
        """None if the file is gone, or is no longer the one that was verified."""
        try:
            entry = self._entries.get(found.path)
            cassette = entry.cassette(self.limits) if entry else None
        except BadEvidence:
            return None
        if cassette is None or cassette.digest != found.digest:
            return None
        # A gauntlet's finding is of the cassette as it was before its dataset was withheld.
        is_same_copy = cassette.redactors == found.redactors or found.suite == "gauntlet"
        return cassette if is_same_copy else None

    @cached_property
    def _entries(self) -> dict[str, StoredFile]:
        paths = list({path.resolve(): path for path in self.paths}.values())
        entries: dict[str, StoredFile] = {}
        for path, prefix in zip(paths, name_prefixes(paths), strict=True):
            try:
                folders = find(path, self.limits, prefix)
            except (BadEvidence, Refused):
                continue  # the audit has said why
            for folder in folders:
                entries |= {entry.name: entry for entry in folder.cassettes}
        return entries


def verify_flags(
    trust: Path | None, datasets: Sequence[Path] | None, limits: Sequence[str] | None
) -> list[Sequence[str]]:
    """The flags of `verify` or `report` that bear on the result, as a command has them."""
    flags: list[Sequence[str]] = [("--trust", str(trust))] if trust else []
    flags += [("--dataset", str(dataset)) for dataset in datasets or ()]
    flags += [("--limit", limit) for limit in limits or ()]
    return flags


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
