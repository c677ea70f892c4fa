"""Redacting a run into a folder or a zip, and refusing unless the copy proves the same."""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from litmus.sharing.withheld_dataset import withhold_dataset
from litmus_conversation.session_files.files import open_session
from litmus_format import progress
from litmus_format.bundles import Folder, StoredFile, cassettes_at, find
from litmus_format.cassette import Cassette
from litmus_format.edits import layers
from litmus_format.errors import BadEvidence, CannotWrite, Refused
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST
from litmus_redaction.matching import WordFinder
from litmus_redaction.rewrite import find_replacements, first_broken, resealed, write_copy
from litmus_redaction.scanner import RedactionOptions, Scanner
from litmus_redaction.suspects import Suspect, Suspects
from litmus_redaction.texts import every_text
from litmus_reports.files import write_reports
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.gauntlet.dataset import Dataset
from litmus_suites.scenarios.fixture import ScenarioFixture
from litmus_verifier.audit import require_sound
from litmus_verifier.cassettes import audit_cassette
from litmus_verifier.claims import claim_for
from litmus_verifier.findings import Audit
from litmus_verifier.policy import Policy
from litmus_verifier.rules import score_cassette

# A shorter secret can occur by chance among a file's hashes and salts.
_UNMISTAKABLE = 10
_ADVICE = "Nothing was written. Narrow --secret, --pattern or --withhold."


@dataclass
class Redacted:
    """What `redact` did."""

    #: What to give to `verify`.
    path: Path
    cassettes: int = 0
    parts: int = 0
    #: How many of the replaced parts a result rests on.
    deciding_parts: int = 0
    #: The values taken out, by kind.
    replaced: Counter[str] = field(default_factory=Counter)
    #: The given secrets and patterns that were found nowhere.
    unmatched: list[str] = field(default_factory=list)
    #: What still looks like a secret, the likeliest first.
    suspects: list[Suspect] = field(default_factory=list)
    #: The cassette and line of each body that is not text, and so may hide anything.
    unsearched: list[tuple[str, int]] = field(default_factory=list)
    #: The cassettes that are not a whole recording, as `verify` says of their copies too.
    incomplete: list[str] = field(default_factory=list)


def redact(
    source: Path,
    output: Path,
    options: RedactionOptions,
    key: SigningKey,
    limits: Limits,
) -> Redacted:
    """Nothing appears at `output` unless the whole copy has passed its checks."""
    bundle = output.suffix.lower() == ".zip"
    _check_output(source, output)
    if open_session(source, limits):
        raise Refused(
            f"{source} is a client's session file. `litmus import` it, and redact what that writes."
        )
    folders = find(source, limits)
    if folders[0].alone and _is_whole_run(source, limits):
        return redact(source.parent, output, options, key, limits)
    before = require_sound(source, Policy(limits=limits, needs_whole=False))
    superseded = _superseded(before, key)
    lacks_its_run = folders[0].alone and before.cassettes[0].plan is not None
    if lacks_its_run and bundle:
        raise Refused(f"A bundle needs the whole run, with its manifest. Redact {source.parent}.")
    done = Redacted(output / _name(folders[0].cassettes[0]) if lacks_its_run else output)
    done.unmatched = [*options.secrets, *options.patterns]
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".litmus-", dir=output.parent) as scratch:
            draft = Path(scratch, "copy")
            copier = _Copier(draft, options, key, limits, done, superseded)
            for folder in progress.counted(folders, len(folders), "Redacting runs"):
                copier.copy_folder(folder)
            done.suspects = copier.suspects.ranked()
            if "dataset" in options.withhold:
                done.replaced["dataset"] = withhold_dataset(source, draft, key, limits)
                done.parts += done.replaced["dataset"]
            _check_files(draft, options, limits)
            if bundle:
                draft = _zip(draft)
            elif output.is_dir():
                output.rmdir()
            draft.rename(output)
    except OSError as error:
        raise CannotWrite(f"Cannot write {output}: {error.strerror}.") from None
    return done


def _check_output(source: Path, output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise Refused(
            f"{output} exists already, and nothing is overwritten. Choose a new --output."
        )
    if output.suffix.lower() in (".7z", ".bz2", ".gz", ".tar", ".tgz", ".xz", ".zst"):
        raise Refused(f"--output {output}: a copy is a folder or a .zip.")
    if output.suffix.lower() != ".zip" and output.resolve().is_relative_to(source.resolve()):
        raise Refused(f"{output} is inside {source}. Put the copy somewhere else.")


def _superseded(audit: Audit, key: SigningKey) -> set[str | None]:
    """The digests of the cassettes to seal anew. With its old claim, a copy would prove nothing."""
    digests = set()
    for cassette in audit.cassettes:
        if cassette.claim != "superseded":
            continue
        if cassette.signer != key.public:
            raise Refused(
                f"{cassette.path} was sealed under older rules, and today's give another result. "
                "Only its recorder can seal that for a copy: give the recorder's --key."
            )
        digests.add(cassette.digest)
    return digests


def _is_whole_run(cassette: Path, limits: Limits) -> bool:
    if not (cassette.parent / MANIFEST).is_file():
        return False
    return len(cassettes_at(cassette.parent, limits)) == 1


def _name(entry: StoredFile) -> str:
    return entry.name if entry.name.endswith(SUFFIX) else entry.name + SUFFIX


@dataclass
class _Copier:
    root: Path
    options: RedactionOptions
    key: SigningKey
    limits: Limits
    done: Redacted
    superseded: set[str | None]
    suspects: Suspects = field(default_factory=Suspects)

    def copy_folder(self, folder: Folder) -> None:
        (self.root / folder.name).mkdir(parents=True, exist_ok=True)
        for entry in progress.counted(folder.cassettes, len(folder.cassettes), "Redacting"):
            target = self.root / _name(entry)
            # The original is let go before the copy is read.
            scanner = self._write(entry, target)
            self._check(StoredFile(entry.name, target), scanner)
            self.done.cassettes += 1
            self.done.unmatched = [w for w in self.done.unmatched if w not in scanner.found]
        if folder.manifest:
            with (self.root / folder.manifest.name).open("xb") as copy:
                copy.writelines(_lines(folder.manifest, self.limits))
            write_reports(self.root / folder.name, self.limits)

    def _write(self, entry: StoredFile, target: Path) -> Scanner:
        cassette = entry.cassette(self.limits)
        scanner = Scanner(cassette, self.options, [*_protected(cassette), *_version(cassette)])
        for _, text in every_text(cassette, f"Searching {entry.name}"):
            scanner.learn(text)
        replacements = find_replacements(cassette, scanner)
        if line := first_broken(cassette, replacements):
            raise Refused(
                f"{entry.name} line {line} would no longer be JSON, and could not replay. "
                f"{_ADVICE} "
                'To remove a member\'s value, match only that: (?<="name":")[^"]+'
            )
        lines = _lines(entry, self.limits)
        if cassette.unfinished:
            self.done.incomplete.append(entry.name)
        if not (cassette.seal or cassette.redactors):
            # It may still be growing, and what comes now has not been searched.
            lines = islice(lines, len(cassette.parts) + len(cassette.events))
        if cassette.digest in self.superseded:
            lines = resealed(lines, cassette.digest, claim_for(score_cassette(cassette)), self.key)
        with target.open("xb") as copy:
            write_copy(lines, copy, cassette.digest, replacements, self.key)
        self.done.parts += len(replacements)
        self.done.replaced += replacements.kinds
        return scanner

    def _check(self, entry: StoredFile, scanner: Scanner) -> None:
        """The copy, read back from the disk, gives the sealed result and holds no known value."""
        try:
            copy = entry.cassette(self.limits)
            finding = audit_cassette(copy, Policy(limits=self.limits))
        except BadEvidence as error:
            raise Refused(f"The redaction would change the result: {error} {_ADVICE}") from None
        if copy.seal and finding.claim != "confirmed":
            what = finding.problem if finding.claim == "false" else f"It is that of {entry.name}."
            raise Refused(f"The redaction would change the result. {what} {_ADVICE}")
        self.done.deciding_parts += len(finding.replaced_deciding_parts)
        for line, text in every_text(copy, f"Searching the copy of {entry.name}"):
            unescaped = layers(text)
            if scanner.still_holds(text, unescaped):
                raise Refused(
                    f"{entry.name} line {line} would still hold something to redact. {_ADVICE}"
                )
            if not _is_binary(text):
                self.suspects.search(unescaped[-1], scanner, entry.name, line)
            elif (entry.name, line) not in self.done.unsearched[-1:]:
                self.done.unsearched.append((entry.name, line))


def _lines(entry: StoredFile, limits: Limits) -> Iterator[bytes]:
    """A generator, so that a failure to write them is not taken for one to read them."""
    with entry.open(limits) as file:
        yield from file


def _is_binary(data: bytes) -> bool:
    """Compressed data, images and UTF-16 all have zero bytes, and text has none."""
    return b"\0" in data


def _version(cassette: Cassette) -> list[str]:
    """It is sealed, and one of four numbers may look like an address."""
    return [version] if (version := cassette.setup.client_version) else []


def _protected(cassette: Cassette) -> list[str]:
    """The planted values and expected answers. A result rests on them, and they look random."""
    if fixture := cassette.note("fixture", Fixture):
        return [*fixture.expected.values(), *fixture.superseded.values(), fixture.artifact]
    if scenario := cassette.note("scenario", ScenarioFixture):
        return list(scenario.expected.values())
    if not (dataset := cassette.note("dataset", Dataset)):
        return []
    values = [probe.answer for probe in dataset.probes]
    for facts in dataset.stated().values():
        values += [fact.value for fact in facts]
    return values


def _check_files(root: Path, options: RedactionOptions, limits: Limits) -> None:
    """Names and manifests cannot be redacted, so a secret in one stops the copy."""
    spelled = [secret for secret in options.spelled_secrets() if len(secret) >= _UNMISTAKABLE]
    if not spelled:
        return
    secrets = WordFinder(spelled)
    for path in root.rglob("*"):
        name = path.relative_to(root).as_posix()
        lines = _lines(StoredFile(name, path), limits) if path.is_file() else ()
        if any(any(secrets.find(text)) for text in chain([name.encode()], lines)):
            raise Refused(
                f"A --secret is in a name in {name}, which cannot be redacted. Rename it."
            )


def _zip(root: Path) -> Path:
    archive = root.with_suffix(".zip")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as bundle:
        for path in sorted(filter(Path.is_file, root.rglob("*"))):
            # A member opened by name carries no time or owner from this machine.
            name, large = path.relative_to(root).as_posix(), path.stat().st_size > 1 << 30
            with path.open("rb") as file, bundle.open(name, "w", force_zip64=large) as member:
                shutil.copyfileobj(file, member)
    return archive
