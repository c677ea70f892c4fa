"""A cassette whose dataset is withheld (docs/gauntlet.md).

Each part that could quote the dataset is replaced by its own line, encrypted with a key that only
the dataset's whole content gives. Putting those lines back gives the cassette as it was, which is
then checked like any other, so an auditor takes nothing on the withholder's word.
"""

import base64
import os
import re
from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from litmus_format.bundles import StoredFile
from litmus_format.cassette import Cassette
from litmus_format.errors import BadEvidence, Tampered, Unreadable
from litmus_format.lines import NUMBER
from litmus_format.reader import read_cassette
from litmus_suites.gauntlet.dataset import Dataset

#: The key of each dataset, by the dataset's digest.
Keys = Mapping[str, bytes]

PLACEHOLDER = b"[REDACTED:dataset]"
_LOCKED = re.compile(re.escape(PLACEHOLDER) + rb" ([0-9a-f]{64}) ([A-Za-z0-9+/=]+)")
_NONCE_BYTES = 12


class DatasetMissing(BadEvidence):
    """Nothing is known to be wrong with the file, and its result cannot be derived."""

    integrity = "redacted"


def key_of(dataset: Dataset) -> bytes:
    """It cannot be worked out from the dataset's digest, which is public."""
    return sha256(b"litmus/withheld\0" + msgspec.json.encode(dataset)).digest()


def lock(lines: bytes, digest: str, key: bytes) -> bytes:
    """What stands in a part's place. `lines` are the cassette's own, to be put back."""
    nonce = os.urandom(_NONCE_BYTES)
    sealed = base64.b64encode(nonce + AESGCM(key).encrypt(nonce, lines, None))
    return b" ".join([PLACEHOLDER, digest.encode(), sealed])


def open_with(entry: StoredFile, cassette: Cassette, keys: Keys | None) -> Cassette:
    """`cassette` with its dataset: put back if it is withheld, and held against those given."""
    note = cassette.note_parts("dataset")
    if not (note and (locked := _LOCKED.fullmatch(cassette.join(note)))):
        if keys is not None and cassette.opening.slot.seed is None:  # one from a file
            _require_known(cassette, keys)
        return cassette
    digest = locked[1].decode()
    if keys is None:
        raise DatasetMissing(
            f"{cassette.name} is withheld with its dataset, so its result cannot be derived. "
            "Give the dataset's file to `litmus verify --dataset FILE`."
        )
    if digest not in keys:
        raise DatasetMissing(_not_given(cassette, digest))
    restored = _restore(entry, cassette, keys[digest])
    _require_known(restored, keys)
    return restored


def _require_known(cassette: Cassette, keys: Keys) -> None:
    """A dataset that was redacted differs from its file, and reports say that it was."""
    if cassette.replaced.intersection(cassette.note_parts("dataset")):
        return
    if (dataset := cassette.note("dataset", Dataset)) and dataset.digest() not in keys:
        raise Unreadable(_not_given(cassette, dataset.digest()))


def _not_given(cassette: Cassette, digest: str) -> str:
    return (
        f"{cassette.name} was recorded on the dataset {digest[:12]}, which no --dataset file "
        "holds. Give the very file that was run."
    )


def _restore(entry: StoredFile, cassette: Cassette, key: bytes) -> Cassette:
    with entry.open(cassette.limits) as file:
        lines = [line for line in file if line.strip()][:-1]  # less the withholder's seal
    try:
        for part in cassette.replaced:
            if locked := _LOCKED.fullmatch(cassette.parts[part]):
                for line in _unlock(locked[2], key).splitlines(keepends=True):
                    number = NUMBER.match(line)
                    lines[int(number[1]) - 1 if number else len(lines)] = line
    except (InvalidTag, ValueError, IndexError):
        raise Tampered(f"{cassette.name}: its dataset does not open the withheld parts.") from None
    restored = read_cassette(BytesIO(b"".join(lines)), cassette.name, cassette.limits)
    if restored.digest != cassette.digest:
        raise Tampered(f"{cassette.name}: the withheld parts are of another recording.")
    return restored


def _unlock(text: bytes, key: bytes) -> bytes:
    sealed = base64.b64decode(text)
    return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
