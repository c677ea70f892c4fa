"""A loopback server that does, byte for byte, what a test tells it to."""

import copy
import datetime
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from litmus_conversation.clients import KNOWN
from litmus_conversation.dialects import dialect_for, path_of, render
from litmus_conversation.traits import Traits
from litmus_format.codings import BodyDecoder
from litmus_format.limits import DEFAULT_LIMITS
from litmus_standin.model import StandIn


class Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.calls.append(copy.copy(self))  # one handler serves a whole connection
        try:
            self.server.behave(self)
        except OSError:
            self.close_connection = True

    do_GET = do_PUT = do_HEAD = do_POST

    def log_message(self, *_):
        pass

    def reply(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._begin(status, {"content-length": len(body), "content-type": "application/json"}, headers)
        self.wfile.write(body)

    def stream(self, chunks, cut=False, headers=None):
        self._begin(200, {"transfer-encoding": "chunked", "content-type": "text/event-stream"}, headers)
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.close_connection = cut
        if not cut:
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status, usual, headers):
        self.send_response(status)
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()


class Upstream(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, behave, tls=None):
        super().__init__(("127.0.0.1", 0), Call)
        self.behave, self.calls, self.accepted = behave, [], 0
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def verify_request(self, *_):
        self.accepted += 1
        return True

    def handle_error(self, *_):
        pass

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def faithful():
    """The stand-in, as one that also knows how the toy client asks for a summary."""
    return StandIn("faithful", [*KNOWN.values(), Traits(summary_markers=("Summarise it all",))])


def speaking(model=None):
    """The behaviour of a provider whose model is `model`."""
    model = model or faithful()

    def behave(call):
        if (dialect := dialect_for(call.path)) is None or call.command != "POST":
            return call.reply({"error": "not here"}, 426 if call.headers["upgrade"] else 404)
        body = BodyDecoder(call.headers.get("content-encoding", ""), DEFAULT_LIMITS).decode(call.body)
        prompt = dialect.read_prompt(body, path_of(call.path), DEFAULT_LIMITS)
        kind, chunks = render(dialect, prompt, model(prompt))
        return call.stream(chunks, headers={"content-type": kind})

    return behave


def certificate_for(host, folder):
    """A server context for a made-up name, and the file of the certificate to trust."""
    now = datetime.datetime.now(datetime.UTC)
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def sign(subject, public, extension):
        names = [x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, n)]) for n in ("test ca", subject)]
        day = datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(*names, public, x509.random_serial_number(), now - day, now + day)
        signed = builder.add_extension(extension, critical=True).sign(ca_key, hashes.SHA256())
        return signed.public_bytes(serialization.Encoding.PEM)

    trusted, chain = folder / "test-ca.pem", folder / "test-server.pem"
    trusted.write_bytes(sign("test ca", ca_key.public_key(), x509.BasicConstraints(True, None)))
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    chain.write_bytes(private + sign(host, key.public_key(), x509.SubjectAlternativeName([x509.DNSName(host)])))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain)
    return context, trusted


def resolving(folder):
    """The environment in which a Python process finds every `.test` name on loopback."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(
        "import socket\n"
        "lookup = socket.getaddrinfo\n"
        "socket.getaddrinfo = lambda host, *a, **k: lookup(\n"
        "    '127.0.0.1' if str(host).endswith('.test') else host, *a, **k)\n"
    )
    return {"PYTHONPATH": str(folder)}
