"""A run's folder: its signed plan, its attempts, and the reports beside them."""

import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from litmus.recording.interrupted import Interrupted
from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import CannotWrite
from litmus_format.events import Slot, Source
from litmus_format.keys import SigningKey
from litmus_format.limits import DEFAULT_LIMITS, Limits
from litmus_format.manifest import Attempt, Plan, Shard, file_name, write_manifest
from litmus_format.recorder import Recorder
from litmus_reports.files import write_reports
from litmus_verifier.claims import claim_for
from litmus_verifier.findings import Audit
from litmus_verifier.rules import score_cassette
from litmus_verifier.rules.score import Score
from litmus_verifier.vouching import notes_for

_IGNORE_ALL = "# This run is private. Commit or share the copy from `litmus redact`.\n*\n"


def recorded_so_far(recorder: Recorder) -> Cassette:
    recorder.flush()
    return StoredFile(recorder.path.name, recorder.path).cassette(recorder.limits)


def seal(recorder: Recorder, key: SigningKey) -> Score:
    """Seal what the verifier derives from the file as it stands: there is one scorer."""
    recorder.flush()
    derived = Score()
    if recorder.slot.suite != "command":
        cassette = recorded_so_far(recorder)
        derived = score_cassette(cassette)
        for name, value in notes_for(cassette, derived).items():
            recorder.note(name, value)
    recorder.seal(key, claim_for(derived))
    return derived


class Run:
    """Making one signs its plan. Attempts may then be made from several threads."""

    def __init__(
        self,
        output: Path,
        key: SigningKey,
        slots: Sequence[Slot],
        source: Source,
        stand_in: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        resuming: Interrupted | None = None,
        shard: Shard | None = None,
    ) -> None:
        self._key = key
        self._limits = limits
        self._lock = threading.Lock()
        self._attempts: list[Attempt] = []
        identity, started = secrets.token_hex(16), int(time.time())
        self._plan = Plan(identity, started, source, tuple(slots), stand_in, shard=shard)
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(self._plan.started))
        self.folder = output / f"run-{stamp}-{self._plan.id[:6]}"
        # Only a scripted run with the stand-in holds nothing of the user's.
        self._is_private = source != "stand-in" or any(slot.suite == "command" for slot in slots)
        with self._making_the_folder():
            self._make_folder()
            if resuming:
                self._take_in(resuming)
        self._numbered = len(self._attempts)
        self._digest = write_manifest(self.folder, key, self._plan)

    @contextmanager
    def attempt(self, slot: Slot) -> Iterator[Recorder]:
        """A new cassette. It is listed however the block ends; `seal` it inside."""
        with self._lock:
            self._numbered += 1
            number, plan = self._numbered, self._plan
        path = self.folder / file_name(number)
        recorder = Recorder(
            path, slot, plan.source, plan=self._digest, stand_in=plan.stand_in, limits=self._limits
        )
        self._keep_private()
        try:
            with closing(recorder):
                yield recorder
        finally:
            self._attempts.append(Attempt(number, slot.number, recorder.digest, recorder.sealed))

    def restore(self, recorder: Recorder) -> None:
        """Put back what a recorded agent has deleted, as with `git clean -x`."""
        with self._making_the_folder():
            self._make_folder()
        recorder.restore()
        self._keep_private()

    def seal(self, recorder: Recorder) -> Score:
        return seal(recorder, self._key)

    def close(self) -> None:
        """Seal the list of attempts."""
        attempts = sorted(self._attempts, key=lambda attempt: attempt.number)
        write_manifest(self.folder, self._key, self._plan, tuple(attempts))
        self._keep_private()

    def finish(self) -> Audit:
        self.close()
        found = write_reports(self.folder, self._limits)
        self._keep_private()
        return found

    @contextmanager
    def _making_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            output = self.folder.parent
            raise CannotWrite(f"Cannot make a run in {output}: {error.strerror}.") from None

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700 if self._is_private else 0o777, parents=True, exist_ok=True)
        ignoring = self.folder / ".gitignore"
        if self._is_private and not ignoring.exists():
            ignoring.write_text(_IGNORE_ALL)

    def _keep_private(self) -> None:
        """The folder is closed already. This is for a file that is copied out of it."""
        for path in self.folder.glob("*") if self._is_private else ():
            with suppress(OSError):  # some file systems have no modes
                path.chmod(0o600)

    def _take_in(self, earlier: Interrupted) -> None:
        """Copy a resumed run's cassettes here, and take over its plan."""
        for number, entry in enumerate(earlier.entries, start=1):
            old = entry.cassette(self._limits)
            shutil.copyfile(entry.file, self.folder / file_name(number))
            attempt = Attempt(number, old.opening.slot.number, old.digest, bool(old.seal))
            self._attempts.append(attempt)
        plan = earlier.manifest.plan
        self._plan = replace(
            self._plan,
            slots=plan.slots,
            shard=plan.shard,
            predecessors=(*plan.predecessors, earlier.manifest.digest),
            inherited=tuple(self._attempts),
        )
