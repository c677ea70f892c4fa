"""Redacting a run into a folder or a zip, and refusing unless the copy proves the same."""

import shutil
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from litmus.recording.runs import write_reports
from litmus.sharing.rewrite import find_replacements, first_broken, write_copy
from litmus.sharing.scanner import RedactionOptions, Scanner, spellings
from litmus_format.bundles import Entry, Folder, find
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence, CannotWrite, Refused
from litmus_format.keys import SigningKey
from litmus_format.limits import Limits
from litmus_format.lines import SUFFIX
from litmus_format.manifest import MANIFEST
from litmus_suites.continuity.fixture import Fixture
from litmus_suites.gauntlet.dataset import Dataset
from litmus_verifier.audit import require_sound
from litmus_verifier.cassettes import audit_cassette
from litmus_verifier.findings import CassetteFinding
from litmus_verifier.policy import Policy

# A shorter secret can occur by chance among a file's hashes and salts.
_UNMISTAKABLE = 10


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


def redact(
    source: Path, output: Path, options: RedactionOptions, key: SigningKey, limits: Limits
) -> Redacted:
    """Nothing appears at `output` unless the whole copy has passed its checks."""
    bundle = output.suffix.lower() == ".zip"
    _check_output(source, output)
    folders = find(source, limits)
    if folders[0].alone and _is_whole_run(source, limits):
        return redact(source.parent, output, options, key, limits)
    before = require_sound(source, Policy(limits=limits))
    orphan = folders[0].alone and before.cassettes[0].plan is not None
    if orphan and bundle:
        raise Refused(f"A bundle needs the whole run, with its manifest. Redact {source.parent}.")
    done = Redacted(output / _name(folders[0].cassettes[0]) if orphan else output)
    done.unmatched = [*options.secrets, *options.patterns]
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".litmus-", dir=output.parent) as scratch:
            draft = Path(scratch, "copy")
            for folder in folders:
                _copy_folder(folder, draft, options, key, limits, done)
            _check_files(draft, options)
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


def _is_whole_run(cassette: Path, limits: Limits) -> bool:
    if not (cassette.parent / MANIFEST).is_file():
        return False
    return sum(len(folder.cassettes) for folder in find(cassette.parent, limits)) == 1


def _name(entry: Entry) -> str:
    return entry.name if entry.name.endswith(SUFFIX) else entry.name + SUFFIX


def _copy_folder(
    folder: Folder,
    root: Path,
    options: RedactionOptions,
    key: SigningKey,
    limits: Limits,
    done: Redacted,
) -> None:
    (root / folder.name).mkdir(parents=True, exist_ok=True)
    for entry in folder.cassettes:
        cassette = entry.cassette(limits)
        scanner = Scanner(cassette, options, _protected(cassette))
        replacements = find_replacements(cassette, scanner)
        target = root / _name(entry)
        with entry.open(limits) as original, target.open("xb") as copy:
            write_copy(original, copy, cassette.digest, replacements.parts, key)
        finding = _check_copy(cassette, Entry(entry.name, target), scanner)
        done.cassettes += 1
        done.parts += len(replacements.parts)
        done.deciding_parts += len(finding.replaced_deciding_parts)
        done.replaced += replacements.kinds
        done.unmatched = [wish for wish in done.unmatched if wish not in scanner.found]
    if folder.manifest:
        with (
            folder.manifest.open(limits) as original,
            (root / folder.manifest.name).open("xb") as copy,
        ):
            shutil.copyfileobj(original, copy)
        write_reports(root / folder.name, limits, target=".")


def _protected(cassette: Cassette) -> list[str]:
    if fixture := cassette.note("fixture", Fixture):
        return [*fixture.expected.values(), *fixture.superseded.values(), fixture.artifact]
    dataset = cassette.note("dataset", Dataset)
    return [probe.answer for probe in dataset.probes] if dataset else []


def _check_copy(original: Cassette, entry: Entry, scanner: Scanner) -> CassetteFinding:
    """The copy, read back from the disk, gives the sealed result and holds nothing more to find."""
    advice = "Nothing was written. Narrow --secret, --pattern or --withhold."
    try:
        copy = entry.cassette(original.limits)
        finding = audit_cassette(copy, Policy(limits=original.limits))
    except BadEvidence as error:
        raise Refused(f"The redaction would change the result: {error} {advice}") from None
    if copy.seal and (finding.problem or not finding.reproduced):
        raise Refused(
            f"The redaction would change the result. {finding.problem or entry.name} {advice}"
        )
    if line := first_broken(original, copy):
        raise Refused(
            f"{entry.name} line {line} would no longer be JSON, and could not replay. {advice} "
            'To remove a member\'s value, match only that: (?<="name":")[^"]+'
        )
    if left := find_replacements(copy, scanner).parts:
        raise Refused(
            f"{entry.name} line {min(left)} would still hold something to redact. {advice}"
        )
    return finding


def _check_files(root: Path, options: RedactionOptions) -> None:
    """Names and manifests cannot be redacted, so a secret in one stops the copy."""
    spelled = chain.from_iterable(map(spellings, options.secrets))
    secrets = [secret for secret in spelled if len(secret) >= _UNMISTAKABLE]
    for path in root.rglob("*") if secrets else ():
        name = path.relative_to(root).as_posix()
        content = name.encode() + (path.read_bytes() if path.is_file() else b"")
        if any(secret in content for secret in secrets):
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
