"""Ed25519 keys, in OpenSSH's formats. A public key is its `ssh-ed25519 AAAA…` line."""

import base64
import hashlib
import os
import re
import sys
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidSignature, InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from litmus_format.errors import CannotWrite, Refused
from litmus_format.textfiles import read_text

PUBLIC_KEY_PATTERN = r"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI[A-P][A-Za-z0-9+/]{42}"
PASSPHRASE_VARIABLE = "LITMUS_KEY_PASSPHRASE"
_BLOB_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


class SigningKey:
    def __init__(self, private: Ed25519PrivateKey | None = None) -> None:
        self._private = private or Ed25519PrivateKey.generate()
        self.public = _line_of(_BLOB_PREFIX + self._private.public_key().public_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    @classmethod
    def load(cls, path: Path | None = None) -> "SigningKey":
        """The key in `path`, or the user's own, which is made on first use.

        As with git, a file that holds only a public key stands for that key in ssh-agent.
        """
        path = path or _own_key_path()
        text = read_text(path)
        if public := _public_line(text):
            return _AgentKey(public, path)
        return cls(_private_key(text, path))


class _AgentKey(SigningKey):
    def __init__(self, public: str, path: Path) -> None:
        from litmus_format import ssh_agent

        self.public = public
        if not ssh_agent.holds(_blob(public)):
            raise Refused(
                f"{path} is a public key, and ssh-agent does not hold its private key. "
                "Add that with ssh-add, or give it to --key."
            )

    def sign(self, message: bytes) -> bytes:
        from litmus_format import ssh_agent

        signature = ssh_agent.sign(_blob(self.public), message)
        if signature is None or not signed_by(self.public, signature, message):
            raise Refused(
                f"ssh-agent did not sign with {fingerprint(self.public)}. "
                "Check with `ssh-add -l` that it is unlocked and still holds the key."
            )
        return signature


def public_key(path: Path | None = None) -> str:
    """The public key of what `SigningKey.load` would load. It needs no passphrase and no agent."""
    path = path or _own_key_path()
    text = read_text(path)
    if public := _public_line(text) or _public_half(text):
        return public
    raise _not_a_key(path)


def _public_line(text: str) -> str | None:
    found = re.match(PUBLIC_KEY_PATTERN, text.strip())
    return found[0] if found else None


def _public_half(text: str) -> str | None:
    """An OpenSSH private key opens with its public key, which no passphrase covers."""
    try:
        content = base64.b64decode(re.sub(r"-----[A-Z ]+-----", "", text))
    except ValueError:
        return None
    found = re.search(re.escape(_BLOB_PREFIX) + rb".{32}", content, re.DOTALL)
    return _line_of(found[0]) if found else None


# A command may load its key twice, and should ask for the passphrase once.
@lru_cache(maxsize=1)
def _private_key(text: str, path: Path) -> Ed25519PrivateKey:
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    if _public_half(text) is None:
        raise _not_a_key(path)
    try:
        private = load_ssh_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        if "password" not in str(error):
            raise _not_a_key(path) from None
        try:
            private = load_ssh_private_key(text.encode(), _passphrase(path))
        except UnsupportedAlgorithm:
            raise _not_a_key(path) from None
        except (ValueError, TypeError, InvalidTag):
            raise Refused(f"The passphrase does not open {path}.") from None
    if not isinstance(private, Ed25519PrivateKey):
        raise _not_a_key(path)
    return private


def _passphrase(path: Path) -> bytes:
    from getpass import getpass

    if given := os.environ.get(PASSPHRASE_VARIABLE):
        return os.fsencode(given)
    if sys.stdin and sys.stdin.isatty():
        with suppress(EOFError):
            return os.fsencode(getpass(f"Passphrase for {path}: "))
    raise Refused(
        f"{path} has a passphrase, and there is no terminal to ask for it. Set "
        f"{PASSPHRASE_VARIABLE}, or add the key to ssh-agent and give --key its .pub file."
    )


def _not_a_key(path: Path) -> Refused:
    return Refused(
        f"{path} is not an OpenSSH Ed25519 key that litmus can read. "
        "Make one with: ssh-keygen -t ed25519 -C '' -f FILE"
    )


def config_folder() -> Path:
    """Where litmus keeps the user's key and client logins."""
    from platformdirs import user_config_path

    return Path(os.environ.get("LITMUS_CONFIG_DIR") or user_config_path("litmus", appauthor=False))


def default_key_path() -> Path:
    return config_folder() / "id_ed25519"


def _own_key_path() -> Path:
    path = default_key_path()
    if not path.exists():
        _create(path)
    return path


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
        _verifying_key(public).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


@lru_cache(maxsize=64)
def _verifying_key(public: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(_blob(public).removeprefix(_BLOB_PREFIX))


def _line_of(blob: bytes) -> str:
    return "ssh-ed25519 " + base64.b64encode(blob).decode()


def _blob(public: str) -> bytes:
    return base64.b64decode(public.removeprefix("ssh-ed25519 "))


def fingerprint(public: str) -> str:
    """What `ssh-keygen -l` prints for the key."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_blob(public)).digest()).decode().rstrip("=")
