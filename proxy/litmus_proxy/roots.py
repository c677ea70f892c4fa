"""The certificate authorities that the user trusts, for the proxy and for its children."""

import re
import ssl
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import certifi

from litmus_format.errors import CannotWrite

#: The variables by which programs are told whom to trust. Node's adds to its own roots.
_REPLACING = ("AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")
_ADDING = "NODE_EXTRA_CA_CERTS"
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


class Roots:
    """Bundles in `folder`: the user's roots, and those together with litmus's `certificate`."""

    def __init__(self, folder: Path, certificate: Path, environment: Mapping[str, str]) -> None:
        named = [environment[name] for name in (*_REPLACING, _ADDING) if environment.get(name)]
        usual = [certifi.where(), ssl.get_default_verify_paths().openssl_cafile]
        users = named if environment.get("SSL_CERT_FILE") else named + usual
        #: What an upstream is verified against.
        self.upstream = _bundle(folder / "upstream.crt", users)
        # A child needs the user's roots too, for the hosts that are tunnelled and not decrypted.
        whole = _bundle(folder / "roots.crt", [certificate, *users])
        extra = _bundle(folder / "extra-roots.crt", [certificate, *named])
        self.variables = dict.fromkeys(_REPLACING, str(whole)) | {_ADDING: str(extra)}


def _bundle(path: Path, sources: Iterable[str | Path]) -> Path:
    """Only certificates are copied: a user's file may hold a key as well."""
    certificates = []
    for source in sources:
        with suppress(OSError):
            certificates += _CERTIFICATE.findall(Path(source).read_bytes())
    try:
        path.write_bytes(b"".join(each + b"\n" for each in dict.fromkeys(certificates)))
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None
    return path
