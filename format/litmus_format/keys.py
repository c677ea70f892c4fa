"""Ed25519 keys, in OpenSSH's formats. A public key is its `ssh-ed25519 AAAA…` line."""

import base64
import hashlib
import os
import re
import tempfile
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from litmus_format.errors import CannotWrite, Refused
from litmus_format.textfiles import read_bytes, read_text

PUBLIC_KEY_PATTERN = r"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI[A-P][A-Za-z0-9+/]{42}"
_BLOB_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


class SigningKey:
    def __init__(self, private: Ed25519PrivateKey | None = None) -> None:
        self._private = private or Ed25519PrivateKey.generate()
        blob = _BLOB_PREFIX + self._private.public_key().public_bytes_raw()
        self.public = "ssh-ed25519 " + base64.b64encode(blob).decode()

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    @classmethod
    def load(cls, path: Path | None = None) -> "SigningKey":
        """The key in `path`, or the user's own, which is made on first use."""
        from cryptography.hazmat.primitives.serialization import load_ssh_private_key

        if path is None:
            path = default_key_path()
            if not path.exists():
                _create(path)
        try:
            private = load_ssh_private_key(read_bytes(path), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            private = None
        if not isinstance(private, Ed25519PrivateKey):
            raise Refused(
                f"{path} is not an OpenSSH Ed25519 private key without a passphrase. "
                "Make one with: ssh-keygen -t ed25519 -N '' -C '' -f FILE"
            )
        return cls(private)


def config_folder() -> Path:
    """Where litmus keeps the user's key and client logins."""
    from platformdirs import user_config_path

    return Path(os.environ.get("LITMUS_CONFIG_DIR") or user_config_path("litmus", appauthor=False))


def default_key_path() -> Path:
    return config_folder() / "id_ed25519"


def _create(path: Path) -> None:
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    pem = Ed25519PrivateKey.generate().private_bytes(
        Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()
    )
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking a finished file (mode 0600) lets two first uses agree on one whole key.
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(pem)
            draft.flush()
            os.link(draft.name, path)
    except FileExistsError:
        pass
    except OSError as error:
        raise CannotWrite(
            f"Cannot make a signing key at {path}: {error.strerror}. Name one with --key."
        ) from None


def signed_by(public: str, signature: bytes, message: bytes) -> bool:
    try:
        _public_key(public).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


@lru_cache(maxsize=64)
def _public_key(public: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(_blob(public).removeprefix(_BLOB_PREFIX))


def _blob(public: str) -> bytes:
    return base64.b64decode(public.removeprefix("ssh-ed25519 "))


def fingerprint(public: str) -> str:
    """What `ssh-keygen -l` prints for the key."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_blob(public)).digest()).decode().rstrip("=")


def read_trusted(path: Path) -> frozenset[str]:
    """The Ed25519 keys of an `authorized_keys` file. Other kinds of key are passed over."""
    lines = (" ".join(line.split()) for line in read_text(path).splitlines())
    found = (re.search(PUBLIC_KEY_PATTERN, line) for line in lines if not line.startswith("#"))
    keys = frozenset(match[0] for match in found if match)
    if not keys:
        raise Refused(f"{path} holds no ssh-ed25519 public key. `litmus key` prints such a line.")
    return keys
