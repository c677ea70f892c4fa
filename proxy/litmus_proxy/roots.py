"""The certificate authorities that the user trusts, for the proxy and for its children."""

import re
import ssl
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import certifi

from litmus_format.errors import CannotWrite

#: The variables by which programs are told whom to trust. Node's adds to its own roots.
_REPLACING = ("AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")
_ADDING = "NODE_EXTRA_CA_CERTS"
#: One program's each. Unset, they are left so, or they would hide that program's own settings.
_IF_SET = ("CODEX_CA_CERTIFICATE", "GIT_SSL_CAINFO", "PIP_CERT")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


class Roots:
    """Bundles in `folder`: the user's roots, and those together with litmus's `certificate`."""

    def __init__(self, folder: Path, certificate: Path, environment: Mapping[str, str]) -> None:
        in_use = [name for name in (*_REPLACING, _ADDING, *_IF_SET) if environment.get(name)]
        named = _certificates_in(environment[name] for name in in_use)
        users = named if "SSL_CERT_FILE" in in_use else named + _of_the_system()
        ours = _certificates_in([certificate])
        #: What an upstream is verified against.
        self.upstream = _bundle(folder / "upstream.crt", users)
        # A child needs the user's roots too, for the hosts that are tunnelled and not decrypted.
        whole = _bundle(folder / "roots.crt", ours + users)
        extra = _bundle(folder / "extra-roots.crt", ours + named)
        self.variables = dict.fromkeys((*_REPLACING, *in_use), str(whole)) | {_ADDING: str(extra)}


def _of_the_system() -> list[bytes]:
    files = _certificates_in([certifi.where(), ssl.get_default_verify_paths().openssl_cafile])
    if sys.platform not in ("darwin", "win32"):
        return files
    import wassima  # a company's authority is in the keychain or the Windows store, and in no file

    return files + [pem.strip().encode() for pem in wassima.root_pem_certificates()]


def _certificates_in(sources: Iterable[str | Path]) -> list[bytes]:
    """Only certificates are copied: a user's file may hold a key as well."""
    certificates = []
    for source in sources:
        with suppress(OSError):
            certificates += _CERTIFICATE.findall(Path(source).read_bytes())
    return certificates


def _bundle(path: Path, certificates: list[bytes]) -> Path:
    try:
        path.write_bytes(b"".join(each + b"\n" for each in dict.fromkeys(certificates)))
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None
    return path
