"""A download through the recorder's tunnel, to a reader that is slower than its server."""

import base64
import os
import socket
import sys
import threading
import time
from urllib.parse import urlsplit

_BLOCK = bytes(1_000_000)


def _serve(server: socket.socket, megabytes: int) -> None:
    connection, _ = server.accept()
    with connection:
        connection.recv(99)
        for _ in range(megabytes):
            connection.sendall(_BLOCK)


def download(megabytes: int) -> None:
    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=_serve, args=(server, megabytes), daemon=True).start()
    proxy = urlsplit(os.environ["HTTPS_PROXY"])
    login = base64.b64encode(f"{proxy.username}:{proxy.password}".encode())
    with socket.create_connection((proxy.hostname, proxy.port)) as tunnel:
        asked = b"CONNECT 127.0.0.1:%d HTTP/1.1\r\nproxy-authorization: Basic %b\r\n\r\n"
        tunnel.sendall(asked % (server.getsockname()[1], login))
        assert b" 200 " in tunnel.recv(999)
        tunnel.sendall(b"\x16\x03\x01")  # how TLS begins
        time.sleep(1)
        received = 0
        while data := tunnel.recv(1 << 16):
            received += len(data)
    assert received == megabytes * len(_BLOCK)


if __name__ == "__main__":
    download(int(sys.argv[1]))
