"""Every host at once: a user's own proxy that answers each request itself, and forwards nothing."""

import datetime
import ssl
import threading
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.upstream import Call, Upstream, speaking


class _Connecting(Call):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        inner = self.connection
        if inner.recv(1, 2) == b"\x16":  # a peek at the first byte of a TLS handshake
            inner = self.server.context_for(self.path.rpartition(":")[0]).wrap_socket(inner, server_side=True)
        Call(inner, self.client_address, self.server)
        self.close_connection = True


class Internet(Upstream):
    def __init__(self, behave=None, folder="."):
        super().__init__(behave or speaking())
        self.RequestHandlerClass = _Connecting
        self._folder = Path(folder).absolute()
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._lock = threading.Lock()
        self.roots = self._folder / "internet-roots.pem"
        self.roots.write_bytes(self._certificate(None))

    @property
    def environment(self):
        trusting = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
        return {"HTTPS_PROXY": self.url, "HTTP_PROXY": self.url} | dict.fromkeys(trusting, str(self.roots))

    def hosts_asked(self, text):
        return [call.headers["host"] for call in self.calls if text.encode() in call.body]

    def context_for(self, host):
        key = self._key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with self._lock:
            (chain := self._folder / "internet-host.pem").write_bytes(self._certificate(host) + key)
            context.load_cert_chain(chain)
        return context

    def _certificate(self, host):
        names = [x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, n)]) for n in ("internet", host or "internet")]
        now, day, public = datetime.datetime.now(datetime.UTC), datetime.timedelta(1), self._key.public_key()
        draft = x509.CertificateBuilder(*names, public, x509.random_serial_number(), now - day, now + day)
        if host:
            draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
            draft = draft.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(public), False)
        else:
            draft = draft.add_extension(x509.BasicConstraints(True, None), True)
            draft = draft.add_extension(x509.KeyUsage(*[False] * 5, True, True, False, False), True)
            draft = draft.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), False)
        return draft.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
